// A timeline's device memory, as PyTorch thinks of it: segments taken from the device, cut into
// blocks. An allocation that no pool cuts up is a segment of one block.
//
// Whatever the program did, every block here lies in a live segment and overlaps no other.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

struct MemoryHistory {
  enum class Action : uint8_t { kAddSegment, kFreeSegment, kAddBlock, kFreeBlock, kOutOfMemory };

  struct Step {
    Action action;
    Timeline::MemoryChange change;
    // The totals after this step, over all devices.
    uint64_t live_bytes;
    uint64_t cached_bytes;  // Bytes that lie in a segment but in no block.
  };
  struct Segment {
    Timeline::MemoryChange origin;
    std::map<uint64_t, Timeline::MemoryChange> blocks;  // By address; `charge` is the size.
  };

  std::vector<Step> steps;
  std::map<uint64_t, Segment> segments;  // Those alive at the end, by address.
};

MemoryHistory memory_history(const Timeline& timeline);

}  // namespace heddle::sim
