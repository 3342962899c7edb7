// Gathers the bytes of one block that a running kernel touches, until they go into its history.
#pragma once

#include <array>
#include <forward_list>

#include "sim/device/memory_block.hpp"
#include "sim/ptx/environment.hpp"

namespace heddle::sim::device {

class AccessBuffer {
 public:
  explicit AccessBuffer(MemoryBlock& block) : block_(block) {}

  MemoryBlock& block() const { return block_; }

  // Whether nothing has been added since the last `drain`.
  bool empty() const { return empty_; }

  // Accesses are kept apart by `source`, which may be null.
  void add(Range range, Access access, const ptx::SourceLine* source) {
    Group*& group = latest_[static_cast<size_t>(access)];
    if (group == nullptr || group->source != source) [[unlikely]] {
      group = &find(access, source);
    }
    empty_ = false;
    Range& run = group->run;
    if (run.contains(range.begin) || run.end == range.begin) {
      run.end = std::max(run.end, range.end);
    } else {
      group->bytes.insert(std::exchange(run, range));
    }
  }

  // Calls `visit(access, source, bytes)` for all that was added, and forgets it.
  template <typename Visit>
  void drain(const Visit& visit) {
    empty_ = true;
    for (Group& group : groups_) {
      group.bytes.insert(std::exchange(group.run, {}));
      if (!group.bytes.empty()) visit(group.access, group.source, group.bytes);
      group.bytes.clear();
    }
  }

 private:
  // The accesses of one type from one source line.
  struct Group {
    Access access;
    const ptx::SourceLine* source;
    order::ByteSet bytes;
    Range run;  // The latest bytes, which are not in the set yet.
  };

  Group& find(Access access, const ptx::SourceLine* source) {
    for (Group& group : groups_) {
      if (group.access == access && group.source == source) return group;
    }
    return groups_.emplace_front(Group{access, source, order::ByteSet(block_.allocation->range)});
  }

  MemoryBlock& block_;
  bool empty_ = true;
  std::forward_list<Group> groups_;
  std::array<Group*, 4> latest_{};  // By type of access.
};

}  // namespace heddle::sim::device
