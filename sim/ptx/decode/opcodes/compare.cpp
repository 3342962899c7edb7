// Comparisons and selections.
#include "sim/ptx/decode/opcodes/common.hpp"

namespace heddle::sim::ptx {
namespace {

// Every comparison is one of five Ops, perhaps with its operands swapped and its result inverted.
struct Comparison {
  Op op;
  bool swaps = false;
  bool inverts = false;
};

constexpr Names<Comparison, 10> kIntegerComparisons = {{
    {".eq", {Op::kEqual}},
    {".ne", {Op::kEqual, false, true}},
    {".lt", {Op::kLess}},
    {".lo", {Op::kLess}},
    {".gt", {Op::kLess, true}},
    {".hi", {Op::kLess, true}},
    {".le", {Op::kLess, true, true}},
    {".ls", {Op::kLess, true, true}},
    {".ge", {Op::kLess, false, true}},
    {".hs", {Op::kLess, false, true}},
}};

constexpr Names<Comparison, 14> kFloatComparisons = {{
    {".eq", {Op::kEqual}},
    {".neu", {Op::kEqual, false, true}},
    {".ne", {Op::kDifferent}},
    {".equ", {Op::kDifferent, false, true}},
    {".lt", {Op::kLess}},
    {".gt", {Op::kLess, true}},
    {".geu", {Op::kLess, false, true}},
    {".leu", {Op::kLess, true, true}},
    {".le", {Op::kAtMost}},
    {".ge", {Op::kAtMost, true}},
    {".gtu", {Op::kAtMost, false, true}},
    {".ltu", {Op::kAtMost, true, true}},
    {".num", {Op::kOrdered}},
    {".nan", {Op::kOrdered, false, true}},
}};

// One half of `value` if it is packed, as an f32.
Operand emit_as_float(Decoder& decoder, Operand value, Type type, int half, bool flush) {
  const Operand result = decoder.temporary(kF32);
  decoder.emit({.op = Op::kUnpackFloat,
                .type = kF32,
                .source_type = type.element(),
                .shift = static_cast<uint8_t>(16 * half),
                .flush = flush},
               {result}, {value});
  return result;
}

void emit_select(Decoder& decoder, Type type, Operand to, Operand a, Operand b, Operand first) {
  Decoder::require(type != kPred);
  decoder.emit({Op::kSelect, type}, {to}, {a, b, first}, Flow::kSelect);
}

// The condition that setp and set share: operands 1 and 2 compared, then combined with operand 3.
class Condition {
 public:
  Condition(Decoder& decoder, Type type)
      : decoder_(decoder),
        type_(type),
        comparison_(type.is_float() ? take(kFloatComparisons) : take(kIntegerComparisons)),
        logic_(decoder.take_one({".and", ".or", ".xor"})),
        flush_(decoder.take(".ftz") && type != kF64) {
    Decoder::require(type != kPred && (type.is_float() || !type.packed));
  }

  void emit(Operand to, int half, bool negated) const {
    Operand first = value(1, half);
    Operand second = value(2, half);
    if (comparison_.swaps) std::swap(first, second);
    const Operand outcome = logic_ ? decoder_.temporary(kPred) : to;
    const Type compared = type_.is_float() && type_ != kF64 ? kF32 : type_;
    decoder_.emit(
        {.op = comparison_.op, .type = compared, .inverts = comparison_.inverts != negated},
        {outcome}, {first, second});
    if (!logic_) return;
    constexpr std::array kLogic = {Op::kAnd, Op::kOr, Op::kXor};
    emit_logic(decoder_, kLogic[*logic_], kPred, to, outcome, decoder_.input(3, kPred));
  }

 private:
  Comparison take(std::span<const std::pair<std::string_view, Comparison>> names) const {
    for (const auto& [name, comparison] : names) {
      if (decoder_.take(name)) return comparison;
    }
    Decoder::refuse();
  }

  Operand value(size_t index, int half) const {
    if (!type_.is_float()) return extended_input(decoder_, index, type_);
    const Operand operand = decoder_.input(index, type_);
    if (type_.element().bytes > 2 && !flush_) return operand;
    return emit_as_float(decoder_, operand, type_, half, flush_);
  }

  Decoder& decoder_;
  Type type_;
  Comparison comparison_;
  std::optional<uint8_t> logic_;
  bool flush_;
};

void decode_set_predicate(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Condition condition(decoder, type);
  const Term& target = decoder.term(0);
  if (target.form != Term::Form::kPair)
    return condition.emit(decoder.output(target, kPred), 0, false);
  // The first result may be the third operand.
  const Operand first = decoder.temporary(kPred);
  condition.emit(first, 0, false);
  condition.emit(decoder.output(target.items[1], kPred), type.packed ? 1 : 0, !type.packed);
  decoder.move(decoder.output(target.items[0], kPred), first, kPred);
}

// What `set` gives for true: all ones, or 1.0.
uint64_t truth_of(Type type) {
  if (type.is_integer()) return ~uint64_t{0};
  if (type.element() == kF16) return 0x3c00;
  return type.element() == kBF16 ? 0x3f80 : 0x3f800000;
}

void decode_set(Decoder& decoder) {
  const Type result = decoder.take_type();
  const Type type = decoder.take_type();
  Decoder::require(result.bytes <= 4);
  const Condition condition(decoder, type);
  std::vector<Operand> parts;
  for (int half = 0; half < (type.packed ? 2 : 1); ++half) {
    const Operand outcome = decoder.temporary(kPred);
    condition.emit(outcome, half, false);
    parts.push_back(type.packed ? decoder.temporary(kU32) : decoder.output(0, result));
    emit_select(decoder, result, parts.back(), decoder.constant(truth_of(result), result),
                decoder.constant(0, result), outcome);
  }
  if (type.packed) emit_pack(decoder, decoder.output(0, kU32), parts, kU32);
}

void emit_choice(Decoder& decoder, Type type, Operand condition) {
  const Operand first = decoder.input(1, type);
  const Operand second = decoder.input(2, type);
  emit_select(decoder, type, decoder.output(0, type), first, second, condition);
}

void decode_select(Decoder& decoder) {
  const Type type = decoder.take_type();
  emit_choice(decoder, type, decoder.input(3, kPred));
}

void decode_select_by_sign(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Type sign_type = decoder.take_type();
  Decoder::require(sign_type == kS32 || sign_type == kF32);
  Operand sign = decoder.input(3, sign_type);
  if (decoder.take(".ftz")) sign = emit_as_float(decoder, sign, kF32, 0, true);
  const Operand condition = decoder.temporary(kPred);
  const Operand zero = decoder.constant(0, sign_type);
  if (sign_type == kF32) {
    decoder.emit({Op::kAtMost, kF32}, {condition}, {zero, sign});
  } else {
    decoder.emit({.op = Op::kLess, .type = kS32, .inverts = true}, {condition}, {sign, zero});
  }
  emit_choice(decoder, type, condition);
}

constexpr auto kComparisonOpcodes = std::to_array<Opcode>({
    {"setp", decode_set_predicate},
    {"set", decode_set},
    {"selp", decode_select},
    {"slct", decode_select_by_sign},
});

}  // namespace

std::span<const Opcode> comparison_opcodes() {
  return kComparisonOpcodes;
}

}  // namespace heddle::sim::ptx
