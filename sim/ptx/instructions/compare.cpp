// Comparisons and selections.
#include <functional>

#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

// Every comparison is one of these, perhaps with its operands swapped and its result inverted.
enum class Relation : uint8_t { kEqual, kLess, kAtMost, kDifferent, kOrdered };

struct Comparison {
  Relation relation;
  bool swaps = false;
  bool inverts = false;
};

constexpr Names<Comparison, 10> kIntegerComparisons = {{
    {".eq", {Relation::kEqual}},
    {".ne", {Relation::kEqual, false, true}},
    {".lt", {Relation::kLess}},
    {".lo", {Relation::kLess}},
    {".gt", {Relation::kLess, true}},
    {".hi", {Relation::kLess, true}},
    {".le", {Relation::kLess, true, true}},
    {".ls", {Relation::kLess, true, true}},
    {".ge", {Relation::kLess, false, true}},
    {".hs", {Relation::kLess, false, true}},
}};

constexpr Names<Comparison, 14> kFloatComparisons = {{
    {".eq", {Relation::kEqual}},
    {".neu", {Relation::kEqual, false, true}},
    {".ne", {Relation::kDifferent}},
    {".equ", {Relation::kDifferent, false, true}},
    {".lt", {Relation::kLess}},
    {".gt", {Relation::kLess, true}},
    {".geu", {Relation::kLess, false, true}},
    {".leu", {Relation::kLess, true, true}},
    {".le", {Relation::kAtMost}},
    {".ge", {Relation::kAtMost, true}},
    {".gtu", {Relation::kAtMost, false, true}},
    {".ltu", {Relation::kAtMost, true, true}},
    {".num", {Relation::kOrdered}},
    {".nan", {Relation::kOrdered, false, true}},
}};

// clang-format off
template <class T> bool equal(T a, T b) { return a == b; }
template <class T> bool less(T a, T b) { return a < b; }
template <class T> bool at_most(T a, T b) { return a <= b; }
template <class T> bool different(T a, T b) { return __builtin_islessgreater(a, b); }
template <class T> bool ordered(T a, T b) { return !__builtin_isunordered(a, b); }
template <class T> T select(T a, T b, bool first) { return b ^ ((a ^ b) & (T{0} - first)); }
// clang-format on

template <class T>
Handler float_handler(Relation relation) {
  const std::array handlers = {vectorized<equal<T>>(), vectorized<less<T>>(),
                               vectorized<at_most<T>>(), vectorized<different<T>>(),
                               vectorized<ordered<T>>()};
  return handlers[static_cast<size_t>(relation)];
}

Handler handler_for(Relation relation, Type type) {
  if (type.is_float()) {
    return by_width(type, float_handler<float>(relation), float_handler<double>(relation));
  }
  if (relation == Relation::kEqual) {
    return by_width(type, vectorized<equal<uint32_t>>(), vectorized<equal<uint64_t>>());
  }
  return by_type(type, {vectorized<less<uint32_t>>(), vectorized<less<int32_t>>(),
                        vectorized<less<uint64_t>>(), vectorized<less<int64_t>>()});
}

void emit_select(Decoder& decoder, Type type, Operand to, Operand a, Operand b, Operand first) {
  Decoder::require(type != kPred);
  decoder.emit(by_width(type, vectorized<select<uint32_t>>(), vectorized<select<uint64_t>>()), {to},
               {a, b, first}, Flow::kSelect);
}

// The test that setp and set share: operands 1 and 2 compared, then combined with operand 3.
class Test {
 public:
  Test(Decoder& decoder, Type type)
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
    decoder_.emit(handler_for(comparison_.relation, type_), {outcome}, {first, second}).mode.flag =
        comparison_.inverts != negated;
    if (!logic_) return;
    emit_logic(decoder_, Logic{*logic_}, kPred, to, outcome, decoder_.input(3, kPred));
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
  const Test test(decoder, type);
  const Term& target = decoder.term(0);
  if (target.form != Term::Form::kPair) return test.emit(decoder.output(target, kPred), 0, false);
  // The first result may be the third operand.
  const Operand first = decoder.temporary(kPred);
  test.emit(first, 0, false);
  test.emit(decoder.output(target.items[1], kPred), type.packed ? 1 : 0, !type.packed);
  decoder.move(decoder.output(target.items[0], kPred), first, kPred);
}

uint64_t truth_of(Type type) {
  if (type.is_integer()) return ~uint64_t{0};
  if (type.element() == kF16) return 0x3c00;
  return type.element() == kBF16 ? 0x3f80 : 0x3f800000;
}

void decode_set(Decoder& decoder) {
  const Type result = decoder.take_type();
  const Type type = decoder.take_type();
  Decoder::require(result.bytes <= 4);
  const Test test(decoder, type);
  std::vector<Operand> parts;
  for (int half = 0; half < (type.packed ? 2 : 1); ++half) {
    const Operand outcome = decoder.temporary(kPred);
    test.emit(outcome, half, false);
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
    decoder.emit(handler_for(Relation::kAtMost, kF32), {condition}, {zero, sign});
  } else {
    decoder.emit(handler_for(Relation::kLess, kS32), {condition}, {sign, zero}).mode.flag = true;
  }
  emit_choice(decoder, type, condition);
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"setp", decode_set_predicate},
    {"set", decode_set},
    {"selp", decode_select},
    {"slct", decode_select_by_sign},
});

}  // namespace

std::span<const Opcode> comparison_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
