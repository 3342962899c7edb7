// Follows undefined values (uninitialized.hpp) through tensor cores, element by element. An unused
// row of A spoils only its row of D, and an unused column of B only its column.
#pragma once

#include <span>

#include "sim/ptx/checks/uninitialized.hpp"
#include "sim/ptx/run/matrix_arithmetic.hpp"

namespace heddle::sim::ptx {

// The inputs of an Op::kMultiplyMatrices.
struct ProductRegisters {
  std::span<const Operand> a;
  std::span<const Operand> b;
  std::span<const Operand> c;  // None if it is not added.
  std::span<const Operand> metadata;
};

// The handler of Op::kLeaveUndefined.
void leave_undefined(Warp& warp, const Instruction& instruction, Mask lanes);

// Both are needed only while some register of the warp is undefined.
void follow_rearrangement(Warp& warp, const Instruction& instruction, const RearrangementPlan& plan,
                          Mask lanes);
void follow_product(Warp& warp, const Instruction& instruction, const ProductRegisters& registers,
                    const ProductOperands& operands, Mask lanes);

}  // namespace heddle::sim::ptx
