// Instructions through which the lanes of a warp exchange values.
#include "sim/ptx/decode/opcodes/common.hpp"

namespace heddle::sim::ptx {
namespace {

void emit_rendezvous(Decoder& decoder, const Operation& operation,
                     std::initializer_list<Operand> outputs,
                     std::initializer_list<Operand> inputs) {
  Decoder::require(decoder.take(".sync"));
  decoder.emit(operation, outputs, inputs, Flow::kExchange);
}

// For `d` and for `d|p`.
std::pair<Operand, Operand> value_and_predicate(Decoder& decoder) {
  const Term& term = decoder.term(0);
  if (term.form != Term::Form::kPair) return {decoder.output(term, kU32), decoder.temporary(kPred)};
  return {decoder.output(term.items[0], kU32), decoder.output(term.items[1], kPred)};
}

void decode_shuffle(Decoder& decoder) {
  constexpr std::array kOps = {Op::kShuffleUp, Op::kShuffleDown, Op::kShuffleButterfly,
                               Op::kShuffleIndex};
  const Op op = kOps[decoder.need_one({".up", ".down", ".bfly", ".idx"})];
  Decoder::require(decoder.take(".b32"));
  const auto [value, in_range] = value_and_predicate(decoder);
  emit_rendezvous(decoder, {op}, {value, in_range},
                  {decoder.input(1, kU32), decoder.input(2, kU32), decoder.input(3, kU32),
                   decoder.input(4, kU32)});
}

void decode_vote(Decoder& decoder) {
  constexpr std::array kOps = {Op::kVoteAll, Op::kVoteAny, Op::kVoteUniform, Op::kBallot};
  const Op op = kOps[decoder.need_one({".all", ".any", ".uni", ".ballot"})];
  const Type type = decoder.take_type();
  emit_rendezvous(decoder, {op, type}, {decoder.output(0, type)},
                  {decoder.input(1, kPred), decoder.input(2, kU32)});
}

void decode_match(Decoder& decoder) {
  const Op op = decoder.need_one({".all", ".any"}) == 0 ? Op::kMatchAll : Op::kMatchAny;
  const Type type = decoder.take_type();
  const auto [lanes, all] = value_and_predicate(decoder);
  emit_rendezvous(decoder, {op, type}, {lanes, all},
                  {decoder.input(1, type), decoder.input(2, kU32)});
}

void decode_reduce(Decoder& decoder) {
  const Combine combine{decoder.need_one({".add", ".min", ".max", ".and", ".or", ".xor"})};
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer() && type.bytes == 4);
  emit_rendezvous(decoder, {.op = Op::kReduce, .type = type, .combine = combine},
                  {decoder.output(0, type)}, {decoder.input(1, type), decoder.input(2, kU32)});
}

void decode_election(Decoder& decoder) {
  const auto [leader, is_leader] = value_and_predicate(decoder);
  emit_rendezvous(decoder, {Op::kElect}, {leader, is_leader},
                  {decoder.constant(0, kU32), decoder.input(1, kU32)});
}

void decode_active_mask(Decoder& decoder) {
  const Type type = decoder.take_type();
  decoder.simple({Op::kActiveMask, type}, type, {});
}

constexpr auto kWarpOpcodes = std::to_array<Opcode>({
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
  emit_rendezvous(decoder, {Op::kWarpBarrier}, {}, {members});
}

std::span<const Opcode> warp_opcodes() {
  return kWarpOpcodes;
}

}  // namespace heddle::sim::ptx
