// Atomic updates and fences.
#include <algorithm>

#include "sim/ptx/decode/opcodes/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

// The widest vector that one lane can update.
constexpr uint32_t kLargestUpdate = 16;

template <bool kReturns>
void decode_update(Decoder& decoder) {
  MemoryUse use = take_accessed_space(decoder);
  use.reads = use.writes = use.strong = true;
  // From compute_100 on, atomicCAS names the order .relaxed. Unlike cuda::atomic, it has no scope.
  const bool has_scope = std::ranges::any_of(std::array{".cta", ".cluster", ".gpu", ".sys"},
                                             [&](const char* scope) { return decoder.has(scope); });
  const bool has_order = take_ordering(decoder, use);
  use.legacy = !has_order || (!has_scope && use.order == MemoryOrder::kRelaxed);
  use.elements = take_vector_length(decoder);
  const bool is_vector = use.elements > 1;
  const Combine combine{decoder.need_one(
      {".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec", ".exch", ".cas"})};
  use.swaps = combine == Combine::kCompareAndSwap;
  const Type type = decoder.take_type();
  Decoder::require(type != kPred && (combine == Combine::kAdd || (!type.is_float() && !is_vector)));
  Decoder::require(use.elements * type.bytes <= kLargestUpdate);
  const Decoder::Pointer pointer = decoder.address(decoder.term(kReturns), use.space);
  use.space = pointer.space;
  const auto element = [&](size_t index, size_t part) -> const Term& {
    const Term& term = decoder.term(index);
    Decoder::require(!is_vector || term.items.size() == use.elements);
    return is_vector ? term.items[part] : term;
  };
  std::vector<Operand> outputs;
  std::vector<Operand> inputs = {pointer.base};
  for (size_t part = 0; part < use.elements; ++part) {
    if (kReturns) outputs.push_back(decoder.output(element(0, part), type));
    inputs.push_back(decoder.input(element(kReturns + 1, part), type));
  }
  if (use.swaps) inputs.push_back(decoder.input(kReturns + 2, type));
  Instruction& instruction = decoder.emit({.op = Op::kUpdate, .type = type, .combine = combine},
                                          outputs, inputs, Flow::kAccess);
  instruction.immediate = pointer.offset;
  instruction.memory = use;
  if (!kReturns && decoder.take(".async")) emit_store_completion(decoder, instruction);
}

void decode_fence(Decoder& decoder) {
  if (decoder.take(".proxy")) {
    if (!decoder.take(".async")) return decode_tensor_map_fence(decoder);
    const Space space = decoder.take_space();
    decoder.emit({Op::kProxyFence}, {}, {}).memory.space = space;
    return;
  }
  // It publishes the setting up of mbarriers to the rest of a cluster, and nothing else.
  if (decoder.take(".mbarrier_init")) {
    Decoder::require(decoder.take(".release") && decoder.take(".cluster"));
    decoder.emit({Op::kMbarrierFence}, {}, {});
    return;
  }
  MemoryUse use{.order = MemoryOrder::kAcquireRelease};
  take_ordering(decoder, use);
  decoder.emit({Op::kFence}, {}, {}).memory = use;
}

void decode_membar(Decoder& decoder) {
  const auto scope = Scope{decoder.need_one({".cta", ".cluster", ".gl", ".sys"})};
  decoder.emit({Op::kFence}, {}, {}).memory = {.order = MemoryOrder::kSequential, .scope = scope};
}

constexpr auto kAtomicOpcodes = std::to_array<Opcode>({
    {"atom", decode_update<true>},
    {"red", decode_update<false>},
    {"mbarrier", decode_mbarrier},
    {"fence", decode_fence},
    {"membar", decode_membar},
});

}  // namespace

bool take_ordering(Decoder& decoder, MemoryUse& use) {
  if (const auto scope = decoder.take_one({".cta", ".cluster", ".gpu", ".sys"})) {
    use.scope = Scope{*scope};
  }
  const auto order = decoder.take_one({".relaxed", ".acquire", ".release", ".acq_rel", ".sc"});
  if (order) use.order = MemoryOrder{*order};
  return order.has_value();
}

std::span<const Opcode> atomic_opcodes() {
  return kAtomicOpcodes;
}

}  // namespace heddle::sim::ptx
