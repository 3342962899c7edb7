// The geometry of a tensor copy: where each piece of its box is, in global and in shared memory.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "sim/ptx/tensor_map.hpp"

namespace heddle::sim::ptx {

struct TensorCopy {
  TensorMap map;
  uint32_t axes = 0;  // As the instruction has it.
  bool is_im2col = false;
  bool is_load = false;
  uint32_t tile = 0;  // Its address in shared memory.
  std::array<int32_t, kMostTensorAxes> start{};
  std::array<uint16_t, kMostTensorAxes - 2> pixel_offsets{};
};

// Either kBulkStep bytes or one element. It is all inside the tensor or all outside.
struct TensorPiece {
  Address global = 0;
  uint32_t shared = 0;
  uint32_t bytes = 0;
  bool is_inside = false;
};

// Why a GPU would stop at the copy, completing "A tensor copy". Empty if it would not.
std::string_view flaw_of(const TensorCopy& copy);

// For a copy without a flaw: the piece that follows the first `done` bytes of its box.
TensorPiece piece_of(const TensorCopy& copy, uint32_t done);

}  // namespace heddle::sim::ptx
