// The video instructions: on one value (vadd), and on two or four side by side (vadd2, vadd4).
#include "sim/ptx/decode/video.hpp"

#include <bit>

#include "sim/ptx/decode/opcodes/common.hpp"

namespace heddle::sim::ptx {
namespace {

using VideoFunction = VideoForm::Function;
using Secondary = VideoForm::Secondary;

// An operand such as `a.b3210`.
struct Selected {
  explicit Selected(const Term& whole) : term(whole) {
    term.negated = false;
    const size_t dot = whole.name.rfind('.');
    if (dot == std::string_view::npos) return;
    const std::string_view selector = whole.name.substr(dot + 1);
    if (selector.size() < 2 || (selector[0] != 'b' && selector[0] != 'h')) return;
    term.name = whole.name.substr(0, dot);
    part_bytes = selector[0] == 'b' ? 1 : 2;
    for (const char digit : selector.substr(1)) parts.push_back(digit - '0');
    Decoder::require(std::ranges::max(parts) < 8U / part_bytes);
  }

  // Where the one part of a scalar instruction's operand begins, in bits.
  uint32_t position() const {
    Decoder::require(parts.size() == 1 && parts[0] * part_bytes < 4);
    return parts[0] * part_bytes * 8;
  }

  Term term;
  uint8_t part_bytes = 4;
  std::vector<uint32_t> parts;  // The highest first. Empty without a selector.
};

Family take_word_family(Decoder& decoder) {
  const Type type = decoder.take_type();
  Decoder::require(type == kU32 || type == kS32);
  return type.family;
}

uint8_t take_outcomes(Decoder& decoder) {
  return 1 + decoder.need_one({".lt", ".eq", ".le", ".gt", ".ne", ".ge"});
}

// What all forms begin with: the types, .sat and a comparison.
std::pair<Operation, VideoForm> take_head(Decoder& decoder, VideoFunction function, uint8_t bytes) {
  VideoForm form{.function = function, .result_bits = static_cast<uint8_t>(bytes * 8)};
  Operation operation{Op::kVideo};
  if (function == VideoFunction::kCompare) {
    form.detail = take_outcomes(decoder);
  } else {
    form.has_signed_result = take_word_family(decoder) == Family::kSigned;
    operation.saturate = decoder.take(".sat");
  }
  operation.type = {take_word_family(decoder), bytes, bytes < 4};
  operation.source_type = {take_word_family(decoder), bytes};
  return {operation, form};
}

void emit_video(Decoder& decoder, const Operation& operation, const VideoForm& form, Operand result,
                std::initializer_list<Operand> inputs) {
  decoder.emit(operation, {result}, inputs).immediate = std::bit_cast<int64_t>(form);
}

// Extended to a word.
Operand scalar_input(Decoder& decoder, size_t index, Type type) {
  const Selected selected(decoder.term(index));
  const Operand word = decoder.input(selected.term, type);
  if (selected.parts.empty()) return word;
  const Operand part = decoder.temporary(type);
  decoder.emit({Op::kExtractField, type}, {part},
               {word, decoder.constant(selected.position(), kU32),
                decoder.constant(selected.part_bytes * 8U, kU32)},
               Flow::kExtract);
  return part;
}

template <VideoFunction kFunction>
void decode_scalar_video(Decoder& decoder) {
  auto [operation, form] = take_head(decoder, kFunction, 4);
  if (kFunction == VideoFunction::kShiftLeft || kFunction == VideoFunction::kShiftRight) {
    form.detail = decoder.need_one({".clamp", ".wrap"}) * VideoForm::kWraps;
  }
  if (const auto secondary = decoder.take_one({".add", ".min", ".max"})) {
    form.secondary = static_cast<Secondary>(*secondary + 1);
  }
  const Selected target(decoder.term(0));
  const bool merges = !target.parts.empty();
  const bool has_secondary = form.secondary != Secondary::kNone;
  Decoder::require(!(merges && has_secondary) && !decoder.term(1).negated &&
                   !decoder.term(2).negated);
  form.result_bits = target.part_bytes * 8;
  const Operand first = scalar_input(decoder, 1, operation.type);
  const Operand second = scalar_input(decoder, 2, operation.source_type);
  const Operand result = decoder.output(target.term, kU32);
  const Operand part = merges ? decoder.temporary(kU32) : result;
  emit_video(decoder, operation, form, part,
             {first, second, has_secondary ? decoder.input(3, kU32) : decoder.constant(0, kU32)});
  if (!merges) return;
  decoder.emit({Op::kInsertField, kU32}, {result},
               {part, decoder.input(3, kU32), decoder.constant(target.position(), kU32),
                decoder.constant(form.result_bits, kU32)},
               Flow::kMerge);
}

void decode_video_multiply_add(Decoder& decoder) {
  auto [operation, form] = take_head(decoder, VideoFunction::kMultiplyAdd, 4);
  if (const auto scale = decoder.take_one({".shr7", ".shr15"})) operation.shift = 7 + 8 * *scale;
  if (decoder.take(".po")) form.detail |= VideoForm::kPlusOne;
  if (decoder.term(1).negated != decoder.term(2).negated) form.detail |= VideoForm::kNegatesProduct;
  if (decoder.term(3).negated) form.detail |= VideoForm::kNegatesTerm;
  // The type that the statement gives its result has no say.
  form.has_signed_result = operation.type.is_signed() || operation.source_type.is_signed() ||
                           form.detail > VideoForm::kPlusOne;
  emit_video(decoder, operation, form, decoder.output(0, kU32),
             {scalar_input(decoder, 1, operation.type),
              scalar_input(decoder, 2, operation.source_type), scalar_input(decoder, 3, kU32)});
}

// `parts` number those of both words, the highest of the result first.
void emit_parts(Decoder& decoder, Operand to, Operand low, Operand high,
                std::span<const uint32_t> parts, uint32_t part_bytes) {
  uint32_t selectors = 0;
  for (const uint32_t part : parts) {
    for (uint32_t byte = part_bytes; byte-- > 0;) {
      selectors = selectors << 4 | (part * part_bytes + byte);
    }
  }
  decoder.emit({Op::kPermute}, {to}, {low, high, decoder.constant(selectors, kU32)}, Flow::kMerge);
}

template <VideoFunction kFunction, uint8_t kParts>
void decode_packed_video(Decoder& decoder) {
  constexpr uint8_t kBytes = 4 / kParts;
  auto [operation, form] = take_head(decoder, kFunction, kBytes);
  const std::array operands = {Selected(decoder.term(0)), Selected(decoder.term(1)),
                               Selected(decoder.term(2))};
  for (const Selected& operand : operands) {
    Decoder::require(operand.parts.empty() || operand.part_bytes == kBytes);
  }
  const std::array words = {decoder.input(operands[1].term, kU32),
                            decoder.input(operands[2].term, kU32)};
  std::array inputs = words;
  for (size_t side = 0; side < 2; ++side) {
    const std::vector<uint32_t>& parts = operands[1 + side].parts;
    if (parts.empty()) continue;
    Decoder::require(parts.size() == kParts);
    inputs[side] = decoder.temporary(kU32);
    emit_parts(decoder, inputs[side], words[0], words[1], parts, kBytes);
  }

  const Selected& target = operands[0];
  const Operand result = decoder.output(target.term, kU32);
  if (!target.parts.empty()) form.parts = 0;
  for (const uint32_t part : target.parts) form.parts |= 1U << part;
  if (decoder.take(".add")) {
    form.secondary = Secondary::kAdd;
    return emit_video(decoder, operation, form, result,
                      {inputs[0], inputs[1], decoder.input(3, kU32)});
  }
  const bool merges = std::popcount(form.parts) < kParts;
  const Operand all = merges ? decoder.temporary(kU32) : result;
  emit_video(decoder, operation, form, all, {inputs[0], inputs[1], decoder.constant(0, kU32)});
  if (!merges) return;
  std::vector<uint32_t> sources;
  for (uint32_t part = kParts; part-- > 0;) {
    sources.push_back((form.parts >> part & 1) != 0 ? part : kParts + part);
  }
  emit_parts(decoder, result, all, decoder.input(3, kU32), sources, kBytes);
}

constexpr auto kVideoOpcodes = std::to_array<Opcode>({
    {"vadd", decode_scalar_video<VideoFunction::kAdd>},
    {"vsub", decode_scalar_video<VideoFunction::kSubtract>},
    {"vabsdiff", decode_scalar_video<VideoFunction::kDifference>},
    {"vmin", decode_scalar_video<VideoFunction::kMinimum>},
    {"vmax", decode_scalar_video<VideoFunction::kMaximum>},
    {"vshl", decode_scalar_video<VideoFunction::kShiftLeft>},
    {"vshr", decode_scalar_video<VideoFunction::kShiftRight>},
    {"vset", decode_scalar_video<VideoFunction::kCompare>},
    {"vmad", decode_video_multiply_add},
    {"vadd2", decode_packed_video<VideoFunction::kAdd, 2>},
    {"vsub2", decode_packed_video<VideoFunction::kSubtract, 2>},
    {"vavrg2", decode_packed_video<VideoFunction::kAverage, 2>},
    {"vabsdiff2", decode_packed_video<VideoFunction::kDifference, 2>},
    {"vmin2", decode_packed_video<VideoFunction::kMinimum, 2>},
    {"vmax2", decode_packed_video<VideoFunction::kMaximum, 2>},
    {"vset2", decode_packed_video<VideoFunction::kCompare, 2>},
    {"vadd4", decode_packed_video<VideoFunction::kAdd, 4>},
    {"vsub4", decode_packed_video<VideoFunction::kSubtract, 4>},
    {"vavrg4", decode_packed_video<VideoFunction::kAverage, 4>},
    {"vabsdiff4", decode_packed_video<VideoFunction::kDifference, 4>},
    {"vmin4", decode_packed_video<VideoFunction::kMinimum, 4>},
    {"vmax4", decode_packed_video<VideoFunction::kMaximum, 4>},
    {"vset4", decode_packed_video<VideoFunction::kCompare, 4>},
});

}  // namespace

void emit_on_halves(Decoder& decoder, VideoForm::Function function, Type type, Operand result,
                    Operand first, Operand second) {
  const Type half{type.family, 2, true};
  emit_video(decoder, {Op::kVideo, half, half}, {.function = function}, result,
             {first, second, decoder.constant(0, kU32)});
}

std::span<const Opcode> video_opcodes() {
  return kVideoOpcodes;
}

}  // namespace heddle::sim::ptx
