// Finds a tensor-core instruction that breaks the rules for its lanes or its operands.
#pragma once

#include <string_view>

#include "sim/ptx/run/matrix_arithmetic.hpp"

namespace heddle::sim::ptx {

// `barrier-divergence` unless these are all 32 lanes.
void check_whole_warp(Warp& warp, const Instruction& instruction, Mask lanes);

// The value of an operand that all lanes must agree on. `what` names it, as "stride" does.
uint64_t agreed_value(Warp& warp, const Instruction& instruction, const Operand& operand,
                      Mask lanes, std::string_view what);

// For a matrix of wmma: `out-of-bounds` if it is in local memory, and `misaligned` unless each of
// its rows begins at a multiple of 16 bytes.
void check_rows(Warp& warp, const Instruction& instruction, Mask lanes, Address address,
                int64_t stride);

// `api-misuse` for metadata that PTX gives no meaning, unless its part of A is all zeros.
void check_metadata(Warp& warp, const Instruction& instruction, Mask lanes, const Matrix& metadata,
                    const Matrix& a);

}  // namespace heddle::sim::ptx
