// cp.async.bulk and cp.reduce.async.bulk, with and without tensor maps.
//
// Each becomes a loop in which the thread that asks moves a piece at a time, with ordinary
// accesses. So every check on memory applies to them. A multicast repeats that for each block.
#include <algorithm>

#include "sim/ptx/decode/opcodes/cluster.hpp"
#include "sim/ptx/decode/tensor_piece.hpp"

namespace heddle::sim::ptx {
namespace {

using Pointer = Decoder::Pointer;

// What both kinds of loop need to know of the statement.
struct BulkForm {
  CopyKind kind = CopyKind::kBulkToGlobal;
  bool is_own_block = false;             // Its target must be in the thread's own block.
  Combine combine = Combine::kExchange;  // Anything else makes it a reduction.
  uint32_t axes = 0;                     // 0 if it has no tensor map.
  bool is_im2col = false;
};

// One piece, in registers.
struct PieceMove {
  Pointer to;
  Pointer from;
  std::span<const Operand> words;
  uint8_t bytes = kBulkStep;

  Type type() const { return {Family::kBits, std::min<uint8_t>(bytes, 4)}; }
  uint8_t count() const { return bytes / type().bytes; }
  std::vector<Operand> values() const { return {words.begin(), words.begin() + count()}; }
};

std::vector<Operand> piece_registers(Decoder& decoder, size_t count, Type type) {
  std::vector<Operand> operands(count);
  for (Operand& operand : operands) operand = decoder.temporary(type);
  return operands;
}

Instruction& emit_piece_load(Decoder& decoder, const BulkForm& form, const PieceMove& piece) {
  return emit_access(decoder, piece.from,
                     {.elements = piece.count(), .reads = true, .copy = form.kind}, piece.type(),
                     piece.values());
}

// For a reduction, `element` holds a TensorElement, and is the last input of Op::kReduceBytes.
Instruction& emit_piece_store(Decoder& decoder, const BulkForm& form, const PieceMove& piece,
                              Operand element) {
  const MemoryUse use{.elements = piece.count(),
                      .writes = true,
                      .is_own_block = form.is_own_block,
                      .copy = form.kind};
  Instruction& store = emit_access(decoder, piece.to, use, piece.type(), piece.values());
  if (form.combine == Combine::kExchange) return store;
  store.operation.op = Op::kReduceBytes;
  store.operation.combine = form.combine;
  store.memory.reads = store.memory.strong = true;
  store.operands.push_back(element);
  return store;
}

Pointer advanced(Decoder& decoder, Pointer pointer, Operand done) {
  const Type type = pointer.space == Space::kShared ? kU32 : kU64;
  const Operand distance = decoder.temporary(type);
  const Operand sum = decoder.temporary(type);
  decoder.move(distance, done, type);
  decoder.emit({Op::kAdd, type}, {sum}, {pointer.base, distance});
  pointer.base = sum;
  return pointer;
}

Operand emit_zero(Decoder& decoder) {
  const Operand counter = decoder.temporary(kU32);
  decoder.move(counter, decoder.constant(0, kU32), kU32);
  return counter;
}

// `[to], [from], bytes`. Both loops return how many bytes they have copied.
Operand emit_plain_loop(Decoder& decoder, const BulkForm& form, const Pointer& to,
                        const Pointer& from, Operand element) {
  const Operand bytes = decoder.temporary(kU32);
  const Operand more = decoder.temporary(kPred);
  const std::vector<Operand> words = piece_registers(decoder, tensor_piece::kValueWords, kU32);
  decoder.emit({Op::kCheckCopySize}, {bytes}, {decoder.input(2, kU32)});
  const Operand done = emit_zero(decoder);
  const size_t top = decoder.next_instruction();
  decoder.emit({Op::kLess, kU32}, {more}, {done, bytes});
  const PieceMove piece{advanced(decoder, to, done), advanced(decoder, from, done), words};
  emit_piece_load(decoder, form, piece).guard = more;
  emit_piece_store(decoder, form, piece, element).guard = more;
  decoder.emit({Op::kAdd, kU32}, {done}, {done, decoder.constant(kBulkStep, kU32)});
  decoder.branch_back(top).guard = more;
  return bytes;
}

// From `[map, {coordinates}]`: the inputs of Op::kTensorPiece from the map on.
std::vector<Operand> emit_tensor_inputs(Decoder& decoder, const BulkForm& form,
                                        const Term& tensor) {
  Decoder::require(tensor.form == Term::Form::kAddress && tensor.items.size() == 2 &&
                   tensor.items[1].items.size() == form.axes);
  Pointer map =
      decoder.address({.form = Term::Form::kAddress, .items = {tensor.items[0]}}, Space::kGeneric);
  Decoder::require(map.space == Space::kGeneric || map.space == Space::kGlobal);
  map.space = Space::kGlobal;
  std::vector<Operand> inputs = piece_registers(decoder, kTensorMapWords, kU64);
  constexpr uint8_t kHalf = kTensorMapWords / 2;  // A map is aligned to this many words.
  for (auto half = inputs.begin(); half != inputs.end(); half += kHalf) {
    emit_access(decoder, map, {.elements = kHalf, .reads = true, .cache = Cache::kTensorMap}, kU64,
                {half, half + kHalf});
    map.offset += kHalf * sizeof(uint64_t);
  }
  const Operand zero = decoder.constant(0, kU32);
  for (const Term& start : tensor.items[1].items) inputs.push_back(decoder.input(start, kS32));
  inputs.resize(kTensorMapWords + kMostTensorAxes, zero);
  if (!form.is_im2col) return inputs;
  if (form.kind == CopyKind::kBulkToShared) {
    const std::vector<Term>& offsets = decoder.term(3).items;
    Decoder::require(offsets.size() + 2 == form.axes);
    for (const Term& offset : offsets) inputs.push_back(decoder.input(offset, kU16));
  }
  inputs.resize(kTensorMapWords + kMostTensorAxes + TensorMap().lower_corner.size(), zero);
  return inputs;
}

Operand emit_tensor_loop(Decoder& decoder, const BulkForm& form, const Pointer& tile,
                         std::vector<Operand> inputs) {
  using namespace tensor_piece;
  const Operand start = decoder.temporary(kU32);
  decoder.emit({Op::kAdd, kU32}, {start}, {tile.base, decoder.constant(tile.offset, kU32)});
  const Operand done = emit_zero(decoder);
  inputs.insert(inputs.begin(), {done, start});
  std::vector<Operand> outputs = piece_registers(decoder, kOutputs, kPred);
  outputs[kGlobalAddress] = decoder.temporary(kU64);
  outputs[kDoneAfter] = done;
  for (const size_t index : {kSharedAddress, kElement}) outputs[index] = decoder.temporary(kU32);
  const std::vector<Operand> words = piece_registers(decoder, kValueWords, kU32);
  std::ranges::copy(words, outputs.begin() + kValues);

  const size_t top = decoder.next_instruction();
  const Operation find{.op = Op::kTensorPiece, .combine = form.combine, .copies = form.kind};
  decoder.emit(find, outputs, inputs).immediate = form.axes;
  const bool is_load = form.kind == CopyKind::kBulkToShared;
  PieceMove piece{{outputs[kGlobalAddress], 0, Space::kGlobal},
                  {outputs[kSharedAddress], 0, Space::kShared},
                  words};
  if (is_load) std::swap(piece.to, piece.from);
  for (size_t size = 0; size < kSizes.size(); ++size) {
    piece.bytes = kSizes[size];
    emit_piece_load(decoder, form, piece).guard = outputs[kLoads + size];
  }
  for (const Operand& word : is_load ? std::span(words) : std::span<const Operand>()) {
    decoder.emit({Op::kRoundLoadedWord}, {word}, {word}, Flow::kExtract).guard = outputs[kRounds];
  }
  for (size_t size = 0; size < kSizes.size(); ++size) {
    piece.bytes = kSizes[size];
    emit_piece_store(decoder, form, piece, outputs[kElement]).guard = outputs[kStores + size];
  }
  decoder.branch_back(top).guard = outputs[kHasMore];
  return done;
}

// Calls emit_copy(rank) inside a loop over the blocks in a mask.
template <class EmitCopy>
void emit_multicast(Decoder& decoder, const Term& mask, EmitCopy emit_copy) {
  const Operand left = decoder.temporary(kU32);
  const Operand rank = decoder.temporary(kU32);
  const Operand bit = decoder.temporary(kU32);
  const Operand is_last = decoder.temporary(kPred);
  emit_extension(decoder, left, decoder.input(mask, kU16), kU16);
  const size_t top = decoder.next_instruction();
  decoder.emit({Op::kFindHighest, kU32}, {rank}, {left});
  emit_copy(rank);
  decoder.emit({Op::kShiftLeft, kU32}, {bit}, {decoder.constant(1, kU32), rank});
  decoder.emit({Op::kSubtract, kU32}, {left}, {left, bit});
  decoder.emit({Op::kEqual, kU32}, {is_last}, {left, decoder.constant(0, kU32)});
  decoder.branch_back(top).guard = is_last.inverted();
}

Operand take_reduced_element(Decoder& decoder) {
  Type type = decoder.take_type();
  if (type.family == Family::kBits) type.family = Family::kUnsigned;
  const auto* found = std::ranges::find(kTensorElementTypes, type);
  Decoder::require(found != kTensorElementTypes.end());
  return decoder.constant(found - kTensorElementTypes.begin(), kU32);
}

BulkForm take_bulk_form(Decoder& decoder, bool reduces) {
  BulkForm form;
  if (decoder.take(".tensor")) {
    form.axes = decoder.need_one({".1d", ".2d", ".3d", ".4d", ".5d"}) + 1;
    form.is_im2col = decoder.take_one({".im2col", ".im2col_no_offs"}).has_value();
    Decoder::require(!form.is_im2col || form.axes > 2);
  }
  if (reduces) {
    form.combine =
        Combine{decoder.need_one({".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec"})};
  }
  return form;
}

}  // namespace

void decode_bulk_copy(Decoder& decoder, bool reduces) {
  BulkForm form = take_bulk_form(decoder, reduces);
  const bool has_global = decoder.take(".global");
  if (decoder.take(".prefetch")) return Decoder::require(has_global && decoder.take(".L2"));
  const bool is_tensor = form.axes != 0;
  const Operand element = reduces && !is_tensor ? take_reduced_element(decoder) : Operand();
  const auto address = [&](size_t index, Space space) {
    return decoder.address(decoder.term(index), space);
  };
  if (decoder.need_one({".bulk_group", ".mbarrier::complete_tx::bytes"}) == 0) {
    Decoder::require(has_global && decoder.take(".shared::cta"));
    const Pointer from = address(1, Space::kShared);
    is_tensor
        ? emit_tensor_loop(decoder, form, from, emit_tensor_inputs(decoder, form, decoder.term(0)))
        : emit_plain_loop(decoder, form, address(0, Space::kGlobal), from, element);
    return;
  }

  form.kind = CopyKind::kBulkToShared;
  form.is_own_block = !decoder.take(".shared::cluster");
  Decoder::require(decoder.take(".shared::cta") == (form.is_own_block || !has_global));
  Decoder::require(has_global || !(is_tensor || form.is_own_block));
  const size_t barrier_term = is_tensor ? 2 : 3;
  const Pointer to = address(0, Space::kShared);
  const Pointer barrier = address(barrier_term, Space::kShared);
  const Pointer from =
      is_tensor ? Pointer() : address(1, has_global ? Space::kGlobal : Space::kShared);
  const std::vector<Operand> tensor =
      is_tensor ? emit_tensor_inputs(decoder, form, decoder.term(1)) : std::vector<Operand>();
  const auto emit_copy = [&](const Pointer& target, const Pointer& signalled) {
    const Operand bytes = is_tensor ? emit_tensor_loop(decoder, form, target, tensor)
                                    : emit_plain_loop(decoder, form, target, from, element);
    emit_completion(decoder, signalled, form.kind, bytes);
  };
  if (!decoder.take(".multicast::cluster")) return emit_copy(to, barrier);
  emit_multicast(decoder, decoder.term(barrier_term + (form.is_im2col ? 2 : 1)), [&](Operand rank) {
    const Pointer target = emit_in_block(decoder, to, rank);
    emit_copy(target, emit_in_block(decoder, barrier, rank));
  });
}

}  // namespace heddle::sim::ptx
