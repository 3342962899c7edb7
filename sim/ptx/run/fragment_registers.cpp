#include "sim/ptx/run/fragment_registers.hpp"

namespace heddle::sim::ptx {

Matrix read_fragment(const Warp& warp, std::span<const Operand> registers,
                     const Fragment& fragment) {
  Matrix matrix(fragment.size() + 1);
  const uint32_t bits = fragment.element.bits;
  const uint64_t ones = ~uint64_t{0} >> (64 - bits);
  for (size_t reg = registers.size(); reg-- > 0;) {
    const auto read = [&, elements = matrix.data()](const auto* cells) {
      for_each_element(fragment, reg, [=](uint32_t lane, uint32_t place, uint32_t index) {
        elements[index] = cells[lane] >> place * bits & ones;
      });
    };
    bits == 64 ? read(warp.row<uint64_t>(registers[reg]))
               : read(warp.row<uint32_t>(registers[reg]));
  }
  matrix.back() = 0;
  return matrix;
}

void write_fragment(Warp& warp, std::span<const Operand> registers, const Fragment& fragment,
                    const Matrix& matrix, Mask lanes) {
  const uint32_t bits = fragment.element.bits;
  for (size_t reg = 0; reg < registers.size(); ++reg) {
    std::array<uint64_t, kLanes> cells;
    for_each_element(fragment, reg,
                     [&, elements = matrix.data()](uint32_t lane, uint32_t place, uint32_t index) {
                       cells[lane] = (place == 0 ? 0 : cells[lane]) | elements[index]
                                                                          << place * bits;
                     });
    if (lanes == kAllLanes && bits != 64) {
      std::ranges::copy(cells, warp.row<uint32_t>(registers[reg]));
    } else {
      for (const uint32_t lane : each(lanes)) warp.set(registers[reg], lane, cells[lane]);
    }
  }
}

}  // namespace heddle::sim::ptx
