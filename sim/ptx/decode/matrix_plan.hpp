// What the operations of tensor cores need to know beyond their operands.
//
// A statement that touches memory becomes ordinary vector loads or stores, so that every check
// sees it. One operation before them finds each lane's addresses, and one beside them takes the
// elements to where they belong.
#pragma once

#include <variant>

#include "sim/ptx/decode/code.hpp"
#include "sim/ptx/decode/fragments.hpp"

namespace heddle::sim::ptx {

// Op::kLocateRows, for wmma.load and wmma.store. Outputs: the address for each access. Inputs: the
// matrix's address, to which `offset` is added, and its stride in elements.
struct RowsPlan {
  int64_t offset = 0;
  Space space = Space::kGeneric;
  uint32_t element_bits = 0;
  uint32_t row_bytes = 0;    // Or those of a column, if that is what lies together.
  uint32_t piece_bytes = 0;  // Of one lane's access.
};

// Op::kLocateTile, for an operand of wgmma in shared memory. Outputs: the address for each load, as
// core_fragment has them. Input: the descriptor.
struct TilePlan {
  uint32_t cores_down = 0;
  uint32_t cores_across = 0;
  bool is_transposed = false;
  bool is_own_rows = false;  // Each warp of the warpgroup reads other rows, as it does of A.
};

// Op::kRearrange. Its outputs and its inputs hold the same matrix.
struct RearrangementPlan {
  Fragment to;
  Fragment from;
  bool may_be_padded = false;  // For wmma.store, which cannot leave out rows or columns.
};

// In which order the terms of a floating-point product are added. See run/matrix_arithmetic.hpp.
enum class Summation : uint8_t {
  kFused,         // C and all the products at once.
  kFusedHalves,   // C and the first half of the products, and then that and the rest.
  kFusedPairs,    // Every other pair of products, then that and the rest, and then C.
  kOneByOne,      // A fused multiply-add for each, starting from C.
  kOneByOneThenC  // Starting from zero.
};

// Op::kMultiplyMatrices, whose Operation has the rounding, `saturate`, and for single bits the
// `combine`. Outputs: D. Inputs: A, B, C, the metadata if A is sparse, and whether to add C.
struct ProductPlan {
  bool is_sparse() const { return !metadata.elements.empty(); }

  Fragment a;  // Of a sparse A, only the elements that are stored. 32 single bits are an element.
  Fragment b;
  Fragment c;
  Fragment d;
  Fragment metadata;
  Summation summation = Summation::kFused;
  bool is_narrow = false;  // It adds with the 14 digits that wgmma has for 8-bit floats.
  bool negates = false;
  bool is_quadruple = false;  // See quadruple_a_fragment.
  bool has_ordered_metadata = false;
  bool is_asynchronous = false;
  bool loads_a = false;  // A wgmma's A comes from shared memory, and is in temporary registers.
};

struct MatrixPlan {
  std::variant<RowsPlan, TilePlan, RearrangementPlan, ProductPlan> plan;
};

template <class Plan>
const Plan& plan_of(const Code& code, const Instruction& instruction) {
  return std::get<Plan>(code.matrix_plans[instruction.immediate]->plan);
}

}  // namespace heddle::sim::ptx
