#include "sim/ptx/decode/fragments.hpp"

#include <algorithm>

namespace heddle::sim::ptx {
namespace {

struct Position {
  uint32_t row = 0;
  uint32_t column = 0;
};

uint32_t packed_count(MatrixElement element) {
  return std::max(32 / element.bits, 1U);
}

// locate(lane, value) gives the position of each of a lane's `values`, which may be outside.
template <class Locate>
Fragment laid_out(Fragment fragment, uint32_t values, Locate locate) {
  fragment.elements.reserve(size_t{values} * kLanes);
  for (uint32_t first = 0; first < values; first += fragment.per_register) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      for (uint32_t value = first; value < first + fragment.per_register; ++value) {
        const Position at = locate(lane, value);
        fragment.elements.push_back(
            std::min(at.row * fragment.columns + at.column, fragment.size()));
      }
    }
  }
  return fragment;
}

// The four products are made by lanes 0 to 3 and 16 to 19, and so on. Returns a row among all 32.
uint32_t quadruple_row(uint32_t lane, uint32_t within) {
  return lane / 4 % 4 * 8 + lane / 16 * 4 + within;
}

}  // namespace

Fragment Fragment::transposed() const {
  Fragment result{element, columns, rows, per_register, elements};
  for (uint16_t& index : result.elements) {
    if (index != size()) index = index % columns * rows + index / columns;
  }
  return result;
}

Fragment tiled_fragment(MatrixElement element, uint32_t rows, uint32_t columns, uint32_t run,
                        uint32_t stacked) {
  stacked = std::min(stacked, rows / 8);
  const uint32_t across = columns / (4 * run);
  return laid_out({element, rows, columns, packed_count(element)}, rows * columns / kLanes,
                  [&](uint32_t lane, uint32_t value) {
                    const uint32_t tile = value / run;
                    const uint32_t down = tile % stacked + tile / stacked / across * stacked;
                    return Position{down * 8 + lane / 4,
                                    (tile / stacked % across * 4 + lane % 4) * run + value % run};
                  });
}

Fragment factor_fragment(MatrixElement element, uint32_t rows, uint32_t depth, uint32_t stacked) {
  return tiled_fragment(element, rows, depth, packed_count(element), stacked);
}

Fragment sum_fragment(MatrixElement element, uint32_t rows, uint32_t columns) {
  return tiled_fragment(element, rows, columns, 2, 2);
}

Fragment quadruple_a_fragment(bool is_row_major) {
  return laid_out({{Family::kFloat, 16}, 32, 4, 2}, 4, [&](uint32_t lane, uint32_t value) {
    return is_row_major ? Position{quadruple_row(lane, lane % 4), value}
                        : Position{quadruple_row(lane, value), lane % 4};
  });
}

Fragment quadruple_b_fragment(bool is_row_major) {
  return laid_out({{Family::kFloat, 16}, 16, 8, 2}, 4, [&](uint32_t lane, uint32_t value) {
    const Position at = is_row_major ? Position{lane % 4, value} : Position{value, lane % 4};
    return Position{lane / 4 % 4 * 4 + at.row, lane / 16 * 4 + at.column};
  });
}

Fragment quadruple_sum_fragment(MatrixElement element) {
  return laid_out({element, 32, 8, packed_count(element)}, 8, [&](uint32_t lane, uint32_t value) {
    if (element.bits == 16) return Position{quadruple_row(lane, lane % 4), value};
    return Position{quadruple_row(lane, (lane & 1) + (value & 2)), (value & 5) + (lane & 2)};
  });
}

Fragment metadata_fragment(MatrixElement of_a, uint32_t chunks, uint32_t selector) {
  const uint32_t givers = chunks / 4;  // Among each four lanes.
  return laid_out({{Family::kBits, 4}, 16, chunks, 8}, 8, [&](uint32_t lane, uint32_t value) {
    const uint32_t giver = lane % givers;
    if (lane % 4 / givers != selector) return Position{16, 0};
    if (of_a.bits >= 16) return Position{lane / 4 + value / 4 * 8, giver * 4 + value % 4};
    return Position{lane / 4 + giver % 2 * 8, giver / 2 * 8 + value};
  });
}

Fragment loaded_fragment(MatrixElement element, uint32_t rows, uint32_t columns, uint32_t piece) {
  const uint32_t values = std::max(rows * columns / kLanes, piece);
  return laid_out({element, rows, columns}, values, [&](uint32_t lane, uint32_t value) {
    return Position{0, (value / piece * kLanes + lane) * piece + value % piece};
  });
}

Fragment core_fragment(MatrixElement element, uint32_t rows, uint32_t depth, bool is_transposed) {
  const uint32_t piece = 128 / element.bits;
  const uint32_t across = depth / piece;
  const uint32_t loads = (rows * across + kLanes - 1) / kLanes;
  return laid_out({element, rows, depth, is_transposed ? 1 : packed_count(element)}, loads * piece,
                  [&](uint32_t lane, uint32_t value) {
                    const uint32_t core = (value / piece * kLanes + lane) / 8;
                    const Position at = is_transposed ? Position{value % piece, lane % 8}
                                                      : Position{lane % 8, value % piece};
                    return Position{core / across * 8 + at.row, core % across * piece + at.column};
                  });
}

}  // namespace heddle::sim::ptx
