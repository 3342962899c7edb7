// Works out where the lanes of a memory instruction go, and checks that they may.
#pragma once

#include <algorithm>

#include "sim/checks/kernel_bounds.hpp"
#include "sim/checks/kernel_misaligned.hpp"
#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/lane_access.hpp"

namespace heddle::sim::ptx {

// What is behind an access, besides its data.
struct Backing {
  const KnownWindow* window = nullptr;  // In global memory.
  ByteState* states = nullptr;          // In shared and local memory.
  size_t lane_stride = 0;               // In local memory, of which each lane has its own.

  size_t index(const LaneAccess& access, uint32_t lane) const {
    return lane * lane_stride + access.offsets[lane];
  }
};

// The space of a generic address.
constexpr Space space_of(Address address) {
  const Address window = address >> 32 << 32;
  if (window == kSharedWindow) return Space::kShared;
  if (window == kLocalWindow) return Space::kLocal;
  return window == kParameterWindow ? Space::kParameter : Space::kGlobal;
}

// Completes an access that has its lanes and their offsets.
inline void summarize(LaneAccess& access) {
  const Mask lanes = access.lanes;
  const uint32_t first = access.offsets[first_lane(lanes)];
  uint32_t expected = first - first_lane(lanes) * access.bytes;
  uint32_t lowest = first;
  uint32_t highest = first;
  uint32_t deviation = 0;
  const uint32_t bytes = access.bytes;
  for (uint32_t lane = 0; lane < kLanes; ++lane, expected += bytes) {
    const uint32_t active = (lanes & kLaneBits[lane]) != 0 ? ~0U : 0;
    const uint32_t offset = (access.offsets[lane] & active) | (first & ~active);
    access.offsets[lane] = offset;
    lowest = offset < lowest ? offset : lowest;
    highest = offset > highest ? offset : highest;
    deviation |= (offset ^ expected) & active;
  }
  access.lowest = lowest;
  access.highest = highest;
  const Mask shifted = lanes >> first_lane(lanes);
  access.contiguous = deviation == 0 && (shifted & (shifted + 1)) == 0;
}

inline Backing back_with_scratch(Warp& warp, LaneAccess& access) {
  access.base = 0;
  if (access.space == Space::kParameter) {
    access.data = const_cast<std::byte*>(warp.grid.config.parameters.data());
    return {};
  }
  Scratch& scratch = access.space == Space::kShared ? warp.block.shared : warp.stacks;
  access.data = scratch.data.data();
  return {nullptr, scratch.states.data(), access.space == Space::kLocal ? warp.stack_stride : 0};
}

// Narrows an access to the lanes that are within `span` bytes after its base.
inline void keep_lanes_near_base(LaneAccess& access, const std::array<Address, kLanes>& addresses,
                                 uint32_t span) {
  const Address base = access.base;
  Mask near = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const auto low = static_cast<uint32_t>(addresses[lane] - base);
    const auto high = static_cast<uint32_t>((addresses[lane] - base) >> 32);
    access.offsets[lane] = low;
    near |= kLaneBits[lane] & -static_cast<Mask>((high == 0) & (low <= span));
  }
  access.lanes &= near;
}

// Calls visit(access, backing) for each group of lanes that go to one stretch of memory, until the
// launch stops.
template <class Visit>
void for_each_access(Warp& warp, const Instruction& instruction, Mask lanes, Visit visit) {
  const MemoryUse& use = instruction.memory;
  const bool is_narrow = use.space == Space::kShared || use.space == Space::kLocal;
  LaneAccess access;
  access.instruction = &instruction;
  access.bytes = instruction.access_bytes();
  // A copy, since a load may overwrite its address.
  alignas(32) std::array<Address, kLanes> addresses;
  const int64_t displacement = instruction.immediate;
  if (is_narrow) {
    const uint32_t* bases = warp.row<uint32_t>(instruction.input(0));
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      access.offsets[lane] = bases[lane] + static_cast<uint32_t>(displacement);
    }
  } else {
    const Address* bases = warp.row<Address>(instruction.input(0));
    for (uint32_t lane = 0; lane < kLanes; ++lane) addresses[lane] = bases[lane] + displacement;
  }
  for (; lanes != 0 && warp.grid.error == 0; lanes &= ~access.lanes) {
    access.lanes = lanes;
    access.space = use.space;
    Backing backing;
    if (!is_narrow) {
      const Address first = addresses[first_lane(lanes)];
      if (use.space == Space::kGeneric) access.space = space_of(first);
      if (access.space == Space::kParameter && use.writes) access.space = Space::kGlobal;
      uint64_t span = UINT32_MAX;
      access.base = first >> 32 << 32;
      if (access.space == Space::kGlobal) {
        const auto kind = static_cast<Access>(use.writes | use.strong << 1);
        backing.window = warp.grid.global.find(warp, instruction, first_lane(lanes),
                                               Range::sized(first, access.bytes), kind);
        if (backing.window == nullptr) return;
        const Range& range = backing.window->range;
        access.base = first - std::min<uint64_t>(first - range.begin, INT32_MAX);
        access.data = backing.window->data + (access.base - range.begin);
        span = std::min(span - access.bytes, range.end - access.base - access.bytes);
      }
      keep_lanes_near_base(access, addresses, span);
    }
    summarize(access);
    if (access.space != Space::kGlobal) {
      backing = back_with_scratch(warp, access);
      if (!check_extent(warp, access)) return;
    }
    if (!check_alignment(warp, access)) return;
    visit(access, backing);
  }
}

// Loads and stores in shared and local memory: the slow part, for bytes that are not all defined.
void note_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane);
void store_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane);
// After the environment has said that some of what a lane loads from global memory is undefined.
void note_undefined(Warp& warp, const LaneAccess& access, const Window& window, uint32_t lane);

}  // namespace heddle::sim::ptx
