// Generated programs for the runtime, as plain data.
//
// Every value of these types is a valid program, so any part of one can be deleted. Each thread has
// slots of its own that hold one-axis arrays; an empty slot is filled when it is first used, and
// two arrays of different lengths are cut to the shorter. No number is negative, so sums keep their
// relative accuracy.
#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <vector>

#include "runtime/engine/engine.hpp"
#include "runtime/storage/pool.hpp"

namespace heddle::programs {

using runtime::EngineKind;
using runtime::PoolKind;

inline constexpr int kThreads = 3;
inline constexpr int kSlots = 4;
// With and without a vector tail, and one, two and three pages of memory. An empty slot is filled
// with the length at its own index.
inline constexpr std::array<int64_t, 6> kLengths = {9, 33, 8, 1100, 2100, 1};

// `a` and `b` are the arrays in the slots `first` and `second`, and `n` is the number.
enum class Verb : uint8_t {
  kFill,        // target = n + 1, of the length kLengths[n]
  kUpload,      // target = 0, 1, 2, ... modulo 7, of that length, from the host
  kAdd,         // target = a + b
  kScale,       // target = 2 a
  kAddInPlace,  // a += b
  kAssign,      // a takes the values of b
  kView,        // target = the rows of a from n on, in the same memory
  kCopyTo,      // target = a, on the first GPU, the host or the last GPU
  kSum,         // target = sums of four elements of a, in two passes through scratch space
  kTopK,        // target = the n + 1 greatest among the first 33 of a
  kStage,     // target = a, by way of scratch space and n pages more; every fourth n asks too much
  kCustom,    // target = a + b + 1, by user code of the Flavour n
  kGradient,  // target = the gradient at a of x x + x, of user code, or of the block
  kHybrid,    // target = 3 a + 1, by a hybridized block, with static memory if n is odd
  kLoop,      // target = running sums of the first 3 of a; n picks hybridizing and recording
  kShare,     // changes the shared array `target`: adds the other, takes its values, or adds n
  kDrop,      // empties the slot `first`
  kRead,      // copies a to the host
  kWait,      // waits for a
  kWaitAll,
  kEmptyCache,
  kCount,
};

enum class Flavour : uint8_t {
  kPlain,
  kWaits,
  kThrows,
  kNests,
  kNestsAndWaits,
  kNestsAThrower,
  kWaitsForAll,
  kCount,
};

struct Instruction {
  Verb verb = Verb::kFill;
  int target = 0;
  int first = 0;
  int second = 0;
  int number = 0;
  int thread = 0;

  int64_t length() const { return kLengths.at(number % kLengths.size()); }
  bool asks_too_much() const { return number % 4 == 3; }
  Flavour flavour() const {
    return static_cast<Flavour>(number % static_cast<int>(Flavour::kCount));
  }
};

enum class Memory : uint8_t {
  kAmple,
  kJustEnough,    // Just what the program takes when it runs one operation at a time.
  kOneByteShort,  // Of that.
  kScarce,        // Four pages.
  kFailing,       // The simulator fails an allocation.
};

struct Program {
  EngineKind engine = EngineKind::kThreaded;
  PoolKind pool = PoolKind::kExactSize;
  Memory memory = Memory::kAmple;
  int workers = 2;
  int max_pending = 1024;
  int steps = 1;             // How often the instructions run, with empty slots each time.
  bool exits_early = false;  // Destroys the runtime without a last wait.
  std::vector<Instruction> instructions;

  int thread_count() const;
  bool uses(Verb verb) const;
};

// Writes the program as a C++ expression.
std::ostream& operator<<(std::ostream& out, const Program& program);

}  // namespace heddle::programs
