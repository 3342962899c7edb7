// The bytes of one block that a running kernel has touched and not yet put into its history.
#pragma once

#include <array>
#include <forward_list>

#include "sim/device/memory_block.hpp"
#include "sim/ptx/environment.hpp"

namespace heddle::sim::device {

class Trails {
 public:
  explicit Trails(MemoryBlock& block) : block_(block) {}

  MemoryBlock& block() const { return block_; }

  // Whether nothing has been added since the last `drain`.
  bool empty() const { return empty_; }

  // Accesses are kept apart by `source`, which may be null.
  void add(Range range, Access access, const ptx::SourceLine* source) {
    Trail*& trail = latest_[static_cast<size_t>(access)];
    if (trail == nullptr || trail->source != source) [[unlikely]] {
      trail = &find(access, source);
    }
    empty_ = false;
    Range& run = trail->run;
    if (run.contains(range.begin) || run.end == range.begin) {
      run.end = std::max(run.end, range.end);
    } else {
      trail->bytes.insert(std::exchange(run, range));
    }
  }

  // Calls `visit(access, source, bytes)` for all that was added, and forgets it.
  template <typename Visit>
  void drain(const Visit& visit) {
    empty_ = true;
    for (Trail& trail : trails_) {
      trail.bytes.insert(std::exchange(trail.run, {}));
      if (!trail.bytes.empty()) visit(trail.access, trail.source, trail.bytes);
      trail.bytes.clear();
    }
  }

 private:
  struct Trail {
    Access access;
    const ptx::SourceLine* source;
    ByteSet bytes;
    Range run;  // The latest bytes, which are not in the set yet.
  };

  Trail& find(Access access, const ptx::SourceLine* source) {
    for (Trail& trail : trails_) {
      if (trail.access == access && trail.source == source) return trail;
    }
    return trails_.emplace_front(Trail{access, source, ByteSet(block_.allocation->range)});
  }

  MemoryBlock& block_;
  bool empty_ = true;
  std::forward_list<Trail> trails_;
  std::array<Trail*, 4> latest_{};
};

}  // namespace heddle::sim::device
