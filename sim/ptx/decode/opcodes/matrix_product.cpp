// wmma.mma, mma and wgmma.mma_async, dense and sparse. See matrix_plan.hpp.
#include "sim/ptx/decode/opcodes/matrix.hpp"

namespace heddle::sim::ptx {
namespace {

// A row of A is at most so long, if it is dense.
constexpr uint32_t kRowBits = 256;

struct Elements {
  MatrixElement d;
  MatrixElement a;
  MatrixElement b;
  MatrixElement c;
};

bool is_byte_float(MatrixElement element) {
  return element.family == Family::kE4M3 || element.family == Family::kE5M2;
}

bool can_accumulate(MatrixElement sum, MatrixElement factor) {
  if (factor.type().is_integer())
    return sum == MatrixElement{Family::kSigned, 32} && factor.bits <= 8;
  if (factor.family == Family::kFloat && factor.bits > 16)
    return factor.bits == 64 && sum == factor;
  if (sum == kHalfElement) return factor == kHalfElement || is_byte_float(factor);
  return sum == MatrixElement{Family::kFloat, 32};
}

// Takes the modifiers that only some types have.
Operation take_arithmetic(Decoder& decoder, const Elements& elements) {
  const auto& [d, a, b, c] = elements;
  Decoder::require(a.bits == b.bits && (a == b || a.bits <= 8));
  Decoder::require(can_accumulate(d, a) && can_accumulate(d, b) && can_accumulate(c, a));
  Operation operation{Op::kMultiplyMatrices, d.type()};
  if (a.bits == 1) {
    operation.combine = decoder.need_one({".and", ".xor"}) == 0 ? Combine::kAnd : Combine::kXor;
    Decoder::require(decoder.take(".popc"));
  } else if (a.bits == 64) {
    operation.rounding = Rounding{decoder.take_one({".rn", ".rz", ".rm", ".rp"}).value_or(0)};
  } else if (a.type().is_integer()) {
    operation.saturate = decoder.take(".satfinite");
  }
  return operation;
}

// A factor's elements and depth, with 32 single bits as one element.
std::pair<MatrixElement, uint32_t> in_units(MatrixElement element, uint32_t depth) {
  return element.bits == 1 ? std::pair(kWordElement, depth / 32) : std::pair(element, depth);
}

Fragment register_factor(MatrixElement element, uint32_t rows, uint32_t depth) {
  const auto [unit, count] = in_units(element, depth);
  return factor_fragment(unit, rows, count, 2);
}

int64_t constant_operand(Decoder& decoder, size_t index) {
  Decoder::require(decoder.term(index).form == Term::Form::kInteger);
  return static_cast<int64_t>(decoder.term(index).value);
}

// The metadata is the statement's operand `index`, and its selector the next.
Operand take_metadata(Decoder& decoder, size_t index, ProductPlan& plan) {
  const MatrixElement element = plan.a.element;
  const uint32_t chunks = plan.a.columns * element.bits / (element.bits >= 16 ? 32 : 16);
  const auto selector = static_cast<uint64_t>(constant_operand(decoder, index + 1));
  Decoder::require(element.bits >= 4 && element.bits <= 32 && element != kWordElement);
  Decoder::require(chunks >= 4 && selector < 16 / chunks);
  plan.metadata = metadata_fragment(element, chunks, selector);
  return decoder.input(index, kU32);
}

void append(Operands& all, const Operands& more) {
  all.insert(all.end(), more.begin(), more.end());
}

// For `d, a, b, c`, all in registers.
void emit_product(Decoder& decoder, const Operation& operation, ProductPlan plan, bool is_sparse) {
  Decoder::require(decoder.term_count() == (is_sparse ? 6 : 4));
  emit_meeting(decoder);
  Operands inputs = fragment_inputs(decoder, 1, plan.a);
  append(inputs, fragment_inputs(decoder, 2, plan.b));
  append(inputs, fragment_inputs(decoder, 3, plan.c));
  if (is_sparse) inputs.push_back(take_metadata(decoder, 4, plan));
  inputs.push_back(decoder.constant(1, kPred));
  const Operands outputs = fragment_outputs(decoder, 0, plan.d);
  emit_planned(decoder, operation, outputs, inputs, {std::move(plan)});
}

// `depth` is that of the elements that are stored.
bool has_mma_shape(MatrixShape shape, uint32_t depth, MatrixElement element) {
  if (shape.n != 8) return false;
  if (element.bits == 64) {
    return shape.m == 8 ? depth == 4 : shape.m == 16 && (depth == 4 || depth == 8 || depth == 16);
  }
  const uint32_t bits = depth * element.bits;
  if (shape.m == 8) return bits == kRowBits / 2 && element.type().is_integer();
  return shape.m == 16 && (bits == kRowBits || bits == kRowBits / 2);
}

// Loads an operand of wgmma through the descriptor that is the statement's operand `index`.
Operands load_tile(Decoder& decoder, size_t index, const Fragment& fragment, TilePlan plan) {
  const Type type = {Family::kBits, static_cast<uint8_t>(plan.is_transposed ? 2 : 4)};
  plan.cores_down = fragment.rows / 8;
  plan.cores_across = fragment.columns * fragment.element.bits / 128;
  Operands values = temporaries(decoder, fragment.registers(), type);
  const Operands addresses = temporaries(decoder, values.size() * type.bytes / 16, kU32);
  emit_planned(decoder, {Op::kLocateTile, kU32}, addresses, {decoder.input(index, kU64)}, {plan});
  emit_accesses(decoder, addresses, {.space = Space::kShared, .reads = true, .is_operand = true},
                type, values);
  return values;
}

// Whether the statement's operand `index`, which must be one of two constants, is the second.
bool is_chosen(Decoder& decoder, size_t index, int64_t usual, int64_t other) {
  const int64_t value = constant_operand(decoder, index);
  Decoder::require(value == usual || value == other);
  return value == other;
}

}  // namespace

// A fragment is the same whichever way its matrix lay in memory.
void decode_fragment_product(Decoder& decoder) {
  take_layout(decoder);
  take_layout(decoder);
  const MatrixShape shape = take_shape(decoder);
  Elements elements{need_element(decoder), kHalfElement, kHalfElement, need_element(decoder)};
  if (const std::optional<MatrixElement> b = take_element(decoder)) {
    elements = {elements.d, elements.c, *b, need_element(decoder)};
  }
  const Operation operation = take_arithmetic(decoder, elements);
  ProductPlan plan{wmma_fragment(MatrixRole::kA, shape, elements.a),
                   wmma_fragment(MatrixRole::kB, shape, elements.b),
                   wmma_fragment(MatrixRole::kSum, shape, elements.c),
                   wmma_fragment(MatrixRole::kSum, shape, elements.d)};
  if (elements.a.bits == 64) plan.summation = Summation::kOneByOne;
  if (elements.a.family == Family::kTensorFloat) plan.summation = Summation::kFusedHalves;
  emit_product(decoder, operation, std::move(plan), false);
}

void decode_warp_product(Decoder& decoder) {
  const std::optional<uint8_t> sparsity = decoder.take_one({".sp", ".sp::ordered_metadata"});
  const MatrixShape shape = take_shape(decoder);
  const bool is_a_row_major = take_layout(decoder);
  const bool is_b_row_major = take_layout(decoder);
  const Elements elements{need_element(decoder), need_element(decoder), need_element(decoder),
                          need_element(decoder)};
  const Operation operation = take_arithmetic(decoder, elements);
  ProductPlan plan;
  if (shape == MatrixShape{8, 8, 4} && elements.a == kHalfElement && !sparsity) {
    plan = {quadruple_a_fragment(is_a_row_major), quadruple_b_fragment(is_b_row_major),
            quadruple_sum_fragment(elements.c), quadruple_sum_fragment(elements.d)};
    plan.summation = Summation::kOneByOneThenC;
    plan.is_quadruple = true;
  } else {
    const uint32_t depth = sparsity ? shape.k / 2 : shape.k;
    Decoder::require(is_a_row_major && !is_b_row_major && has_mma_shape(shape, depth, elements.a));
    Decoder::require(!sparsity || (shape.m == 16 && shape.k % 2 == 0));
    plan = {register_factor(elements.a, shape.m, depth),
            register_factor(elements.b, shape.n, shape.k).transposed(),
            sum_fragment(elements.c, shape.m, shape.n), sum_fragment(elements.d, shape.m, shape.n)};
    if (elements.a.bits == 64) plan.summation = Summation::kOneByOne;
    if (is_byte_float(elements.a)) plan.summation = Summation::kFusedPairs;
    plan.has_ordered_metadata = sparsity == 1;
  }
  emit_product(decoder, operation, std::move(plan), sparsity.has_value());
}

// Each warp computes its own 16 rows. The operands are D, A, B, the metadata and its selector if A
// is sparse, whether to add D, for floats the signs of A and B, and for those of 16 bits whether to
// transpose each that is in shared memory.
void decode_warpgroup_product(Decoder& decoder) {
  const bool is_sparse = decoder.take(".sp");
  const MatrixShape shape = take_shape(decoder);
  Elements elements{need_element(decoder), need_element(decoder), need_element(decoder)};
  elements.c = elements.d;
  const Operation operation = take_arithmetic(decoder, elements);
  const uint32_t depth = kRowBits / elements.a.bits;
  Decoder::require(shape.m == 64 && shape.k == (is_sparse ? 2 * depth : depth));
  Decoder::require(shape.n % 8 == 0 && shape.n >= 8 && shape.n <= 256 && elements.a.bits != 64);

  ProductPlan plan{.is_narrow = is_byte_float(elements.a), .is_asynchronous = true};
  plan.loads_a = decoder.term(1).form != Term::Form::kVector;
  const size_t adds_d = is_sparse ? 5 : 3;
  size_t next = adds_d + 1;
  for (int factor = 0; factor < 2 && elements.a.type().is_float(); ++factor) {
    plan.negates ^= is_chosen(decoder, next++, 1, -1);
  }
  const bool may_transpose = elements.a.bits == 16;
  const bool transposes_a = may_transpose && plan.loads_a && is_chosen(decoder, next++, 0, 1);
  const bool transposes_b = may_transpose && is_chosen(decoder, next++, 0, 1);
  Decoder::require(decoder.term_count() == next);

  const auto [a_unit, a_depth] = in_units(elements.a, depth);
  const auto [b_unit, b_depth] = in_units(elements.b, shape.k);
  const Fragment b_rows = core_fragment(b_unit, shape.n, b_depth, transposes_b);
  plan.a = plan.loads_a ? core_fragment(a_unit, 16, a_depth, transposes_a)
                        : register_factor(elements.a, 16, depth);
  plan.b = b_rows.transposed();
  plan.c = plan.d = sum_fragment(elements.d, 16, shape.n);
  emit_meeting(decoder);
  Operands inputs = plan.loads_a ? load_tile(decoder, 1, plan.a,
                                             {.is_transposed = transposes_a, .is_own_rows = true})
                                 : fragment_inputs(decoder, 1, plan.a);
  append(inputs, load_tile(decoder, 2, b_rows, {.is_transposed = transposes_b}));
  append(inputs, fragment_inputs(decoder, 0, plan.c));
  if (is_sparse) inputs.push_back(take_metadata(decoder, 3, plan));
  inputs.push_back(decoder.input(adds_d, kPred));
  const Operands outputs = fragment_outputs(decoder, 0, plan.d);
  emit_planned(decoder, operation, outputs, inputs, {std::move(plan)});
}

}  // namespace heddle::sim::ptx
