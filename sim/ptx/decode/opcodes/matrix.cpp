// The table of tensor-core instructions, and the modifiers and operands that they have in common.
#include "sim/ptx/decode/opcodes/matrix.hpp"

#include <charconv>

namespace heddle::sim::ptx {
namespace {

constexpr Names<MatrixElement, 13> kElementNames = {{
    {".f16", kHalfElement},
    {".bf16", {Family::kBrainFloat, 16}},
    {".tf32", {Family::kTensorFloat, 32}},
    {".f32", {Family::kFloat, 32}},
    {".f64", {Family::kFloat, 64}},
    {".e4m3", {Family::kE4M3, 8}},
    {".e5m2", {Family::kE5M2, 8}},
    {".s32", {Family::kSigned, 32}},
    {".s8", {Family::kSigned, 8}},
    {".u8", {Family::kUnsigned, 8}},
    {".s4", {Family::kSigned, 4}},
    {".u4", {Family::kUnsigned, 4}},
    {".b1", {Family::kBits, 1}},
}};

// For ".m16n8k16".
std::optional<MatrixShape> shape_named(std::string_view name) {
  MatrixShape shape;
  name.remove_prefix(1);
  for (const auto& [letter, size] : {std::pair{'m', &shape.m}, {'n', &shape.n}, {'k', &shape.k}}) {
    if (!name.starts_with(letter)) return std::nullopt;
    uint16_t value = 0;
    name = {std::from_chars(name.begin() + 1, name.end(), value).ptr, name.end()};
    *size = value;
  }
  return name.empty() ? std::optional(shape) : std::nullopt;
}

// Takes the first modifier to which `meaning` gives one.
template <class Meaning>
auto take_first(Decoder& decoder, Meaning meaning) -> decltype(meaning("")) {
  for (const std::string_view modifier : decoder.modifiers_left()) {
    if (const auto value = meaning(modifier); value && decoder.take(modifier)) return value;
  }
  return std::nullopt;
}

std::span<const Term> registers_of(Decoder& decoder, size_t index, const Fragment& fragment) {
  const Term& term = decoder.term(index);
  const auto terms = term.form == Term::Form::kVector ? std::span(term.items) : std::span(&term, 1);
  Decoder::require(terms.size() == fragment.registers());
  return terms;
}

Type register_type(const Fragment& fragment) {
  const MatrixElement element = fragment.element;
  if (element.bits == 64) return kF64;
  return element.family == Family::kFloat && element.bits == 32 ? kF32 : kU32;
}

void decode_wmma(Decoder& decoder) {
  const uint8_t action = decoder.need_one({".load", ".store", ".mma"});
  action == 2 ? decode_fragment_product(decoder) : decode_fragment_transfer(decoder, action == 1);
}

// A loop, until the other warps of the warpgroup have got far enough.
void emit_await(Decoder& decoder, Op op, const Operands& inputs) {
  const Operands again = {decoder.temporary(kPred)};
  const size_t top = decoder.next_instruction();
  decoder.emit({op}, again, inputs);
  decoder.branch_back(top).guard = again[0];
}

void decode_wgmma(Decoder& decoder) {
  if (decoder.take(".mma_async")) return decode_warpgroup_product(decoder);
  emit_meeting(decoder);
  if (decoder.take(".wait_group")) {
    return emit_await(decoder, Op::kAwaitProducts, {decoder.input(0, kU32)});
  }
  const bool commits = decoder.need_one({".fence", ".commit_group"}) == 1;
  decoder.emit({commits ? Op::kCommitProducts : Op::kFenceProducts}, {}, {});
  if (!commits) emit_await(decoder, Op::kAwaitFence, {});
}

constexpr auto kMatrixOpcodes = std::to_array<Opcode>({
    {"wmma", decode_wmma},
    {"mma", decode_warp_product},
    {"wgmma", decode_wgmma},
    {"ldmatrix", decode_load_matrix},
    {"stmatrix", decode_store_matrix},
    {"movmatrix", decode_move_matrix},
});

}  // namespace

MatrixShape take_shape(Decoder& decoder) {
  const std::optional<MatrixShape> shape = take_first(decoder, shape_named);
  if (!shape) Decoder::refuse();
  return *shape;
}

std::optional<MatrixElement> take_element(Decoder& decoder) {
  return take_first(decoder, [](std::string_view name) { return named(kElementNames, name); });
}

MatrixElement need_element(Decoder& decoder) {
  const std::optional<MatrixElement> element = take_element(decoder);
  if (!element) Decoder::refuse();
  return *element;
}

bool take_layout(Decoder& decoder) {
  constexpr Names<bool, 2> kLayouts = {{{".row", true}, {".col", false}}};
  const auto layout =
      take_first(decoder, [&](std::string_view name) { return named(kLayouts, name); });
  if (!layout) Decoder::refuse();
  return *layout;
}

void emit_meeting(Decoder& decoder, Op op) {
  Decoder::require(decoder.take(".sync") && decoder.take(".aligned"));
  decoder.emit({op}, {}, {decoder.constant(kAllLanes, kU32)}, Flow::kExchange);
}

void emit_planned(Decoder& decoder, const Operation& operation, const Operands& outputs,
                  const Operands& inputs, MatrixPlan plan) {
  auto& plans = decoder.translator().code().matrix_plans;
  const bool locates = operation.op == Op::kLocateRows || operation.op == Op::kLocateTile;
  decoder.emit(operation, outputs, inputs, locates ? Flow::kCompute : Flow::kExchange).immediate =
      std::ssize(plans);
  plans.push_back(std::make_shared<const MatrixPlan>(std::move(plan)));
}

Operands temporaries(Decoder& decoder, size_t count, Type type) {
  Operands result(count);
  for (Operand& operand : result) operand = decoder.temporary(type);
  return result;
}

Operands fragment_inputs(Decoder& decoder, size_t index, const Fragment& fragment) {
  Operands result;
  for (const Term& term : registers_of(decoder, index, fragment)) {
    result.push_back(decoder.input(term, register_type(fragment)));
  }
  return result;
}

Operands fragment_outputs(Decoder& decoder, size_t index, const Fragment& fragment) {
  Operands result;
  for (const Term& term : registers_of(decoder, index, fragment)) {
    result.push_back(decoder.output(term, register_type(fragment)));
  }
  return result;
}

void emit_accesses(Decoder& decoder, const Operands& addresses, MemoryUse use, Type type,
                   const Operands& values) {
  use.elements = values.size() / addresses.size();
  for (auto first = values.begin(); const Operand& address : addresses) {
    emit_access(decoder, {address, 0, use.space}, use, type, {first, first + use.elements});
    first += use.elements;
  }
}

std::span<const Opcode> matrix_opcodes() {
  return kMatrixOpcodes;
}

}  // namespace heddle::sim::ptx
