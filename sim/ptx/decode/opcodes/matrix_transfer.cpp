// wmma.load, wmma.store, ldmatrix, stmatrix and movmatrix. See matrix_plan.hpp.
#include "sim/ptx/decode/opcodes/matrix.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kWidestPiece = 16;

bool has_wmma_shape(MatrixRole role, MatrixShape shape, MatrixElement element) {
  const bool is_sum = role == MatrixRole::kSum;
  const bool is_float_sum = is_sum && element.family == Family::kFloat && element.bits <= 32;
  const bool is_integer_sum = is_sum && element.family == Family::kSigned && element.bits == 32;
  if (shape == MatrixShape{8, 8, 4}) return element.bits == 64;
  if (shape == MatrixShape{8, 8, 32} || shape == MatrixShape{8, 8, 128}) {
    return is_sum ? is_integer_sum : element.bits * shape.k == 128;
  }
  if (shape == MatrixShape{16, 16, 8}) {
    return is_sum ? is_float_sum && element.bits == 32 : element.family == Family::kTensorFloat;
  }
  if (shape.k != 16 || shape.m * shape.n != 256 || std::min(shape.m, shape.n) < 8) return false;
  if (is_sum) return is_float_sum || is_integer_sum;
  return element.bits == 16 || (element.bits == 8 && element.type().is_integer());
}

// The same registers, with a word for an element. A's and B's elements lie along k.
Fragment in_words(MatrixRole role, MatrixShape shape, MatrixElement element) {
  const Fragment fragment = factor_fragment(kWordElement, 8, shape.k * element.bits / 32, 1);
  return role == MatrixRole::kB ? fragment.transposed() : fragment;
}

void emit_rearrangement(Decoder& decoder, const Operands& outputs, const Operands& inputs,
                        RearrangementPlan plan) {
  const Type type = plan.to.element.bits == 64 ? kF64 : kU32;
  emit_planned(decoder, {Op::kRearrange, type}, outputs, inputs, {std::move(plan)});
}

// An access through it is reported if the generic address was of any other memory.
Decoder::Pointer in_shared_memory(Decoder& decoder, const Decoder::Pointer& generic) {
  const Operand offset = decoder.temporary(kU64);
  const Operand narrow = decoder.temporary(kU32);
  decoder.emit({Op::kFromGeneric, kU64}, {offset},
               {generic.base, decoder.constant(kSharedWindow, kU64)}, Flow::kExtract);
  decoder.move(narrow, offset, kU32);
  return {narrow, generic.offset, Space::kShared};
}

// What ldmatrix and stmatrix have in common. Lanes 0 to 7 name the rows of the first matrix, and so
// on. The matrices count as one, of 8 rows for each.
struct RowTransfer {
  RowTransfer(Decoder& decoder, size_t address) {
    const uint32_t count = 1 << decoder.need_one({".x1", ".x2", ".x4"});
    const bool transposes = decoder.take(".trans");
    const Space space = decoder.take_space();
    Decoder::require(decoder.take(".m8n8") && decoder.take(".b16"));
    Decoder::require(space == Space::kShared || space == Space::kGeneric);
    const MatrixElement element = transposes ? MatrixElement{Family::kBits, 16} : kWordElement;
    const uint32_t columns = 128 / element.bits;
    type = element.type();
    in_memory = loaded_fragment(element, 8 * count, columns, columns);
    in_registers = factor_fragment(element, 8 * count, columns, 1);
    for (uint16_t& index : in_registers.elements) {
      if (transposes) index = index / 64 * 64 + index % 8 * 8 + index / 8 % 8;
    }
    emit_meeting(decoder);
    pointer = decoder.address(decoder.term(address), space);
    if (pointer.space == Space::kGeneric) pointer = in_shared_memory(decoder, pointer);
    values = temporaries(decoder, columns, type);
    if (count == 4) return;
    gives_row = decoder.temporary(kPred);
    const Operand lane = decoder.translator().preset(Bank::kWarp, {Preset::Source::kLane});
    decoder.emit({Op::kLess, kU32}, {gives_row},
                 {lane, decoder.constant(8 * uint64_t{count}, kU32)});
  }

  void emit(Decoder& decoder, MemoryUse use) const {
    use.elements = values.size();
    emit_access(decoder, pointer, use, type, values).guard = gives_row;
  }

  Type type;
  Fragment in_memory;
  Fragment in_registers;
  Decoder::Pointer pointer;
  Operands values;
  Operand gives_row;  // None if all lanes do.
};

}  // namespace

Fragment wmma_fragment(MatrixRole role, MatrixShape shape, MatrixElement element) {
  Decoder::require(has_wmma_shape(role, shape, element));
  // For m8n32k16 the GPU computes the transposed product.
  const bool is_wide = shape.n > shape.m;
  if (role == MatrixRole::kSum) {
    return is_wide ? sum_fragment(element, shape.n, shape.m).transposed()
                   : sum_fragment(element, shape.m, shape.n);
  }
  if (element.bits == 1) return in_words(role, shape, element);
  const bool is_a = role == MatrixRole::kA;
  Fragment fragment =
      factor_fragment(element, is_a ? shape.m : shape.n, shape.k, is_a || is_wide ? 2 : 1);
  // Halves fill eight registers, as they did on the first tensor cores.
  const std::vector<uint16_t> once = fragment.elements;
  while (element == kHalfElement && fragment.registers() < 8) {
    fragment.elements.insert(fragment.elements.end(), once.begin(), once.end());
  }
  return is_a ? fragment : fragment.transposed();
}

// CUDA's guide says that these wait for the warp and then touch memory, so they order its lanes.
void decode_fragment_transfer(Decoder& decoder, bool stores) {
  Decoder::require(!stores || decoder.take(".d"));
  const MatrixRole role =
      stores ? MatrixRole::kSum : MatrixRole{decoder.need_one({".a", ".b", ".c"})};
  const bool is_row_major = take_layout(decoder);
  const MatrixShape shape = take_shape(decoder);
  const MatrixElement element = need_element(decoder);
  const Space space = decoder.take_space();
  Decoder::require(space == Space::kGeneric || space == Space::kGlobal || space == Space::kShared);
  Fragment in_registers = wmma_fragment(role, shape, element);
  if (element.bits < 8) {
    Decoder::require(is_row_major == (role == MatrixRole::kA));
    in_registers = in_words(role, shape, element);
  }
  if (!is_row_major) in_registers = in_registers.transposed();
  const Type type = {Family::kBits, in_registers.element.type().bytes};
  const uint32_t piece = std::min(kWidestPiece / type.bytes, in_registers.size() / kLanes);
  const Fragment in_memory =
      loaded_fragment(in_registers.element, in_registers.rows, in_registers.columns, piece);
  const uint32_t row_bytes = in_registers.columns * type.bytes;

  emit_meeting(decoder, Op::kWarpBarrier);
  const Decoder::Pointer pointer = decoder.address(decoder.term(stores ? 0 : 1), space);
  const Operand stride = decoder.term_count() > 2
                             ? decoder.input(2, kU32)
                             : decoder.constant(row_bytes * 8 / element.bits, kU32);
  const Type address_type = pointer.base.storage == Storage::kWide ? kU64 : kU32;
  const Operands values = temporaries(decoder, in_memory.registers(), type);
  const Operands addresses = temporaries(decoder, values.size() / piece, address_type);
  emit_planned(
      decoder, {Op::kLocateRows, address_type}, addresses, {pointer.base, stride},
      {RowsPlan{pointer.offset, pointer.space, element.bits, row_bytes, piece * type.bytes}});
  if (stores) {
    emit_rearrangement(decoder, values, fragment_inputs(decoder, 1, in_registers),
                       {in_memory, in_registers, true});
    return emit_accesses(decoder, addresses, {.space = pointer.space, .writes = true}, type,
                         values);
  }
  const Cache cache = pointer.space == Space::kShared ? Cache::kCoherent : Cache::kOwn;
  emit_accesses(decoder, addresses,
                {.space = pointer.space, .reads = true, .is_collective = true, .cache = cache},
                type, values);
  emit_rearrangement(decoder, fragment_outputs(decoder, 0, in_registers), values,
                     {in_registers, in_memory});
}

void decode_load_matrix(Decoder& decoder) {
  const RowTransfer rows(decoder, 1);
  rows.emit(decoder, {.reads = true, .is_collective = true});
  emit_rearrangement(decoder, fragment_outputs(decoder, 0, rows.in_registers), rows.values,
                     {rows.in_registers, rows.in_memory});
}

void decode_store_matrix(Decoder& decoder) {
  const RowTransfer rows(decoder, 0);
  emit_rearrangement(decoder, rows.values, fragment_inputs(decoder, 1, rows.in_registers),
                     {rows.in_memory, rows.in_registers});
  rows.emit(decoder, {.writes = true});
}

void decode_move_matrix(Decoder& decoder) {
  Decoder::require(decoder.take(".m8n8") && decoder.take(".trans") && decoder.take(".b16"));
  const Fragment fragment = factor_fragment({Family::kBits, 16}, 8, 8, 1);
  emit_meeting(decoder);
  const Operands inputs = fragment_inputs(decoder, 1, fragment);
  emit_rearrangement(decoder, fragment_outputs(decoder, 0, fragment), inputs,
                     {fragment.transposed(), fragment});
}

}  // namespace heddle::sim::ptx
