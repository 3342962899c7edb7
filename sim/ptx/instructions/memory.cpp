// Plain loads and stores. `Element` is an unsigned integer of the size of one vector element.
#include <cstring>

#include "sim/ptx/instructions/addressing.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr size_t kShortSpan = 256;
// The next warps will probably want what follows a coalesced access.
constexpr size_t kPrefetchDistance = 1024;

template <class Element>
Element& element_at(void* memory, size_t index) {
  return *reinterpret_cast<Element*>(static_cast<std::byte*>(memory) + index);
}

// Whether the lanes' elements lie side by side, as in a row.
bool is_like_row(const LaneAccess& access, const Backing& backing, size_t element_bytes) {
  return access.lanes == kAllLanes && access.contiguous && access.bytes == element_bytes &&
         backing.lane_stride == 0;
}

// Calls visit(lane, index into the backing memory).
template <class Element, class Visit>
void for_each_lane(const LaneAccess& access, const Backing& backing, Visit visit) {
  if (is_like_row(access, backing, sizeof(Element))) {
    const size_t first = access.lowest;
    HEDDLE_INDEPENDENT_LANES
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; ++lane) visit(lane, first + lane * sizeof(Element));
  } else if (access.lanes == kAllLanes && backing.lane_stride == 0) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) visit(lane, access.offsets[lane]);
  } else {
    for (const uint32_t lane : each(access.lanes)) visit(lane, backing.index(access, lane));
  }
}

// All the states under an access, or-ed together.
template <class Element>
Element states_under(const LaneAccess& access, const Backing& backing) {
  const size_t span = access.highest - access.lowest + access.bytes;
  if (span <= kShortSpan && span >= sizeof(uint64_t) && backing.lane_stride == 0) {
    // Quicker than going lane by lane, and usually the bytes between are defined too.
    const auto word_at = [first = backing.states + access.lowest](size_t index) {
      uint64_t word = 0;  // It need not be aligned.
      std::memcpy(&word, first + index, sizeof(word));
      return word;
    };
    uint64_t between = word_at(span - sizeof(uint64_t));
    for (size_t skip = 0; skip + sizeof(uint64_t) < span; skip += sizeof(uint64_t)) {
      between |= word_at(skip);
    }
    if (between == 0) return 0;
  }
  Element all = 0;
  for (size_t skip = 0; skip < access.bytes; skip += sizeof(Element)) {
    ByteState* states = backing.states + skip;
    for_each_lane<Element>(access, backing, [&all, states](size_t, size_t index) {
      all |= element_at<Element>(states, index);
    });
  }
  return all;
}

[[gnu::noinline]] void announce_load(Warp& warp, const LaneAccess& access,
                                     const KnownWindow& window) {
  Grid& grid = warp.grid;
  if (access.contiguous) {
    __builtin_prefetch(access.data + access.lowest + kPrefetchDistance);
    __builtin_prefetch(access.data + access.highest + kPrefetchDistance);
  }
  Range previous;
  access.for_each_run(access.lanes, [&](uint32_t lane, uint32_t count) {
    const Range range = Range::sized(access.address(lane), count * access.bytes);
    if (previous.contains(range)) return;
    previous = range;
    if (grid.environment->read(window, range, warp.origin(*access.instruction, lane))) return;
    previous = {};
    for (uint32_t other = lane; other < lane + count; ++other) {
      note_undefined(warp, access, window, other);
    }
  });
  if (grid.checks_races && !window.is_read_only) grid.races.check(warp, access, access.lanes);
}

[[gnu::noinline]] void announce_undefined_store(Warp& warp, const LaneAccess& access,
                                                const Window& window) {
  const Instruction& store = *access.instruction;
  const uint32_t size = store.mode.type.bytes;
  for (uint32_t element = 0; element < store.memory.elements; ++element) {
    const Taint& taint = taint_of(warp, store.input(1 + element));
    require_defined(warp, store, taint, access.lanes & taint.computed,
                    "stores a result computed from it");
    for (const uint32_t lane : each(access.lanes)) {
      warp.grid.environment->write(
          window, Range::sized(access.address(lane) + element * size, size),
          taint.state(lane) != ByteState::kUndefined, warp.origin(store, lane));
    }
  }
}

bool stores_undefined(const Warp& warp, const LaneAccess& access) {
  if (warp.tainted_rows == 0) return false;
  return std::ranges::any_of(access.instruction->inputs().subspan(1), [&](const Operand& value) {
    return (taint_of(warp, value).undefined & access.lanes) != 0;
  });
}

[[gnu::noinline]] void announce_store(Warp& warp, const LaneAccess& access, const Window& window) {
  Grid& grid = warp.grid;
  if (stores_undefined(warp, access)) {
    announce_undefined_store(warp, access, window);
  } else {
    access.for_each_run(access.lanes, [&](uint32_t lane, uint32_t count) {
      grid.environment->write(window, Range::sized(access.address(lane), count * access.bytes),
                              true, warp.origin(*access.instruction, lane));
    });
  }
  if (grid.checks_races) grid.races.check(warp, access, access.lanes);
}

// A polling loop may store what is there already, and is no nearer its end for that.
[[gnu::noinline]] bool changes_memory(const Warp& warp, const LaneAccess& access) {
  for (const uint32_t lane : each(access.lanes)) {
    for (uint32_t index = 0; index < access.bytes; ++index) {
      const std::byte present = access.data[size_t{access.offsets[lane]} + index];
      if (present != stored_byte(warp, *access.instruction, lane, index)) return true;
    }
  }
  return false;
}

template <class Element>
void load(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_access(warp, instruction, lanes, [&](const LaneAccess& access, const Backing& backing) {
    if (backing.window != nullptr) {
      if (GlobalMemory::is_shared_with_environment(*backing.window)) {
        announce_load(warp, access, *backing.window);
      }
    } else if (backing.states != nullptr) {
      if (states_under<Element>(access, backing) != 0) {
        for (const uint32_t lane : each(access.lanes)) note_states(warp, access, backing, lane);
      }
      if (access.space == Space::kShared) check_shared_races(warp, access, access.lanes);
    }
    std::byte* data = access.data;
    for (const Operand& output : instruction.outputs()) {
      auto* row = warp.row<detail::Cell<Element>>(output);
      for_each_lane<Element>(access, backing, [row, data](size_t lane, size_t index) {
        row[lane] = element_at<Element>(data, index);
      });
      data += sizeof(Element);
    }
  });
}

template <class Element>
void define_states(Warp& warp, const LaneAccess& access, const Backing& backing) {
  constexpr auto kOutsideBytes = Element(0x0101010101010101 * uint8_t(ByteState::kOutside));
  const Element states = states_under<Element>(access, backing);
  if ((states & kOutsideBytes) != 0 || stores_undefined(warp, access)) {
    for (const uint32_t lane : each(access.lanes)) store_states(warp, access, backing, lane);
    return;
  }
  for (size_t skip = 0; states != 0 && skip < access.bytes; skip += sizeof(Element)) {
    ByteState* first = backing.states + skip;
    for_each_lane<Element>(
        access, backing, [first](size_t, size_t index) { element_at<Element>(first, index) = 0; });
  }
}

template <class Element>
void store(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_access(warp, instruction, lanes, [&](const LaneAccess& access, const Backing& backing) {
    if (backing.window == nullptr) {
      define_states<Element>(warp, access, backing);
      if (access.space == Space::kShared) check_shared_races(warp, access, access.lanes);
    } else if (GlobalMemory::is_shared_with_environment(*backing.window)) {
      announce_store(warp, access, *backing.window);
    }
    if (access.space != Space::kLocal && (!warp.spin.polled() || changes_memory(warp, access))) {
      ++warp.grid.changes;
    }
    std::byte* data = access.data;
    for (const Operand& input : instruction.inputs().subspan(1)) {
      const auto* row = warp.row<detail::Cell<Element>>(input);
      for_each_lane<Element>(access, backing, [row, data](size_t lane, size_t index) {
        element_at<Element>(data, index) = static_cast<Element>(row[lane]);
      });
      data += sizeof(Element);
    }
  });
}

template <class Element>
Handler plain_handler(bool writes) {
  return writes ? fastest<store<Element>>() : fastest<load<Element>>();
}

Handler handler_for(const MemoryUse& use, Type type) {
  if (use.strong) return run_strong_access;
  const std::array handlers = {
      plain_handler<uint8_t>(use.writes), plain_handler<uint16_t>(use.writes),
      plain_handler<uint32_t>(use.writes), plain_handler<uint64_t>(use.writes)};
  return handlers[std::countr_zero(type.bytes)];
}

MemoryUse take_use(Decoder& decoder) {
  MemoryUse use{.space = decoder.take_space()};
  const auto vector = decoder.take_one({".v2", ".v4", ".v8"});
  use.elements = vector ? 2 << *vector : 1;
  use.legacy = decoder.take(".volatile");
  use.strong = take_ordering(decoder, use) || use.legacy;
  if (use.legacy) use.scope = Scope::kSystem;
  decoder.take_one({".weak", ".mmio", ".nc"});
  ignore_cache_hints(decoder);
  return use;
}

std::span<const Term> elements_of(const Term& term, const MemoryUse& use) {
  const auto terms = term.form == Term::Form::kVector ? std::span(term.items) : std::span(&term, 1);
  Decoder::require(terms.size() == use.elements);
  return terms;
}

void decode_load(Decoder& decoder) {
  MemoryUse use = take_use(decoder);
  use.reads = true;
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
  const bool is_preset = parameters.size() == outputs.size();
  if (!is_preset) emit_access(decoder, decoder.term(1), 0, use, type, loaded);
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (is_preset) decoder.move(loaded[index], parameters[index], type);
    if (extends) emit_extension(decoder, outputs[index], loaded[index], type);
  }
}

void decode_store(Decoder& decoder) {
  MemoryUse use = take_use(decoder);
  use.writes = true;
  const Type type = decoder.take_type();
  std::vector<Operand> values;
  for (const Term& term : elements_of(decoder.term(1), use)) {
    values.push_back(decoder.input(term, type));
  }
  emit_access(decoder, decoder.term(0), 0, use, type, values);
}

void decode_prefetch(Decoder& decoder) {
  decoder.take_space();
  ignore_cache_hints(decoder);
}

// A policy only steers the caches.
void decode_cache_policy(Decoder& decoder) {
  decoder.ignore_prefixed(".");
  decoder.move(decoder.output(0, kU64), decoder.constant(0, kU64), kU64);
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"ld", decode_load},
    {"ldu", decode_load},
    {"st", decode_store},
    {"cp", decode_asynchronous_copy},
    {"prefetch", decode_prefetch},
    {"prefetchu", decode_prefetch},
    {"createpolicy", decode_cache_policy},
});

}  // namespace

void ignore_cache_hints(Decoder& decoder) {
  decoder.take_one({".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt"});
  decoder.ignore_prefixed(".L1");
  decoder.ignore_prefixed(".L2");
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
  const Handler handler = handler_for(use, type);
  if (use.writes) values.insert(values.begin(), pointer.base);
  Instruction& instruction =
      use.writes ? decoder.emit(handler, {}, values, Flow::kAccess)
                 : decoder.emit(handler, values, std::span(&pointer.base, 1), Flow::kAccess);
  instruction.immediate = pointer.offset;
  instruction.mode.type = type;
  instruction.memory = use;
  return instruction;
}

std::span<const Opcode> memory_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
