// Loads and stores.
#include "sim/ptx/decode/opcodes/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

MemoryUse take_access_modifiers(Decoder& decoder) {
  MemoryUse use = take_accessed_space(decoder);
  use.elements = take_vector_length(decoder);
  use.legacy = decoder.take(".volatile");
  use.strong = take_ordering(decoder, use) || use.legacy;
  if (use.legacy) use.scope = Scope::kSystem;
  return use;
}

std::span<const Term> elements_of(const Term& term, const MemoryUse& use) {
  const auto terms = term.form == Term::Form::kVector ? std::span(term.items) : std::span(&term, 1);
  Decoder::require(terms.size() == use.elements);
  return terms;
}

// ldu, like ld.global.nc, is for data that nothing writes.
template <bool kUniform>
void decode_load(Decoder& decoder) {
  const Cache cache = take_cache(decoder);
  MemoryUse use = take_access_modifiers(decoder);
  use.reads = true;
  const bool may_be_global = use.space == Space::kGlobal || use.space == Space::kGeneric;
  if (may_be_global && !use.strong) use.cache = kUniform ? Cache::kReadOnly : cache;
  const Type type = decoder.take_type();
  const bool extends = type.is_signed() && type.bytes < 4;
  std::vector<Operand> outputs;
  std::vector<Operand> loaded;
  std::vector<Operand> parameters;
  for (const Term& term : elements_of(decoder.term(0), use)) {
    const auto skip = static_cast<uint32_t>(outputs.size() * type.bytes);
    if (const auto value = decoder.kernel_parameter(decoder.term(1), skip, type)) {
      parameters.push_back(*value);
    }
    outputs.push_back(decoder.output(term, type));
    loaded.push_back(extends ? decoder.temporary(type) : outputs.back());
  }
  // The kernel's own parameters are presets, so loading one is only a move.
  const bool is_preset = parameters.size() == outputs.size();
  if (!is_preset) emit_access(decoder, decoder.term(1), 0, use, type, loaded);
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (is_preset) decoder.move(loaded[index], parameters[index], type);
    if (extends) emit_extension(decoder, outputs[index], loaded[index], type);
  }
}

void decode_store(Decoder& decoder) {
  MemoryUse use = take_access_modifiers(decoder);
  use.writes = true;
  const Type type = decoder.take_type();
  std::vector<Operand> values;
  for (const Term& term : elements_of(decoder.term(1), use)) {
    values.push_back(decoder.input(term, type));
  }
  Instruction& store = emit_access(decoder, decoder.term(0), 0, use, type, values);
  if (decoder.take(".async")) emit_store_completion(decoder, store);
}

void decode_prefetch(Decoder&) {}

// A policy only steers the caches.
void decode_cache_policy(Decoder& decoder) {
  decoder.move(decoder.output(0, kU64), decoder.constant(0, kU64), kU64);
}

constexpr auto kMemoryOpcodes = std::to_array<Opcode>({
    {"ld", decode_load<false>},
    {"ldu", decode_load<true>},
    {"st", decode_store},
    {"cp", decode_asynchronous_copy},
    {"tensormap", decode_tensor_map},
    {"mapa", decode_map_address},
    {"getctarank", decode_rank_of_address},
    {"prefetch", decode_prefetch},
    {"prefetchu", decode_prefetch},
    {"createpolicy", decode_cache_policy},
});

}  // namespace

uint8_t take_vector_length(Decoder& decoder) {
  const auto vector = decoder.take_one({".v2", ".v4", ".v8"});
  return vector ? 2 << *vector : 1;
}

Cache take_cache(Decoder& decoder) {
  const bool bypasses = decoder.take_one({".cg", ".cv"}).has_value();
  if (decoder.take(".nc")) return Cache::kReadOnly;
  return bypasses ? Cache::kCoherent : Cache::kOwn;
}

Instruction& emit_access(Decoder& decoder, const Term& address, int64_t skip, MemoryUse use,
                         Type type, std::vector<Operand> values) {
  Decoder::Pointer pointer = decoder.address(address, use.space);
  pointer.offset = static_cast<int64_t>(static_cast<uint64_t>(pointer.offset) + skip);
  return emit_access(decoder, pointer, use, type, std::move(values));
}

Instruction& emit_access(Decoder& decoder, const Decoder::Pointer& pointer, MemoryUse use,
                         Type type, std::vector<Operand> values) {
  Decoder::require(type != kPred);
  use.space = pointer.space;
  use.is_slot = pointer.is_slot;
  use.strong = use.strong && use.space != Space::kLocal;
  if (use.writes) values.insert(values.begin(), pointer.base);
  Instruction& instruction =
      use.writes
          ? decoder.emit({Op::kStore, type}, {}, values, Flow::kAccess)
          : decoder.emit({Op::kLoad, type}, values, std::span(&pointer.base, 1), Flow::kAccess);
  instruction.immediate = pointer.offset;
  instruction.memory = use;
  return instruction;
}

std::span<const Opcode> memory_opcodes() {
  return kMemoryOpcodes;
}

}  // namespace heddle::sim::ptx
