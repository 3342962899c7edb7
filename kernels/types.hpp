// What all kernel families share.
//
// A launcher takes device pointers, 64-bit sizes and a stream, enqueues its work and returns. It
// launches nothing for an empty result. A failed launch shows in cudaGetLastError.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace heddle::kernels {

enum class Element : uint8_t { kFloat32, kInt32, kInt64 };

constexpr int64_t size_of(Element element) {
  return element == Element::kInt64 ? 8 : 4;
}

constexpr int64_t divide_up(int64_t count, int64_t step) {
  return count / step + (count % step != 0 ? 1 : 0);
}

// A dense array seen from one of its axes.
struct Axis {
  int64_t outer = 1;
  int64_t extent = 1;
  int64_t inner = 1;

  constexpr int64_t size() const { return outer * extent * inner; }
};

// A walk through two arrays at once, each with strides of its own. A stride of 0 repeats.
struct Walk {
  static constexpr int kMaxRank = 9;  // Eight axes, and the two words of a 64-bit element.

  struct Level {
    int64_t extent;
    int64_t first_stride;
    int64_t second_stride;
  };

  // Adds an axis outside those so far. Axes that continue each other merge, to save a division.
  void add_outer(int64_t extent, int64_t first_stride, int64_t second_stride) {
    size *= extent;
    if (extent == 1) return;
    if (rank > 0) {
      Level& last = levels[rank - 1];
      if (last.first_stride * last.extent == first_stride &&
          last.second_stride * last.extent == second_stride) {
        last.extent *= extent;
        return;
      }
    }
    levels[rank++] = {extent, first_stride, second_stride};
  }

  int64_t size = 1;
  int rank = 0;
  Level levels[kMaxRank] = {};  // Innermost first.
};

}  // namespace heddle::kernels
