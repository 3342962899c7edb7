// A set of the bytes of one allocation, however large.
//
// It is a tree of fan-out 64 in which a subtree that is wholly empty or wholly full takes one word.
// So changing gigabytes costs about as much as changing a warp's 128 bytes, and the finest stride
// costs one bit a byte.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "sim/base/access.hpp"

namespace heddle::sim::order {

// Some of the 4,096 bytes from `begin` on.
struct ByteMask {
  static constexpr uint64_t kSize = 4096;
  using Bits = std::bitset<kSize>;

  // `bits` without those of bytes outside `range`, which must lie within the mask's span.
  Bits bits_in(Range range) const;

  Address begin = 0;
  Bits bits;
};

// The first run of bytes in `range` that both masks have, or an empty range. A null mask has all
// bytes. Two masks must have the same `begin`.
Range first_common_run(Range range, const ByteMask* first, const ByteMask* second);

class ByteSet {
 public:
  // Makes an empty set. Every range given later must lie in `extent`.
  explicit ByteSet(Range extent);
  ByteSet(ByteSet&& other) noexcept
      : extent_(other.extent_), shift_(other.shift_), root_(std::exchange(other.root_, 0)) {}
  ByteSet& operator=(ByteSet&& other) noexcept;
  ~ByteSet() { clear(); }

  bool empty() const { return root_ == 0; }
  void clear();
  void insert(Range range) { assign(range, true); }
  void erase(Range range) {
    if (!empty()) assign(range, false);
  }

  bool contains(Range range) const { return !find(range, false); }
  bool overlaps(Range range) const { return !empty() && find(range, true); }
  // The first byte of `range` that is in the set (if `member`), or that is not in it.
  std::optional<Address> find(Range range, bool member) const;

  // Visits the longest runs of members within `range`, in order.
  void for_each_run(Range range, const std::function<void(Range)>& visit) const;
  // Visits all members in order: as runs, with a null mask, or as a mask where runs would be many.
  void for_each_piece(const std::function<void(Range, const ByteMask*)>& visit) const;

 private:
  void assign(Range range, bool member);

  Range extent_;
  int shift_;  // The root stands for 2^shift_ bytes.
  uint64_t root_ = 0;
};

}  // namespace heddle::sim::order
