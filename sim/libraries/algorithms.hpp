// Which of cuDNN's convolution algorithms apply to a problem, and the workspace that each needs.
//
// The real answers vary with the card and the release. These follow an H200 with cuDNN 9.19:
// docs/validation.md says how closely.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/libraries/convolution.hpp"

namespace heddle::sim::libraries {

struct Problem {
  Pass pass = Pass::kForward;
  Convolution convolution;
  Element element = Element::kFloat;
  bool channels_last = false;
  bool tensor_cores = false;

  bool operator==(const Problem&) const = default;
};

struct Algorithm {
  int number = 0;  // In cuDNN's enumeration for the pass.
  bool deterministic = true;
  // The workspace in bytes, or nothing if the algorithm does not apply to the problem.
  std::optional<uint64_t> (*workspace)(const Problem&) = nullptr;
};

// What a card does when it is given less than the model's workspace.
enum class Shortage : uint8_t {
  kFails,
  kRuns,
  kDepends,  // It runs for some shapes and fails for others, by a rule that we do not know.
};
Shortage on_shortage(const Algorithm& algorithm, const Problem& problem);

// Every value of the pass's enumeration, in the order of cuDNN's advice.
std::span<const Algorithm> algorithms_of(Pass pass);

// Once a program has asked for an algorithm's workspace, it is held to the model's answer: passing
// less then fails the call, even where the shortage is kDepends.
void remember_workspace_query(const Problem& problem, int algorithm);
bool was_workspace_queried(const Problem& problem, int algorithm);

}  // namespace heddle::sim::libraries
