// A digest of the values that a thread writes to its own stack inside a critical section.
//
// Writes to a thread's own stack do not count as progress, since every polling loop makes some. But
// a local that other threads reach through a lock is written there too. A loop that polls leaves
// the same values each time round and a loop that works does not, so the strategies dfs and dpor
// compare digests to tell them apart. Dead frames may get into a digest, so the scheduler must not
// use it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "sim/base/access.hpp"
#include "sim/base/random.hpp"

namespace heddle::sim::host {

class GuardedLocals {
 public:
  // The digest of the last critical section that wrote to the stack.
  uint64_t digest() const { return digest_; }

  void on_lock() {
    if (locks_++ == 0) lowest_ = reinterpret_cast<Address>(__builtin_frame_address(0));
  }

  // Allocates nothing, so it may run outside the simulator.
  void on_write(Range range) {
    if (range.begin < lowest_) return;  // No lock is held, or the frame will not outlive it.
    if (std::ranges::find(written(), range) != written().end()) return;
    if (count_ < ranges_.size()) ranges_[count_++] = range;
  }

  // Times differ in every round of a loop that only polls, so such a section does not count.
  void on_use_of_time() {
    lowest_ = kNowhere;
    count_ = 0;
  }

  void on_unlock() {
    if (locks_ == 0 || --locks_ > 0) return;
    lowest_ = kNowhere;
    if (count_ == 0) return;
    digest_ = 0;
    for (const Range range : written()) {
      uint64_t value = 0;
      std::memcpy(&value, reinterpret_cast<const void*>(range.begin),
                  std::min(range.size(), sizeof value));
      digest_ = scramble(digest_ + value + 1);
    }
    count_ = 0;
  }

 private:
  static constexpr Address kNowhere = ~Address{0};

  std::span<const Range> written() const { return {ranges_.data(), count_}; }

  Address lowest_ = kNowhere;  // The stack pointer when the outermost lock was taken.
  uint32_t locks_ = 0;         // How many the thread holds.
  uint32_t count_ = 0;         // How many of `ranges_` are in use.
  uint64_t digest_ = 0;
  std::array<Range, 16> ranges_;
};

}  // namespace heddle::sim::host
