// The 32 lanes of a warp: sets of lanes, and rows, which hold one value for each lane.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "sim/ptx/load/types.hpp"

namespace heddle::sim::ptx {

inline constexpr uint32_t kLanes = 32;
using Mask = uint32_t;  // One bit for each lane.
inline constexpr Mask kAllLanes = ~Mask{0};

constexpr Mask lane_bit(uint32_t lane) {
  return Mask{1} << lane;
}

constexpr uint32_t first_lane(Mask lanes) {
  return std::countr_zero(lanes);
}

// The lanes of a mask, lowest first: `for (uint32_t lane : each(mask))`.
class each {
 public:
  constexpr explicit each(Mask lanes) : lanes_(lanes) {}
  constexpr each begin() const { return *this; }
  constexpr each end() const { return each(0); }
  constexpr uint32_t operator*() const { return first_lane(lanes_); }
  constexpr void operator++() { lanes_ &= lanes_ - 1; }
  constexpr bool operator==(const each&) const = default;

 private:
  Mask lanes_;
};

// A 32-bit cell for each lane. Values of 64 bits take two neighbouring Rows.
struct alignas(64) Row {
  std::array<uint32_t, kLanes> cells;
};

// How a row holds its values: as one Mask, in 32-bit cells, or in 64-bit cells.
enum class Storage : uint8_t { kNone, kPredicate, kNarrow, kWide };

constexpr Storage storage_of(Type type) {
  if (type == kPred) return Storage::kPredicate;
  return type.bytes == 8 ? Storage::kWide : Storage::kNarrow;
}

// Gives every lane of the one or two Rows at `row` the same value.
inline void fill_row(Row* row, Storage storage, uint64_t bits) {
  if (storage == Storage::kWide) {
    std::fill_n(reinterpret_cast<uint64_t*>(row), kLanes, bits);
  } else {
    row->cells.fill(static_cast<uint32_t>(bits));
  }
}

// The value of a cell's low bits as an integer of `type`.
constexpr __int128 integer_value(uint64_t cell, Type type) {
  const int unused = 64 - type.bits();
  if (type.is_signed()) return static_cast<int64_t>(cell << unused) >> unused;
  return cell << unused >> unused;
}

}  // namespace heddle::sim::ptx
