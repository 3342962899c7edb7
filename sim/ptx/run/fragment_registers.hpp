// Takes a matrix out of the registers of a fragment, and puts one there.
#pragma once

#include <span>

#include "sim/ptx/run/machine.hpp"
#include "sim/ptx/run/matrix_arithmetic.hpp"

namespace heddle::sim::ptx {

// Calls visit(lane, place in the register, index in the matrix) for one register of the fragment.
template <class Visit>
void for_each_element(const Fragment& fragment, size_t reg, Visit visit) {
  const uint16_t* index = &fragment.elements[reg * kLanes * fragment.per_register];
  const auto visit_all = [&](uint32_t count) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      for (uint32_t place = 0; place < count; ++place) visit(lane, place, *index++);
    }
  };
  // The common counts get loops of their own.
  if (fragment.per_register == 1) return visit_all(1);
  fragment.per_register == 2 ? visit_all(2) : visit_all(fragment.per_register);
}

// The matrix has one more element at its end, which means nothing.
Matrix read_fragment(const Warp& warp, std::span<const Operand> registers,
                     const Fragment& fragment);
void write_fragment(Warp& warp, std::span<const Operand> registers, const Fragment& fragment,
                    const Matrix& matrix, Mask lanes);

}  // namespace heddle::sim::ptx
