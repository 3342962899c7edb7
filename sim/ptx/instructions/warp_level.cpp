// Instructions through which the lanes of a warp talk. Their handlers run once the lanes have met
// (synchronization.hpp), and read what each brought from the warp's exchange.
#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

enum Shuffle : uint8_t { kUp, kDown, kButterfly, kIndex };
enum Vote : uint8_t { kAll, kAny, kUniform, kBallot };
enum Reduction : uint8_t { kAdd, kMin, kMax, kAnd, kOr, kXor };

Mask partners(const Exchange& exchange, uint32_t lane) {
  return exchange.members[lane] & exchange.present;
}

void taint_result(Warp& warp, const Instruction& instruction, Mask lanes, Mask undefined,
                  Mask computed) {
  if (warp.tainted_rows == 0 && undefined == 0) return;
  Taint taint = warp.exchange.taint;
  taint.undefined = undefined;
  taint.computed = computed;
  set_taint(warp, instruction.operands[0], lanes, taint);
  if (instruction.output_count > 1) set_taint(warp, instruction.operands[1], lanes, {});
}

template <Shuffle kShuffle>
void shuffle(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Exchange& exchange = warp.exchange;
  const uint32_t* choices = warp.row<uint32_t>(instruction.input(1));
  const uint32_t* limits = warp.row<uint32_t>(instruction.input(2));
  std::array<int32_t, kLanes> sources;
  Mask in_range = 0;
  for (int32_t lane = 0; lane < int32_t{kLanes}; ++lane) {
    const auto choice = static_cast<int32_t>(choices[lane] % kLanes);
    const auto segment = static_cast<int32_t>((limits[lane] >> 8) % kLanes);
    const int32_t limit =
        (lane & segment) | (static_cast<int32_t>(limits[lane] % kLanes) & ~segment);
    int32_t source = (lane & segment) | (choice & ~segment);
    if (kShuffle == kUp) source = lane - choice;
    if (kShuffle == kDown) source = lane + choice;
    if (kShuffle == kButterfly) source = lane ^ choice;
    const bool is_valid = kShuffle == kUp ? source >= limit : source <= limit;
    sources[lane] = is_valid ? source : lane;
    in_range |= kLaneBits[lane] & -Mask{is_valid};
  }
  // PTX leaves open what comes from a lane that takes no part. GPUs give zero.
  uint32_t* results = warp.row<uint32_t>(instruction.operands[0]);
  const Mask present = exchange.present;
  for (const uint32_t lane : each(lanes)) {
    results[lane] = (present >> sources[lane] & 1) != 0 ? exchange.values[sources[lane]] : 0;
  }
  warp.set_predicate(instruction.operands[1], lanes, in_range);
  Mask undefined = 0;
  Mask computed = 0;
  for (const uint32_t lane : each((exchange.taint.undefined & present) != 0 ? lanes : 0)) {
    undefined |= ((exchange.taint.undefined & present) >> sources[lane] & 1) << lane;
    computed |= (exchange.taint.computed >> sources[lane] & 1) << lane;
  }
  taint_result(warp, instruction, lanes, undefined, computed);
}

// Calls compute(partners) once for each group of lanes, and gives them all its result. That is
// undefined only if all that they brought is, since code masks off the lanes that it does not want.
template <class Compute>
void for_each_group(Warp& warp, const Instruction& instruction, Mask lanes, Compute compute) {
  Mask undefined = 0;
  for (Mask left = lanes; left != 0;) {
    const Mask group = partners(warp.exchange, first_lane(left)) | (left & -left);
    const uint32_t result = compute(group);
    for (const uint32_t lane : each(group & left)) warp.set(instruction.operands[0], lane, result);
    if ((group & ~warp.exchange.taint.undefined) == 0) undefined |= group;
    left &= ~group;
  }
  taint_result(warp, instruction, lanes, undefined, undefined);
}

void vote(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_group(warp, instruction, lanes, [&](Mask group) {
    const Mask ayes = warp.exchange.predicates & group;
    const std::array<uint32_t, 4> results = {ayes == group, ayes != 0, ayes == group || ayes == 0,
                                             ayes};
    return results[instruction.mode.variant];
  });
}

Mask lanes_with_value(const Exchange& exchange, Mask group, uint64_t value) {
  Mask matches = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    matches |= kLaneBits[lane] & -Mask{exchange.values[lane] == value};
  }
  return matches & group;
}

void match(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const uint32_t lane : each(lanes)) {
    const Mask group = partners(warp.exchange, lane);
    const Mask matches = lanes_with_value(warp.exchange, group, warp.exchange.values[lane]);
    const bool wants_all = instruction.mode.variant == kAll;
    warp.set(instruction.operands[0], lane, wants_all && matches != group ? 0 : matches);
    warp.set(instruction.operands[1], lane, matches == group);
  }
  taint_result(warp, instruction, lanes, warp.exchange.taint.undefined,
               warp.exchange.taint.undefined);
}

void reduce(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_group(warp, instruction, lanes, [&](Mask group) {
    const auto value_of = [&](uint32_t lane) {
      return static_cast<int64_t>(integer_value(warp.exchange.values[lane], instruction.mode.type));
    };
    int64_t result = value_of(first_lane(group));
    for (const uint32_t lane : each(group & (group - 1))) {
      const int64_t value = value_of(lane);
      const std::array results = {result + value, std::min(result, value), std::max(result, value),
                                  result & value, result | value,          result ^ value};
      result = results[instruction.mode.variant];
    }
    return static_cast<uint32_t>(result);
  });
}

void synchronize(Warp& warp, const Instruction&, Mask lanes) {
  while (lanes != 0) {
    const Mask group = partners(warp.exchange, first_lane(lanes)) | (lanes & -lanes);
    order_lanes(warp, group);
    lanes &= ~group;
  }
}

void elect(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const uint32_t lane : each(lanes)) {
    const uint32_t leader = first_lane(partners(warp.exchange, lane));
    warp.set(instruction.operands[0], lane, leader);
    warp.set(instruction.operands[1], lane, lane == leader);
  }
  taint_result(warp, instruction, lanes, 0, 0);
}

void active_mask(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const uint32_t lane : each(lanes)) warp.set(instruction.operands[0], lane, lanes);
}

void emit_rendezvous(Decoder& decoder, Handler handler, std::initializer_list<Operand> outputs,
                     std::initializer_list<Operand> inputs, Mode mode) {
  Decoder::require(decoder.take(".sync"));
  Instruction& instruction = decoder.emit(handler, outputs, inputs, Flow::kExchange);
  instruction.control = Control::kRendezvous;
  instruction.mode = mode;
}

// For `d` and for `d|p`.
std::pair<Operand, Operand> value_and_predicate(Decoder& decoder) {
  const Term& term = decoder.term(0);
  if (term.form != Term::Form::kPair) return {decoder.output(term, kU32), decoder.temporary(kPred)};
  return {decoder.output(term.items[0], kU32), decoder.output(term.items[1], kPred)};
}

void decode_shuffle(Decoder& decoder) {
  const std::array handlers = {fastest<shuffle<kUp>>(), fastest<shuffle<kDown>>(),
                               fastest<shuffle<kButterfly>>(), fastest<shuffle<kIndex>>()};
  const Handler handler = handlers[decoder.need_one({".up", ".down", ".bfly", ".idx"})];
  Decoder::require(decoder.take(".b32"));
  const auto [value, in_range] = value_and_predicate(decoder);
  emit_rendezvous(decoder, handler, {value, in_range},
                  {decoder.input(1, kU32), decoder.input(2, kU32), decoder.input(3, kU32),
                   decoder.input(4, kU32)},
                  {});
}

void decode_vote(Decoder& decoder) {
  const uint8_t kind = decoder.need_one({".all", ".any", ".uni", ".ballot"});
  emit_rendezvous(decoder, vote, {decoder.output(0, decoder.take_type())},
                  {decoder.input(1, kPred), decoder.input(2, kU32)}, {.variant = kind});
}

void decode_match(Decoder& decoder) {
  const uint8_t kind = decoder.need_one({".all", ".any"});
  const auto [lanes, all] = value_and_predicate(decoder);
  emit_rendezvous(decoder, match, {lanes, all},
                  {decoder.input(1, decoder.take_type()), decoder.input(2, kU32)},
                  {.variant = kind});
}

void decode_reduce(Decoder& decoder) {
  const uint8_t kind = decoder.need_one({".add", ".min", ".max", ".and", ".or", ".xor"});
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer() && type.bytes == 4);
  emit_rendezvous(decoder, reduce, {decoder.output(0, type)},
                  {decoder.input(1, type), decoder.input(2, kU32)},
                  {.type = type, .variant = kind});
}

void decode_election(Decoder& decoder) {
  const auto [leader, is_leader] = value_and_predicate(decoder);
  emit_rendezvous(decoder, elect, {leader, is_leader},
                  {decoder.constant(0, kU32), decoder.input(1, kU32)}, {});
}

void decode_active_mask(Decoder& decoder) {
  decoder.simple(active_mask, decoder.take_type(), {});
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"shfl", decode_shuffle},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_reduce},
    {"elect", decode_election},
    {"activemask", decode_active_mask},
});

}  // namespace

void decode_warp_barrier(Decoder& decoder) {
  const Operand members = decoder.input(0, kU32);
  emit_rendezvous(decoder, synchronize, {}, {members}, {});
}

std::span<const Opcode> warp_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
