// Single instructions on edge values, generated alike for a real GPU and for the executor.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/ptx/load/types.hpp"

namespace heddle::sim::ptx {

struct OperationCase {
  static constexpr uint32_t kCases = 2048;
  static constexpr uint32_t kInputs = 4;
  // For an approximate operation, the answers to every so many cases are recorded.
  static constexpr uint32_t kSampleStep = 31;

  // Has one kernel, `operation(const uint64_t* inputs, uint64_t* answers)`, with a thread a case.
  std::string module() const;
  std::vector<uint64_t> inputs() const;
  // What is recorded: a hash of all the answers, or a sample of them.
  std::vector<uint64_t> summary(const std::vector<uint64_t>& answers) const;

  std::string code;         // Computes d from a, b, c and e.
  std::vector<Type> types;  // Of d, then of the inputs.
  // The documented error of an approximate operation: it may be within either.
  double relative_error = 0;
  double absolute_error = 0;
};

std::vector<OperationCase> operations();

std::vector<std::string> split(const std::string& text, char separator);
// In `pattern`, <x|y> stands for each alternative in turn.
std::vector<std::string> expand(const std::string& pattern);
uint64_t hash_of(const std::vector<uint64_t>& answers);

}  // namespace heddle::sim::ptx
