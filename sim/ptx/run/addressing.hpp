// Works out where the lanes of a memory instruction go, and checks bounds and alignment. This is
// the first half of memory_access.hpp, which is what handlers use.
#pragma once

#include <algorithm>

#include "sim/ptx/checks/bounds.hpp"
#include "sim/ptx/checks/misaligned.hpp"
#include "sim/ptx/run/lane_access.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx::detail {

// What the checks need to know of the memory under an access.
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
  const uint32_t last = access.offsets[std::bit_width(lanes) - 1];
  for (uint32_t lane = 0; lanes != kAllLanes && lane < kLanes; ++lane) {
    access.offsets[lane] = (lanes & kLaneBits[lane]) != 0 ? access.offsets[lane] : first;
  }
  uint32_t lowest = first;
  uint32_t highest = first;
  for (const uint32_t offset : access.offsets) {
    lowest = offset < lowest ? offset : lowest;
    highest = offset > highest ? offset : highest;
  }
  access.lowest = lowest;
  access.highest = highest;
  const uint32_t bytes = access.bytes;
  const Mask shifted = lanes >> first_lane(lanes);
  access.contiguous =
      last - first == (std::popcount(lanes) - 1) * bytes && (shifted & (shifted + 1)) == 0;
  if (!access.contiguous) return;
  const uint32_t start = first - first_lane(lanes) * bytes;
  Mask deviants = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    deviants |= kLaneBits[lane] & -Mask{access.offsets[lane] != start + kLaneNumbers[lane] * bytes};
  }
  access.contiguous = (deviants & lanes) == 0 && first == lowest;
}

inline Backing back_with_owned_memory(Warp& warp, LaneAccess& access) {
  access.base = 0;
  if (access.space == Space::kParameter) {
    access.data = const_cast<std::byte*>(warp.grid.config.parameters.data());
    return {};
  }
  OwnedMemory& owned = access.space == Space::kShared ? warp.block.shared : warp.stacks;
  access.data = owned.data.data();
  return {nullptr, owned.states.data(), access.space == Space::kLocal ? warp.stack_stride : 0};
}

// For an access to shared memory with an address beyond the block's own. Narrows it to the lanes
// that name one block of the cluster, and backs it. False if the launch has been stopped.
bool back_with_cluster(Warp& warp, LaneAccess& access, Backing& backing);

// Narrows an access to the lanes that are within `span` bytes after its base.
inline void keep_lanes_near_base(LaneAccess& access, const std::array<Address, kLanes>& addresses,
                                 uint32_t span) {
  const Address base = access.base;
  Address all_distances = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    all_distances |= addresses[lane] - base;
    access.offsets[lane] = static_cast<uint32_t>(addresses[lane] - base);
  }
  uint32_t farthest = 0;
  for (const uint32_t offset : access.offsets) farthest = offset > farthest ? offset : farthest;
  if (all_distances >> 32 == 0 && farthest <= span) return;
  Mask near = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const auto low = static_cast<uint32_t>(addresses[lane] - base);
    const auto high = static_cast<uint32_t>((addresses[lane] - base) >> 32);
    near |= kLaneBits[lane] & -static_cast<Mask>((high == 0) & (low <= span));
  }
  access.lanes &= near;
}

// The commonest access needs no more than this: a whole warp goes to one aligned region of a
// window that is known. Returns null, with the access unfinished, for any other.
inline const KnownWindow* try_coalesced(Warp& warp, LaneAccess& access) {
  const Instruction& instruction = *access.instruction;
  const Address* bases = warp.row<Address>(instruction.input(0));
  const uint32_t bytes = access.bytes;
  const Address first = bases[0];
  const Range range = Range::sized(first + instruction.immediate, uint64_t{kLanes} * bytes);
  if (bases[kLanes - 1] - first != range.size() - bytes || (range.begin & (bytes - 1)) != 0) {
    return nullptr;
  }
  Address deviation = 0;
#pragma GCC unroll 4
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    access.offsets[lane] = kLaneNumbers[lane] * bytes;
    deviation |= (bases[lane] - first) ^ access.offsets[lane];
  }
  const KnownWindow* window = warp.grid.global.recall(range, instruction.memory.writes);
  if (deviation != 0 || window == nullptr) return nullptr;
  access.space = Space::kGlobal;
  access.lanes = kAllLanes;
  access.lowest = 0;
  access.highest = range.size() - bytes;
  access.contiguous = true;
  access.base = range.begin;
  access.data = window->data + (range.begin - window->range.begin);
  return window;
}

// Calls visit(access, backing) for each group of lanes that go to one region of memory, until the
// launch stops.
template <class Visit>
void for_each_region(Warp& warp, const Instruction& instruction, Mask lanes, Visit visit) {
  const MemoryUse& use = instruction.memory;
  const bool is_narrow = use.space == Space::kShared || use.space == Space::kLocal;
  LaneAccess access;
  access.instruction = &instruction;
  access.bytes = instruction.access_bytes();
  if (!is_narrow && lanes == kAllLanes) {
    if (const KnownWindow* window = try_coalesced(warp, access)) return visit(access, {window});
  }
  // A copy, since a load may overwrite its address.
  alignas(32) std::array<Address, kLanes> addresses;
  const int64_t displacement = instruction.immediate;
  if (!is_narrow) {
    const Address* bases = warp.row<Address>(instruction.input(0));
    for (uint32_t lane = 0; lane < kLanes; ++lane) addresses[lane] = bases[lane] + displacement;
  }
  for (; lanes != 0 && warp.grid.error == 0; lanes &= ~access.lanes) {
    access.lanes = lanes;
    access.space = use.space;
    access.remote = nullptr;
    Backing backing;
    if (is_narrow) {
      const uint32_t* bases = warp.row<uint32_t>(instruction.input(0));
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        access.offsets[lane] = bases[lane] + static_cast<uint32_t>(displacement);
      }
    } else {
      const Address first = addresses[first_lane(lanes)];
      if (use.space == Space::kGeneric) access.space = space_of(first);
      // Any load can read the arguments. A store to them is reported as it looks for its window.
      if (space_of(first) == Space::kParameter) {
        access.space = use.writes ? Space::kGlobal : Space::kParameter;
      }
      uint64_t span = UINT32_MAX;
      access.base = first >> 32 << 32;
      if (access.space == Space::kGlobal) {
        if ((first & (access.bytes - 1)) != 0) {
          return report_misaligned(warp, instruction, first_lane(lanes), Space::kGlobal, first);
        }
        backing.window = warp.grid.global.find(warp, instruction, first_lane(lanes),
                                               Range::sized(first, access.bytes), use.access());
        if (backing.window == nullptr) return;
        const Range& range = backing.window->range;
        access.base = first - std::min<uint64_t>(first - range.begin, INT32_MAX);
        access.data = backing.window->data + (access.base - range.begin);
        span = std::min(span - access.bytes, range.end - access.base - access.bytes);
      }
      keep_lanes_near_base(access, addresses, span);
    }
    summarize(access);
    if (access.space == Space::kShared && access.highest >> kSharedOffsetBits != 0) [[unlikely]] {
      if (!back_with_cluster(warp, access, backing)) return;
    } else if (access.space != Space::kGlobal) {
      backing = back_with_owned_memory(warp, access);
      if (!check_extent(warp, access)) return;
    }
    if (!check_alignment(warp, access)) return;
    visit(access, backing);
  }
}

}  // namespace heddle::sim::ptx::detail
