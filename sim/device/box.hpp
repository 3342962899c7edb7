// Rows of bytes at regular distances: what a one-, two- or three-dimensional copy touches.
#pragma once

#include "sim/base/access.hpp"

namespace heddle::sim::device {

struct Box {
  Address begin = 0;
  uint64_t width = 0;  // In bytes.
  uint64_t height = 1;
  uint64_t depth = 1;
  uint64_t pitch = 0;        // From one row to the next.
  uint64_t slice_pitch = 0;  // From one slice of `height` rows to the next.

  static Box of(const void* pointer, uint64_t width, uint64_t height = 1, uint64_t pitch = 0) {
    return {reinterpret_cast<Address>(pointer), width, height, 1, pitch};
  }

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
  uint64_t rows() const { return height * depth; }
  uint64_t bytes() const { return width * rows(); }
  Range row(uint64_t index) const {
    return Range::sized(begin + index / height * slice_pitch + index % height * pitch, width);
  }

  // From its first byte to its last, or the greatest size if that overflows.
  uint64_t span() const {
    uint64_t rows = 0;
    uint64_t slices = 0;
    uint64_t sum = 0;
    const bool overflows = __builtin_mul_overflow(height - 1, pitch, &rows) ||
                           __builtin_mul_overflow(depth - 1, slice_pitch, &slices) ||
                           __builtin_add_overflow(rows, slices, &sum) ||
                           __builtin_add_overflow(sum, width, &sum);
    return overflows ? ~uint64_t{0} : sum;
  }
  Range hull() const { return Range::sized(begin, span()); }

  bool contiguous() const { return span() == bytes(); }
  // The same number of bytes in one row from `address` on, and in rows that touch.
  Box flattened(Address address) const { return {address, bytes()}; }
  Box packed(Address address) const {
    return {address, width, height, depth, width, width * height};
  }
};

}  // namespace heddle::sim::device
