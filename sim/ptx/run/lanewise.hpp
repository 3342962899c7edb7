// Makes an instruction's handler from a function of one lane's values.
//
// The function's signature says how operands are read: `bool` is a predicate, a type of 8 bytes a
// wide row, and anything else a narrow one. It may take the instruction's Operation first.
#pragma once

#include <numeric>
#include <type_traits>
#include <utility>

#include "sim/ptx/run/machine.hpp"

// Before a loop over lanes whose rows may be the same and never partly overlap.
#ifdef __clang__
#define HEDDLE_INDEPENDENT_LANES
#else
#define HEDDLE_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

namespace heddle::sim::ptx {

// A table, since the compiler does not turn `1 << lane` into vector code for every processor.
inline constexpr std::array<Mask, kLanes> kLaneBits = [] {
  std::array<Mask, kLanes> bits{};
  for (uint32_t lane = 0; lane < kLanes; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

inline constexpr std::array<uint32_t, kLanes> kLaneNumbers = [] {
  std::array<uint32_t, kLanes> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// Whether the host has AVX2, and HEDDLE_NO_AVX2 is not set.
bool use_avx2();

template <Handler Portable>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx2(
    Warp& warp, const Instruction& instruction, Mask lanes) {
  Portable(warp, instruction, lanes);
}

// The handler, compiled for the best vector instructions that the host has.
template <Handler Portable>
Handler fastest() {
  return use_avx2() ? with_avx2<Portable> : Portable;
}

namespace detail {

template <class Value>
using Cell = std::conditional_t<(sizeof(Value) < 4), uint32_t, Value>;

template <class Value>
class Reader {
 public:
  Reader(const Warp& warp, const Operand& operand) : row_(warp.row<Cell<Value>>(operand)) {}
  Value operator[](uint32_t lane) const { return static_cast<Value>(row_[lane]); }

 private:
  const Cell<Value>* row_;
};

template <>
class Reader<bool> {
 public:
  Reader(const Warp& warp, const Operand& operand) : mask_(warp.predicate(operand)) {}
  bool operator[](uint32_t lane) const { return (mask_ & kLaneBits[lane]) != 0; }

 private:
  Mask mask_;
};

// Computes every lane, in a loop that becomes vector code, and keeps those that are active.
template <class Result, class Compute>
void write_all(Warp& warp, const Instruction& instruction, Mask lanes, Compute compute) {
  if constexpr (std::is_same_v<Result, bool>) {
    Mask value = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane) value |= kLaneBits[lane] & -Mask{compute(lane)};
    warp.set_predicate(instruction.output(0), lanes,
                       instruction.operation.inverts ? ~value : value);
  } else {
    using Bits = std::conditional_t<sizeof(Result) == 8, uint64_t, uint32_t>;
    alignas(32) std::array<Bits, kLanes> aside;
    Bits* row = warp.row<Bits>(instruction.output(0));
    auto* results = reinterpret_cast<Cell<Result>*>(lanes == kAllLanes ? row : aside.data());
    HEDDLE_INDEPENDENT_LANES
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < kLanes; ++lane) results[lane] = compute(lane);
    if (lanes == kAllLanes) return;
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      const Bits keep = (lanes & kLaneBits[lane]) == 0 ? ~Bits{0} : 0;
      row[lane] = (row[lane] & keep) | (aside[lane] & ~keep);
    }
  }
}

template <class Result, class Compute>
void write_active(Warp& warp, const Instruction& instruction, Mask lanes, Compute compute) {
  for (const uint32_t lane : each(lanes)) {
    if constexpr (std::is_same_v<Result, bool>) {
      warp.set(instruction.output(0), lane, compute(lane));
    } else {
      warp.row<Cell<Result>>(instruction.output(0))[lane] = compute(lane);
    }
  }
}

template <auto Function, bool kAll, class Result, class... Inputs>
struct Apply {
  template <size_t... kIndex>
  static void run(Warp& warp, const Instruction& instruction, Mask lanes,
                  std::index_sequence<kIndex...>) {
    const auto apply = [&](Reader<Inputs>... inputs) {
      const Operation operation = instruction.operation;
      const auto compute = [=](uint32_t lane) {
        if constexpr (std::is_invocable_v<decltype(Function), Inputs...>) {
          static_cast<void>(operation);
          return Function(inputs[lane]...);
        } else {
          return Function(operation, inputs[lane]...);
        }
      };
      if constexpr (kAll) {
        write_all<Result>(warp, instruction, lanes, compute);
      } else {
        write_active<Result>(warp, instruction, lanes, compute);
      }
    };
    apply(Reader<Inputs>(warp, instruction.operands[1 + kIndex])...);
  }

  static void handler(Warp& warp, const Instruction& instruction, Mask lanes) {
    run(warp, instruction, lanes, std::index_sequence_for<Inputs...>());
  }
};

template <auto Function, bool kAll, class Result, class... Inputs>
Apply<Function, kAll, Result, Inputs...> applier(Result (*)(Inputs...), ...);
template <auto Function, bool kAll, class Result, class... Inputs>
Apply<Function, kAll, Result, Inputs...> applier(Result (*)(const Operation&, Inputs...), int);

}  // namespace detail

// For cheap functions that are safe on any input, since it computes inactive lanes too. It inverts
// a predicate result if the operation says so.
template <auto Function>
Handler vectorized() {
  return fastest<decltype(detail::applier<Function, true>(Function, 0))::handler>();
}

// For any other function: it calls the function for active lanes only.
template <auto Function>
Handler lanewise() {
  return decltype(detail::applier<Function, false>(Function, 0))::handler;
}

// Picks among handlers for u32, s32, u64 and s64. Narrower integers count as 32 bits wide.
inline Handler by_type(Type type, const std::array<Handler, 4>& handlers) {
  return handlers[(type.bytes == 8 ? 2 : 0) + (type.is_signed() ? 1 : 0)];
}

inline Handler by_width(Type type, Handler narrow, Handler wide) {
  return type.bytes == 8 ? wide : narrow;
}

}  // namespace heddle::sim::ptx
