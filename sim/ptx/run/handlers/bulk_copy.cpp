#include "sim/ptx/run/handlers/bulk_copy.hpp"

#include <fmt/core.h>

#include <cstring>

#include "sim/ptx/decode/tensor_piece.hpp"
#include "sim/ptx/run/cluster.hpp"
#include "sim/ptx/run/memory_access.hpp"
#include "sim/ptx/run/tensor_box.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kTileAlignment = 128;
constexpr uint32_t kNanFill = 0x7ff7'7ff7;

void stop_copy(Warp& warp, const Instruction& instruction, uint32_t lane, Cause cause,
               std::string message, int cuda_error) {
  warp.grid.raise(
      warp, instruction,
      {cause, std::move(message), {{warp.origin(instruction, lane), "starts it"}}, cuda_error});
}

// A GPU rounds a wrong size down.
void check_copy_size(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const uint32_t lane : each(lanes)) {
    const uint64_t bytes = warp.get(instruction.input(0), lane);
    warp.set(instruction.output(0), lane, bytes - bytes % kBulkStep);
    if (bytes % kBulkStep == 0) continue;
    stop_copy(
        warp, instruction, lane, Cause::kKernelMisaligned,
        fmt::format("The size of a bulk copy must be a multiple of 16 bytes, and not {}.", bytes),
        0);
  }
}

TensorCopy copy_of(const Warp& warp, const Instruction& instruction, uint32_t lane) {
  const auto input = [&](size_t index) { return warp.get(instruction.input(index), lane); };
  std::array<uint64_t, kTensorMapWords> words{};
  for (size_t word = 0; word < words.size(); ++word) words[word] = input(tensor_piece::kMap + word);
  TensorCopy copy{std::bit_cast<TensorMap>(words), static_cast<uint32_t>(instruction.immediate),
                  instruction.inputs().size() > tensor_piece::kPixelOffsets,
                  instruction.operation.copies == CopyKind::kBulkToShared,
                  static_cast<uint32_t>(input(tensor_piece::kTile))};
  for (size_t axis = 0; axis < copy.axes; ++axis) {
    copy.start[axis] = static_cast<int32_t>(input(tensor_piece::kStart + axis));
  }
  for (size_t axis = 0; copy.is_im2col && axis < copy.pixel_offsets.size(); ++axis) {
    copy.pixel_offsets[axis] = input(tensor_piece::kPixelOffsets + axis);
  }
  return copy;
}

bool can_reduce(Combine combine, TensorElement element) {
  const Type type = type_of(element);
  if (combine == Combine::kExchange) return true;
  if (type.is_float())
    return combine == Combine::kAdd || (combine <= Combine::kMax && type.bytes == 2);
  if (combine >= Combine::kIncrement) return type == kU32;
  return type.bytes >= 4 && (type != kS64 || combine == Combine::kMin || combine == Combine::kMax);
}

std::string describe_misaligned_tile(const Grid& grid, uint32_t tile) {
  const uint32_t dynamic = grid.code.dynamic_shared_offset;
  return fmt::format(
      "A tensor copy needs a tile that is aligned to 128 bytes. This one is {} bytes past such a "
      "multiple, at {}.{}",
      tile % kTileAlignment, describe_place(grid, Space::kShared, tile),
      tile >= dynamic && dynamic % kTileAlignment != 0
          ? " Dynamic shared memory follows the static variables, so declare it __align__(128)."
          : "");
}

// Returns whether the copy can go on.
bool check_copy(Warp& warp, const Instruction& instruction, uint32_t lane, const TensorCopy& copy) {
  const TensorMap& map = copy.map;
  if (map.element > TensorElement::kFlushedTF32 || map.interleave != 0 ||
      map.swizzle > kLargestSwizzle) {
    stop_copy(warp, instruction, lane, Cause::kUnmodelledInstruction,
              "A tensor copy whose map has a packed type, an interleaved layout or a swizzle of "
              "more than 16 bytes at a time is not modelled.",
              0);
  } else if (const std::string_view flaw = flaw_of(copy); !flaw.empty()) {
    stop_copy(warp, instruction, lane, Cause::kInvalidBulkCopy,
              fmt::format("A tensor copy {}.", flaw), kIllegalInstruction);
  } else if (!can_reduce(instruction.operation.combine, map.element)) {
    stop_copy(warp, instruction, lane, Cause::kInvalidBulkCopy,
              "A tensor copy has a reduction that the type of its map's elements lacks.",
              kIllegalInstruction);
  } else if (copy.tile % kTileAlignment != 0) {
    stop_copy(warp, instruction, lane, Cause::kKernelMisaligned,
              describe_misaligned_tile(warp.grid, offset_in_block(copy.tile)), kMisalignedAddress);
  }
  return warp.grid.error == 0;
}

// A GPU clips a store only to 16 bytes, and so writes past the end of a ragged row. That is left
// out where it would leave the allocation, whose padding takes it.
void widen_ragged_store(Warp& warp, const Instruction& instruction, uint32_t lane,
                        TensorPiece& piece) {
  if (!piece.is_inside || piece.bytes == kBulkStep || piece.global % kBulkStep != 0) return;
  const Window* window = warp.grid.global.find(
      warp, instruction, lane, Range::sized(piece.global, piece.bytes), Access::kWrite);
  if (window != nullptr && window->range.contains(Range::sized(piece.global, kBulkStep))) {
    piece.bytes = kBulkStep;
  }
}

void find_piece(Warp& warp, const Instruction& instruction, Mask lanes) {
  using namespace tensor_piece;
  for (const uint32_t lane : each(lanes)) {
    const TensorCopy copy = copy_of(warp, instruction, lane);
    const auto done = static_cast<uint32_t>(warp.get(instruction.input(kDoneBefore), lane));
    if (done == 0 && !check_copy(warp, instruction, lane, copy)) return;
    TensorPiece piece = piece_of(copy, done);
    if (!copy.is_load) widen_ragged_store(warp, instruction, lane, piece);
    const auto give = [&](size_t index, uint64_t value) {
      warp.set(instruction.output(index), lane, value);
    };
    give(kGlobalAddress, piece.global);
    give(kSharedAddress, piece.shared);
    give(kDoneAfter, done + piece.bytes);
    give(kHasMore, done + piece.bytes < bytes_of_box(copy.map));
    give(kElement, static_cast<uint64_t>(copy.map.element));
    give(kRounds, piece.is_inside && copy.map.element >= TensorElement::kTF32);
    for (size_t word = 0; word < kValueWords; ++word) {
      give(kValues + word, copy.map.fills_nan != 0 ? kNanFill : 0);
    }
    for (size_t size = 0; size < kSizes.size(); ++size) {
      give(kLoads + size, piece.bytes == kSizes[size] && piece.is_inside);
      give(kStores + size, piece.bytes == kSizes[size] && (piece.is_inside || copy.is_load));
    }
  }
}

// To the nearest TF32, and to the even one of two.
uint32_t round_loaded_word(uint32_t bits) {
  constexpr uint32_t kExponent = 0x7f80'0000;
  constexpr uint32_t kSign = 0x8000'0000;
  constexpr int kDroppedBits = 13;
  constexpr uint32_t kDropped = (1 << kDroppedBits) - 1;
  if ((bits & ~kSign) > kExponent) return ~kSign & ~kDropped;
  return (bits + kDropped / 2 + (bits >> kDroppedBits & 1)) & ~kDropped;
}

void reduce_bytes(Warp& warp, const CheckedLanes& memory, std::byte* region) {
  const Instruction& instruction = *memory.access.instruction;
  for (const uint32_t lane : each(memory.lanes)) {
    const TensorElement element{static_cast<uint8_t>(warp.get(instruction.inputs().back(), lane))};
    const Type type = type_of(element);
    const bool flush =
        element == TensorElement::kFlushedF32 || element == TensorElement::kFlushedTF32;
    for (uint32_t skip = 0; skip < memory.access.bytes; skip += type.bytes) {
      std::byte* data = region + memory.index(lane) + skip;
      uint64_t old = 0;
      uint64_t operand = 0;
      std::memcpy(&old, data, type.bytes);
      for (uint32_t index = 0; index < type.bytes; ++index) {
        operand |= static_cast<uint64_t>(stored_byte(warp, instruction, lane, skip + index))
                   << index * 8;
      }
      const uint64_t value = reduced(instruction.operation.combine, type, old, operand, flush);
      std::memcpy(data, &value, type.bytes);
    }
  }
}

}  // namespace

Handler bulk_copy_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kCheckCopySize:
      return check_copy_size;
    case Op::kTensorPiece:
      return find_piece;
    case Op::kRoundLoadedWord:
      return lanewise<round_loaded_word>();
    case Op::kReduceBytes:
      return access_memory<reduce_bytes>;
    case Op::kTensorMapFence:
      return fence_tensor_maps;
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
