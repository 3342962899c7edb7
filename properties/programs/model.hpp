// The sequential reference model: what a program must see, worked out with vectors on the host.
// It knows nothing of engines, streams or pools.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "properties/programs/program.hpp"

namespace heddle::programs {

inline constexpr int64_t kSortedPrefix = 33;
inline constexpr int64_t kLoopedPrefix = 3;

// What a kRead, kWait or kWaitAll sees. An error is named by the instruction that threw it.
struct Observation {
  std::vector<float> values;
  std::set<int> errors;  // If there are any, it throws one of them.
};

// The two arrays that all threads share. Every element of one has the same value.
using SharedValues = std::array<float, 2>;
inline constexpr SharedValues kFirstSharedValues = {1, 2};

struct Prediction {
  // The program's, and then those that read every slot and wait for all, unless it exits early.
  std::vector<Instruction> instructions;
  std::vector<Observation> observations;  // For each of them.
  std::set<SharedValues> shared;          // After any interleaving of the threads.
};

Prediction predict(const Program& program);

}  // namespace heddle::programs
