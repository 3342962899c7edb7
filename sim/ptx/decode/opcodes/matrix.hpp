// What the files of tensor-core instructions share.
#pragma once

#include <optional>

#include "sim/ptx/decode/matrix_plan.hpp"
#include "sim/ptx/decode/opcodes/common.hpp"

namespace heddle::sim::ptx {

using Operands = std::vector<Operand>;

// A is m by k, and B is k by n.
struct MatrixShape {
  bool operator==(const MatrixShape&) const = default;

  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
};

inline constexpr MatrixElement kHalfElement = {Family::kFloat, 16};
inline constexpr MatrixElement kWordElement = {Family::kBits, 32};

// From matrix.cpp.
MatrixShape take_shape(Decoder& decoder);
std::optional<MatrixElement> take_element(Decoder& decoder);
MatrixElement need_element(Decoder& decoder);
// Takes .row or .col, whichever comes first. Returns whether it was .row.
bool take_layout(Decoder& decoder);
// Takes .sync and .aligned, and makes the warp's lanes meet.
void emit_meeting(Decoder& decoder, Op op = Op::kConverge);
void emit_planned(Decoder& decoder, const Operation& operation, const Operands& outputs,
                  const Operands& inputs, MatrixPlan plan);
Operands temporaries(Decoder& decoder, size_t count, Type type);
// The registers of the statement's operand `index`.
Operands fragment_inputs(Decoder& decoder, size_t index, const Fragment& fragment);
Operands fragment_outputs(Decoder& decoder, size_t index, const Fragment& fragment);
// An access at each of `addresses`, for an equal share of `values`.
void emit_accesses(Decoder& decoder, const Operands& addresses, MemoryUse use, Type type,
                   const Operands& values);

// From matrix_transfer.cpp.
enum class MatrixRole : uint8_t { kA, kB, kSum };
// A matrix of wmma, which refuses a shape that the element does not have.
Fragment wmma_fragment(MatrixRole role, MatrixShape shape, MatrixElement element);
void decode_fragment_transfer(Decoder& decoder, bool stores);
void decode_load_matrix(Decoder& decoder);
void decode_store_matrix(Decoder& decoder);
void decode_move_matrix(Decoder& decoder);

// From matrix_product.cpp.
void decode_fragment_product(Decoder& decoder);
void decode_warp_product(Decoder& decoder);
void decode_warpgroup_product(Decoder& decoder);

}  // namespace heddle::sim::ptx
