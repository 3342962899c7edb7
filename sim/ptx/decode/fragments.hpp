// Which lane and register holds each element of a matrix, as on a GPU of compute capability 9.0.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ptx/decode/lanes.hpp"

namespace heddle::sim::ptx {

struct MatrixElement {
  Type type() const { return {family, static_cast<uint8_t>(bits / 8)}; }
  bool operator==(const MatrixElement&) const = default;

  Family family = Family::kBits;
  uint32_t bits = 32;
};

// A matrix that is spread over some registers of a warp.
struct Fragment {
  uint32_t size() const { return rows * columns; }
  uint32_t registers() const { return elements.size() / kLanes / per_register; }
  // The same registers, as the transpose of their matrix.
  Fragment transposed() const;

  MatrixElement element;
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t per_register = 1;
  // By register, then lane, then place in the register: the element's index, counted row by row.
  // It is size() for a place that holds none. If several hold one element, the first counts.
  std::vector<uint16_t> elements;
};

// The layout of nearly every operand of a tensor core, in tiles of 8 rows. Four lanes share each
// row of a tile, and hold `run` neighbouring elements each. A lane's tiles go down in groups of
// `stacked`, then across, and then further down.
Fragment tiled_fragment(MatrixElement element, uint32_t rows, uint32_t columns, uint32_t run,
                        uint32_t stacked);
// That layout for A, or for the transpose of B, and for C and D.
Fragment factor_fragment(MatrixElement element, uint32_t rows, uint32_t depth, uint32_t stacked);
Fragment sum_fragment(MatrixElement element, uint32_t rows, uint32_t columns);

// The half-precision mma.m8n8k4 is four products, whose matrices are one below the other here.
Fragment quadruple_a_fragment(bool is_row_major);
Fragment quadruple_b_fragment(bool is_row_major);
Fragment quadruple_sum_fragment(MatrixElement element);

// The metadata of a sparse A, which has 16 rows of `chunks` elements of 4 bits.
Fragment metadata_fragment(MatrixElement of_a, uint32_t chunks, uint32_t selector);

// What vector loads give if successive lanes load successive pieces of a matrix, of `piece`
// elements each. Every element has a register of its own.
Fragment loaded_fragment(MatrixElement element, uint32_t rows, uint32_t columns, uint32_t piece);
// The same for an operand of wgmma, with `depth` columns. A piece is 16 bytes, and eight of them
// make a core matrix. They lie along its rows, or along its columns if it `is_transposed`. Rows are
// loaded a word at a time.
Fragment core_fragment(MatrixElement element, uint32_t rows, uint32_t depth, bool is_transposed);

}  // namespace heddle::sim::ptx
