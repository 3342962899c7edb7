// One instruction's access to one region of memory, for some of a warp's lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

struct Grid;
struct ThreadBlock;

// Most members have no default value, since it is filled in anew for every access.
struct LaneAccess {
  Address address(uint32_t lane) const { return base + offsets[lane]; }
  Range range(uint32_t lane) const { return Range::sized(address(lane), bytes); }
  // From the lowest byte that any lane touches to the highest.
  Range hull() const { return {base + lowest, base + highest + bytes}; }

  // Calls visit(first lane, count) for each run of lanes that touch neighbouring memory.
  template <class Visit>
  void for_each_run(Mask chosen, Visit visit) const {
    if (contiguous && chosen == lanes) return visit(first_lane(lanes), std::popcount(lanes));
    while (chosen != 0) {
      const uint32_t first = first_lane(chosen);
      uint32_t end = first;
      do {
        chosen &= ~lane_bit(end++);
      } while (end < kLanes && (chosen & lane_bit(end)) &&
               offsets[end] == offsets[end - 1] + bytes);
      visit(first, end - first);
    }
  }

  // From `base`. A lane that takes no part repeats the offset of one that does.
  alignas(32) std::array<uint32_t, kLanes> offsets;
  const Instruction* instruction;
  Space space;  // Never generic.
  Mask lanes;
  uint32_t bytes;   // For each lane.
  uint32_t lowest;  // The least and the greatest of the offsets.
  uint32_t highest;
  bool contiguous;                // Neighbouring lanes, each just after the one before.
  Address base;                   // 0 in shared and local memory.
  std::byte* data;                // What backs `base`.
  ThreadBlock* remote = nullptr;  // The other block whose shared memory this is, if any.
};

// Byte `index` of what a lane of a store instruction stores.
std::byte stored_byte(const Warp& warp, const Instruction& store, uint32_t lane, uint32_t index);
// Whether any of `lanes` of a store to global or shared memory stores other than what is there.
bool changes_memory(const Warp& warp, const LaneAccess& store, Mask lanes);

// "offset 128 of the shared variable 'tile'"
std::string describe_place(const Grid& grid, Space space, Address address);
// "reads 4 bytes at offset 128 of the shared variable 'tile'"
std::string describe_access(const Grid& grid, const Instruction& instruction, Space space,
                            Address address);
// The thread at `origin` as a party to a fault, with that description.
Fault::Party access_party(const Grid& grid, const Origin& origin, const Instruction& instruction,
                          Space space, Address address);

}  // namespace heddle::sim::ptx
