// The one way in which a handler reaches memory: `access_memory`.
//
// It finds what each lane's address names and makes every check: bounds, alignment, definedness,
// asynchronous copies in flight, and races. It tells the environment, orders strong accesses, and
// notes the changes that a spinning thread may be waiting for. Only then does it give the bytes to
// the handler's own part, which has nothing left to do but move them.
#pragma once

#include <cstring>
#include <type_traits>

#include "sim/ptx/run/addressing.hpp"

namespace heddle::sim::ptx {

template <class Element>
const Element& element_at(const void* memory, size_t index) {
  return *reinterpret_cast<const Element*>(static_cast<const std::byte*>(memory) + index);
}

template <class Element>
Element& element_at(void* memory, size_t index) {
  return *reinterpret_cast<Element*>(static_cast<std::byte*>(memory) + index);
}

// Lanes whose access has passed every check. Each may touch `access.bytes` bytes.
struct CheckedLanes {
  // Where a lane's bytes begin in the data that comes with this.
  size_t index(uint32_t lane) const { return lane * lane_stride + access.offsets[lane]; }

  // Calls visit(lane, its index). That becomes vector code where the lanes' Elements lie side by
  // side, as in a row.
  template <class Element, class Visit>
  void for_each_lane(Visit visit) const {
    const bool is_whole_warp = lanes == kAllLanes && lane_stride == 0;
    if (is_whole_warp && access.contiguous && access.bytes == sizeof(Element)) {
      const size_t first = access.lowest;
      HEDDLE_INDEPENDENT_LANES
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kLanes; ++lane) visit(lane, first + lane * sizeof(Element));
    } else if (is_whole_warp) {
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) visit(lane, access.offsets[lane]);
    } else {
      for (const uint32_t lane : each(lanes)) visit(lane, index(lane));
    }
  }

  const LaneAccess& access;
  Mask lanes;          // All of `access.lanes`, or only one if the access is strong.
  size_t lane_stride;  // Not 0 in local memory, of which each lane has its own.
};

namespace detail {

inline constexpr size_t kShortSpan = 256;

using Transfer = void (*)(Warp&, const CheckedLanes&, std::byte* data);

// The parts that are too rare or too large to be worth inlining. The first two are for bytes of
// shared or local memory that are not all defined, and the next two for global memory.
void load_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane);
void store_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane);
void check_global_load(Warp& warp, const LaneAccess& access, const KnownWindow& window);
void check_global_store(Warp& warp, const LaneAccess& access, const Window& window);
// For atomic updates, and loads and stores that are volatile or have a memory order.
void access_strongly(Warp& warp, const Instruction& instruction, Mask lanes, Transfer transfer);

inline bool stores_undefined(const Warp& warp, const LaneAccess& access) {
  if (warp.tainted_rows == 0) return false;
  return std::ranges::any_of(access.instruction->inputs().subspan(1), [&](const Operand& value) {
    return (taint_of(warp, value).undefined & access.lanes) != 0;
  });
}

// The states of all the bytes under an access, or-ed together an element at a time.
template <class Element>
Element states_under(const LaneAccess& access, const Backing& backing) {
  const size_t span = access.highest - access.lowest + access.bytes;
  if (span <= kShortSpan && span >= sizeof(uint64_t) && backing.lane_stride == 0) {
    // Quicker than going lane by lane, and usually the bytes between are defined too.
    const auto word_at = [first = backing.states + access.lowest](size_t index) {
      uint64_t word = 0;  // It need not be aligned.
      std::memcpy(&word, first + index, sizeof(word));
      return word;
    };
    uint64_t between = word_at(span - sizeof(uint64_t));
    for (size_t skip = 0; skip + sizeof(uint64_t) < span; skip += sizeof(uint64_t)) {
      between |= word_at(skip);
    }
    if (between == 0) return 0;
  }
  const CheckedLanes memory{access, access.lanes, backing.lane_stride};
  Element all = 0;
  for (size_t skip = 0; skip < access.bytes; skip += sizeof(Element)) {
    ByteState* states = backing.states + skip;
    memory.for_each_lane<Element>(
        [&all, states](size_t, size_t index) { all |= element_at<Element>(states, index); });
  }
  return all;
}

// `states` is what `states_under` gave.
template <class Element>
void define_states(Warp& warp, const LaneAccess& access, const Backing& backing, Element states) {
  constexpr auto kOutsideBytes = Element(0x0101010101010101 * uint8_t(ByteState::kOutside));
  if ((states & kOutsideBytes) != 0 || stores_undefined(warp, access)) {
    for (const uint32_t lane : each(access.lanes)) store_states(warp, access, backing, lane);
    return;
  }
  const CheckedLanes memory{access, access.lanes, backing.lane_stride};
  for (size_t skip = 0; states != 0 && skip < access.bytes; skip += sizeof(Element)) {
    ByteState* first = backing.states + skip;
    memory.for_each_lane<Element>(
        [first](size_t, size_t index) { element_at<Element>(first, index) = 0; });
  }
}

// In a kernel with bulk copies or st.async.
void check_against_tracked_copies(Warp& warp, const LaneAccess& access, Mask lanes);

inline void check_shared_races(Warp& warp, const LaneAccess& access, Mask lanes) {
  ThreadBlock& block = block_under(warp, access);
  if (block.copies.concern(access)) [[unlikely]] {
    block.copies.check(warp, access, lanes);
  }
  if (!warp.grid.checks_races) return;
  if (warp.grid.tracks_copies) [[unlikely]] {
    return check_against_tracked_copies(warp, access, lanes);
  }
  block.races.check(warp, access, lanes);
}

template <bool kStores, class Element>
void check_plain_access(Warp& warp, const LaneAccess& access, const Backing& backing) {
  if (backing.window != nullptr) {
    if (GlobalMemory::is_shared_with_environment(*backing.window)) {
      kStores ? check_global_store(warp, access, *backing.window)
              : check_global_load(warp, access, *backing.window);
    }
  } else if (backing.states != nullptr) {
    const Element states = states_under<Element>(access, backing);
    if constexpr (kStores) {
      define_states(warp, access, backing, states);
    } else if (states != 0) {
      for (const uint32_t lane : each(access.lanes)) load_states(warp, access, backing, lane);
    }
    if (access.space == Space::kShared) check_shared_races(warp, access, access.lanes);
  }
  // A polling loop may store what is there already, and is no nearer its end for that.
  if (kStores && access.space != Space::kLocal &&
      (!warp.spin.polled() || changes_memory(warp, access, access.lanes))) {
    ++warp.grid.changes;
  }
}

}  // namespace detail

// The handler of an instruction that touches memory as its MemoryUse says, with the operands of
// Op::kLoad, kStore or kUpdate.
//
// For each group of lanes that pass the checks it calls kTransfer(warp, lanes, data), which moves
// bytes between registers and memory. One that takes `data` as a `const std::byte*` is checked as a
// load. `Element` is an unsigned integer no wider than the operation's type; wider is faster.
template <auto kTransfer, class Element = uint8_t>
void access_memory(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (instruction.memory.strong) {
    const auto transfer = [](Warp& warp, const CheckedLanes& memory, std::byte* data) {
      kTransfer(warp, memory, data);
    };
    return detail::access_strongly(warp, instruction, lanes, transfer);
  }
  constexpr bool kStores =
      !std::is_invocable_v<decltype(kTransfer), Warp&, CheckedLanes, const std::byte*>;
  const auto visit = [&](const LaneAccess& access, const detail::Backing& backing) {
    detail::check_plain_access<kStores, Element>(warp, access, backing);
    kTransfer(warp, {access, access.lanes, backing.lane_stride}, access.data);
  };
  detail::for_each_region(warp, instruction, lanes, visit);
}

}  // namespace heddle::sim::ptx
