#include "sim/ptx/run/tensor_box.hpp"

#include <algorithm>

namespace heddle::sim::ptx {
namespace {

using Coordinates = std::array<int64_t, kMostTensorAxes>;

constexpr uint32_t kLargestBox = 256;
constexpr int kSwizzleRowBits = 7;

bool is_well_formed(const TensorMap& map) {
  if (map.last_axis >= kMostTensorAxes) return false;
  for (uint32_t axis = 0; axis <= map.last_axis; ++axis) {
    const bool has_box = axis == 0 || map.pixels == 0;
    if (has_box && map.box[axis] - 1U >= kLargestBox) return false;
    if (axis > 0 && (map.steps[axis] == 0 || map.strides[axis - 1] % kBulkStep != 0)) return false;
  }
  const uint32_t row = map.box[0] * type_of(map.element).bytes;
  return map.address % kBulkStep == 0 && row % kBulkStep == 0 &&
         (map.swizzle == 0 || row <= span_of_swizzle(map.swizzle));
}

void add_row_of_tile(const TensorMap& map, uint32_t row, Coordinates& place) {
  for (uint32_t axis = 1; axis <= map.last_axis; ++axis) {
    const uint32_t count = elements_along(map, axis);
    place[axis] += int64_t{row % count} * map.steps[axis];
    row /= count;
  }
}

int64_t last_pixel(const TensorMap& map, uint32_t axis) {
  return static_cast<int64_t>(map.extent(axis)) - 1 + map.upper_corner[axis - 1];
}

// Counts like an odometer, whose wheels start anywhere and wrap to the lower corner.
void add_pixel(const TensorCopy& copy, int64_t turns, Coordinates& place) {
  const TensorMap& map = copy.map;
  for (uint32_t axis = 1; axis < map.last_axis; ++axis) {
    const int64_t step = map.steps[axis];
    const int64_t first = map.lower_corner[axis - 1];
    const int64_t before_wrap = (last_pixel(map, axis) - place[axis]) / step + 1;
    if (turns < before_wrap) {
      place[axis] += turns * step;
      turns = 0;
    } else {
      const int64_t period = (last_pixel(map, axis) - first) / step + 1;
      place[axis] = first + (turns - before_wrap) % period * step;
      turns = (turns - before_wrap) / period + 1;
    }
    place[axis] += copy.pixel_offsets[axis - 1];
  }
  place[map.last_axis] += turns * map.steps[map.last_axis];
}

// The pattern belongs to the address, and not to the place in the tile.
uint32_t swizzled_in_box(uint32_t address, uint8_t swizzle) {
  return address ^ (address >> kSwizzleRowBits) % (1U << swizzle) * kBulkStep;
}

}  // namespace

std::string_view flaw_of(const TensorCopy& copy) {
  const TensorMap& map = copy.map;
  if (!is_well_formed(map)) return "is given something that is no valid tensor map";
  if (copy.axes != map.last_axis + 1U) return "has another number of dimensions than its map";
  if (copy.is_im2col != (map.pixels != 0)) return "and its map must both be tiled, or both im2col";
  if (int64_t{copy.start[0]} * type_of(map.element).bytes % kBulkStep != 0) {
    return "must start at a multiple of 16 bytes in its innermost dimension";
  }
  if (!copy.is_load && std::ranges::min(copy.start) < 0) {
    return "to global memory cannot start at a negative coordinate";
  }
  for (uint32_t axis = 1; copy.is_im2col && axis < map.last_axis; ++axis) {
    if (copy.start[axis] < map.lower_corner[axis - 1] || copy.start[axis] > last_pixel(map, axis)) {
      return "must start at a pixel between the corners of its im2col map";
    }
  }
  return {};
}

TensorPiece piece_of(const TensorCopy& copy, uint32_t done) {
  const TensorMap& map = copy.map;
  const uint32_t element = type_of(map.element).bytes;
  const uint32_t row_bytes = elements_along(map, 0) * element;
  const uint32_t row = done / row_bytes;
  const uint32_t column = done % row_bytes;
  Coordinates place{};
  std::ranges::copy(copy.start, place.begin());
  place[0] += column / element;
  copy.is_im2col ? add_pixel(copy, row, place) : add_row_of_tile(map, row, place);

  const uint32_t pitch = map.swizzle != 0 ? span_of_swizzle(map.swizzle) : row_bytes;
  TensorPiece piece{map.address, swizzled_in_box(copy.tile + row * pitch + column, map.swizzle),
                    kBulkStep, true};
  for (uint32_t axis = 0; axis <= map.last_axis; ++axis) {
    piece.is_inside = piece.is_inside && static_cast<uint64_t>(place[axis]) < map.extent(axis);
    piece.global += place[axis] * (axis == 0 ? element : map.strides[axis - 1]);
  }
  const bool is_cut = piece.is_inside && (map.extent(0) - place[0]) * element < kBulkStep;
  if (is_cut || column % kBulkStep != 0) piece.bytes = element;
  return piece;
}

}  // namespace heddle::sim::ptx
