// The operands of Op::kTensorPiece, which finds the next piece of a tensor copy. Ordinary accesses
// then move the piece, each under one of its predicates.
#pragma once

#include <array>
#include <cstdint>

#include "sim/ptx/tensor_map.hpp"

namespace heddle::sim::ptx::tensor_piece {

// The sizes that a piece can have.
inline constexpr std::array<uint8_t, 5> kSizes = {kBulkStep, 8, 4, 2, 1};
inline constexpr size_t kValueWords = kBulkStep / 4;

enum Output : size_t {
  kGlobalAddress,
  kSharedAddress,
  kDoneAfter,  // How many bytes of the box, with this piece.
  kHasMore,
  kElement,                        // The map's TensorElement.
  kRounds,                         // Whether what is loaded goes through Op::kRoundLoadedWord.
  kValues,                         // What stands for a piece outside the tensor.
  kLoads = kValues + kValueWords,  // One predicate for each size, like the next.
  kStores = kLoads + kSizes.size(),
  kOutputs = kStores + kSizes.size(),
};

// `immediate` is the number of dimensions. In im2col mode there are three more inputs, which are
// the offsets of the pixels.
enum Input : size_t {
  kDoneBefore,
  kTile,
  kMap,
  kStart = kMap + kTensorMapWords,
  kPixelOffsets = kStart + kMostTensorAxes,
};

}  // namespace heddle::sim::ptx::tensor_piece
