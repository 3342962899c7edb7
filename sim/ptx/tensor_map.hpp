// What a CUtensorMap holds. The driver's calls write it, and tensor copies read it.
//
// The real layout is opaque, so this is Heddle's own. Each field has bytes to itself, which makes
// tensormap.replace a plain store. Programs build maps from all zeros that way.
#pragma once

#include <array>
#include <cstdint>

#include "sim/base/access.hpp"
#include "sim/ptx/load/types.hpp"

namespace heddle::sim::ptx {

inline constexpr uint32_t kMostTensorAxes = 5;
// Sizes, addresses and strides of bulk and tensor copies are multiples of it.
inline constexpr uint32_t kBulkStep = 16;

// Numbered as in tensormap.replace. Larger numbers are packed types, which are not modelled.
enum class TensorElement : uint8_t {
  kU8,
  kU16,
  kU32,
  kS32,
  kU64,
  kS64,
  kF16,
  kF32,
  kFlushedF32,
  kF64,
  kBF16,
  kTF32,
  kFlushedTF32,
};

inline constexpr auto kTensorElementTypes = std::to_array<Type>({{Family::kUnsigned, 1},
                                                                 kU16,
                                                                 kU32,
                                                                 kS32,
                                                                 kU64,
                                                                 kS64,
                                                                 kF16,
                                                                 kF32,
                                                                 kF32,
                                                                 kF64,
                                                                 kBF16,
                                                                 kF32,
                                                                 kF32});

constexpr Type type_of(TensorElement element) {
  return kTensorElementTypes[static_cast<size_t>(element)];
}

// Axis 0 is the one whose elements are neighbours.
struct TensorMap {
  Address address = 0;
  uint64_t unused = 0;  // CUTLASS and Triton clear a bit here, to work around a driver's fault.
  std::array<uint64_t, kMostTensorAxes - 1> strides{};  // In bytes, from axis 1 on.
  std::array<uint32_t, kMostTensorAxes> extents{};      // 0 stands for 2^32.
  std::array<uint16_t, kMostTensorAxes> box{};
  std::array<uint8_t, kMostTensorAxes> steps{};
  uint8_t last_axis = 0;
  TensorElement element = TensorElement::kU8;
  uint8_t interleave = 0;
  uint8_t swizzle = 0;  // 0 for none, and 1 to 3 for a span of 32, 64 or 128 bytes.
  uint8_t fills_nan = 0;

  // In an im2col map, axis 0 has the channels, the last has the images, and the others have pixels.
  // A box is box[0] channels of so many pixels, taken in turn between the two corners.
  uint16_t pixels = 0;  // 0 in a tiled map.
  std::array<int16_t, kMostTensorAxes - 2> lower_corner{};
  std::array<int16_t, kMostTensorAxes - 2> upper_corner{};  // From the last pixel.
  std::array<uint8_t, 26> padding{};

  uint64_t extent(uint32_t axis) const { return uint64_t{extents[axis] - 1} + 1; }
};
static_assert(sizeof(TensorMap) == 128);

inline constexpr uint32_t kTensorMapWords = sizeof(TensorMap) / sizeof(uint64_t);
inline constexpr uint8_t kLargestSwizzle = 3;

// How many bytes of a row the swizzle permutes.
constexpr uint32_t span_of_swizzle(uint8_t swizzle) {
  return kBulkStep << swizzle;
}

// How many elements a box takes along an axis. A GPU ignores the step along axis 0.
constexpr uint32_t elements_along(const TensorMap& map, uint32_t axis) {
  return axis == 0 ? map.box[0] : (map.box[axis] + map.steps[axis] - 1) / map.steps[axis];
}

// What one copy brings to its mbarrier.
constexpr uint64_t bytes_of_box(const TensorMap& map) {
  uint64_t bytes = uint64_t{type_of(map.element).bytes} * elements_along(map, 0);
  if (map.pixels != 0) return bytes * map.pixels;
  for (uint32_t axis = 1; axis <= map.last_axis; ++axis) bytes *= elements_along(map, axis);
  return bytes;
}

}  // namespace heddle::sim::ptx
