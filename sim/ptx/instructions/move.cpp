// Moves between registers, and between the addresses of a state space and generic ones.
#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

template <class To, class From>
To copy(From value) {
  return static_cast<To>(value);
}

void copy_predicate(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.set_predicate(instruction.operands[0], lanes, warp.predicate(instruction.operands[1]));
}

uint32_t pack_halves(uint16_t low, uint16_t high) {
  return uint32_t{high} << 16 | low;
}

uint64_t pack_words(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32 | low;
}

void pack_quarters(Warp& warp, const Instruction& instruction, Mask lanes) {
  const int bits = instruction.mode.type.bits() / instruction.input_count;
  for (const uint32_t lane : each(lanes)) {
    uint64_t whole = 0;
    for (int shift = 0; const Operand& part : instruction.inputs()) {
      whole |= warp.get(part, lane) % (uint64_t{1} << bits) << std::exchange(shift, shift + bits);
    }
    warp.set(instruction.operands[0], lane, whole);
  }
}

// `variant` is where the part begins. What lies above it is left in the cell.
template <class Whole>
uint32_t part_of(const Mode& mode, Whole whole) {
  return static_cast<uint32_t>(whole >> mode.variant);
}

uint64_t to_window(uint32_t offset, uint64_t window) {
  return window | offset;
}

// 0 stands for global memory, which is everything outside the executor's windows.
bool is_in_window(uint64_t address, uint64_t window) {
  if (window == 0) return address < kSharedWindow;
  return address >> 32 == window >> 32;
}

Type part_type(const Term& vector, Type whole) {
  const size_t count = vector.items.size();
  Decoder::require((count == 2 || count == 4) && whole.bytes >= count);
  return {Family::kBits, static_cast<uint8_t>(whole.bytes / count)};
}

void decode_move(Decoder& decoder) {
  const Type type = decoder.take_type();
  const Term& target = decoder.term(0);
  const Term& source = decoder.term(1);
  if (source.form == Term::Form::kVector) {
    std::vector<Operand> parts;
    parts.reserve(source.items.size());
    for (const Term& part : source.items) {
      parts.push_back(decoder.input(part, part_type(source, type)));
    }
    Decoder::require(!parts.empty());
    return emit_pack(decoder, decoder.output(target, type), parts, type);
  }
  const Operand whole = decoder.input(source, type);
  if (target.form != Term::Form::kVector) {
    return decoder.move(decoder.output(target, type), whole, type);
  }
  const Type part = part_type(target, type);
  const Handler handler =
      by_width(type, vectorized<part_of<uint32_t>>(), vectorized<part_of<uint64_t>>());
  for (size_t index = 0; index < target.items.size(); ++index) {
    decoder.emit(handler, {decoder.output(target.items[index], part)}, {whole}, Flow::kExtract)
        .mode.variant = index * part.bits();
  }
}

Address window_of(Space space) {
  if (space == Space::kShared) return kSharedWindow;
  if (space == Space::kLocal) return kLocalWindow;
  return space == Space::kParameter ? kParameterWindow : 0;
}

void decode_convert_address(Decoder& decoder) {
  const bool from_generic = decoder.take(".to");
  const Space space = decoder.take_space();
  const Type type = decoder.take_type();
  if (space != Space::kShared && space != Space::kLocal) {
    const Operand address = decoder.input(1, type);
    return decoder.move(decoder.output(0, type), address, type);
  }
  const Operand offset = decoder.input(1, kU32);
  if (from_generic) return decoder.move(decoder.output(0, type), offset, kU32);
  decoder.emit(vectorized<to_window>(), {decoder.output(0, kU64)},
               {offset, decoder.constant(window_of(space), kU64)}, Flow::kExtract);
}

void decode_is_space(Decoder& decoder) {
  const Space space = decoder.take_space();
  Decoder::require(space != Space::kConstant);
  decoder.emit(lanewise<is_in_window>(), {decoder.output(0, kPred)},
               {decoder.input(1, kU64), decoder.constant(window_of(space), kU64)});
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"mov", decode_move},
    {"cvt", decode_conversion},
    {"cvta", decode_convert_address},
    {"isspacep", decode_is_space},
});

}  // namespace

Handler move_handler(Storage to, Storage from, bool is_signed) {
  if (to == Storage::kPredicate) return copy_predicate;
  if (from == Storage::kWide) {
    return to == Storage::kWide ? vectorized<copy<uint64_t, uint64_t>>()
                                : vectorized<copy<uint32_t, uint64_t>>();
  }
  if (to == Storage::kNarrow) return vectorized<copy<uint32_t, uint32_t>>();
  return is_signed ? vectorized<copy<int64_t, int32_t>>() : vectorized<copy<uint64_t, uint32_t>>();
}

void emit_pack(Decoder& decoder, Operand to, std::span<const Operand> parts, Type whole) {
  Handler handler = pack_quarters;
  if (parts.size() == 2 && whole.bytes >= 4) {
    handler = by_width(whole, vectorized<pack_halves>(), vectorized<pack_words>());
  }
  decoder.emit(handler, std::span(&to, 1), parts, Flow::kMerge).mode.type = whole;
}

std::span<const Opcode> move_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
