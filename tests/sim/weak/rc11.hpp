// The outcomes that RC11 allows a small program, by brute force: every choice of reads-from and of
// modification order is tried against the paper's axioms. It shares no code with the simulator.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "sim/base/access.hpp"

namespace heddle::sim::rc11 {

struct Instruction {
  enum class Kind : uint8_t { kLoad, kStore, kAdd, kExchange, kSwap, kFence };

  Kind kind = Kind::kLoad;
  int variable = 0;
  int value = 0;
  MemoryOrder order = MemoryOrder::kRelaxed;
  int expected = 0;
  MemoryOrder failure_order = MemoryOrder::kRelaxed;
};

// For each thread, what each of its instructions read, or 0. Last come the variables' final values.
using Outcome = std::vector<std::vector<int>>;

struct Program {
  size_t threads = 0;
  std::vector<int> initial_values;
  // A thread's next instruction, given what its earlier ones read. Nothing if it has ended.
  std::function<std::optional<Instruction>(size_t thread, const std::vector<int>& results)> next;
};

// The outcome of each consistent execution.
std::multiset<Outcome> executions_of(const Program& program);

}  // namespace heddle::sim::rc11
