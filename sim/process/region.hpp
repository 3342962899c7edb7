// A part of the address map that is handed out in one direction and reads as zero until written.
//
// Regions know how much of themselves is in use, so a checkpoint saves and clears no more. Clearing
// up to 1 MiB is a memset and anything larger a system call: keep small and huge things apart.
#pragma once

#include <cstddef>
#include <span>

#include "sim/base/access.hpp"

namespace heddle::sim {

class Region {
 public:
  enum class Contents : uint8_t {
    kZeroed,
    kUnspecified,  // For the simulator's own heap: need not be cleared between executions.
  };

  // The start of the simulator's heap holds the regions themselves.
  static constexpr uint64_t kTableBytes = 1 << 20;

  // `space` must lie in a mapped part of the address map.
  static Region& open(Range space, Contents contents = Contents::kZeroed);
  static std::span<Region> all();
  // Clears and forgets the kZeroed regions, so that another world can open their space again.
  static void close_all();

  // Null once the space is used up. `alignment` is a power of two.
  std::byte* take(uint64_t bytes, uint64_t alignment);

  // For regions that grow in another way, such as stacks.
  void set_used(Range used) { used_ = used; }

  Range used() const { return used_; }
  Contents contents() const { return contents_; }

 private:
  Range space_;
  Range used_;
  Contents contents_ = Contents::kZeroed;
};

// Makes `range` read as zero. If it is large, its pages go back to the system.
void clear_memory(Range range);

}  // namespace heddle::sim
