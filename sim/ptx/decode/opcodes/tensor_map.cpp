// A kernel's changes to a tensor map, and the fences that publish them.
#include "sim/ptx/tensor_map.hpp"

#include <cstddef>

#include "sim/ptx/decode/opcodes/cluster.hpp"
#include "sim/ptx/load/directives.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr int kFirstVersionWithByteStrides = 85;

struct MapField {
  uint32_t offset = 0;
  uint8_t bytes = 1;
  uint32_t count = 0;  // If it has a value for each axis, which an operand then picks.
};

constexpr Names<MapField, 10> kMapFields = {{
    {".global_address", {offsetof(TensorMap, address), 8}},
    {".global_stride", {offsetof(TensorMap, strides), 8, kMostTensorAxes - 1}},
    {".global_dim", {offsetof(TensorMap, extents), 4, kMostTensorAxes}},
    {".box_dim", {offsetof(TensorMap, box), 2, kMostTensorAxes}},
    {".element_stride", {offsetof(TensorMap, steps), 1, kMostTensorAxes}},
    {".rank", {offsetof(TensorMap, last_axis)}},
    {".elemtype", {offsetof(TensorMap, element)}},
    {".interleave_layout", {offsetof(TensorMap, interleave)}},
    {".swizzle_mode", {offsetof(TensorMap, swizzle)}},
    {".fill_mode", {offsetof(TensorMap, fills_nan)}},
}};

MapField take_map_field(Decoder& decoder) {
  for (const auto& [name, field] : kMapFields) {
    if (decoder.take(name)) return field;
  }
  Decoder::refuse();
}

void decode_replacement(Decoder& decoder) {
  Decoder::require(decoder.take(".tile") && decoder.take(".b1024"));
  const MapField field = take_map_field(decoder);
  if (field.offset == offsetof(TensorMap, strides)) {
    Lexer lexer(decoder.unit().text, 0);
    if (read_header(lexer).version < kFirstVersionWithByteStrides) {
      Decoder::refuse("before CUDA 12.5 its stride has another unit");
    }
  }
  MemoryUse use = take_accessed_space(decoder);
  use.elements = 1;
  use.writes = true;
  const Type given = decoder.take_type();
  Decoder::require((given.bytes == 8) == (field.bytes == 8));
  uint64_t axis = 0;
  if (field.count != 0) {
    axis = decoder.term(1).value;
    Decoder::require(decoder.term(1).is_number() && axis < kMostTensorAxes);
    if (axis >= field.count) return;  // No copy uses a fifth stride.
  }
  emit_access(decoder, decoder.term(0), static_cast<int64_t>(field.offset + axis * field.bytes),
              use, {Family::kBits, field.bytes}, {decoder.input(field.count != 0 ? 2 : 1, given)});
}

void emit_lanes_meeting(Decoder& decoder) {
  const Operand members = decoder.temporary(kU32);
  decoder.emit({Op::kActiveMask, kU32}, {members}, {});
  decoder.emit({Op::kWarpBarrier}, {}, {members}, Flow::kExchange);
}

// The lanes meet, and each then copies the whole map.
void decode_fenced_copy(Decoder& decoder) {
  for (const char* needed : {".global", ".shared::cta", ".sync", ".aligned"}) {
    Decoder::require(decoder.take(needed));
  }
  Decoder::require(decoder.has(".release") && decoder.term(2).value == sizeof(TensorMap));
  emit_lanes_meeting(decoder);
  for (int64_t skip = 0; skip < int64_t{sizeof(TensorMap)}; skip += 8) {
    const Operand word = decoder.temporary(kU64);
    emit_access(decoder, decoder.term(1), skip,
                {.space = Space::kShared, .elements = 1, .reads = true}, kU64, {word});
    emit_access(decoder, decoder.term(0), skip,
                {.space = Space::kGlobal, .elements = 1, .writes = true}, kU64, {word});
  }
  emit_lanes_meeting(decoder);
  decode_tensor_map_fence(decoder);
}

}  // namespace

void decode_tensor_map(Decoder& decoder) {
  decoder.need_one({".replace", ".cp_fenceproxy"}) == 0 ? decode_replacement(decoder)
                                                        : decode_fenced_copy(decoder);
}

// An acquiring fence counts for every map, and not just for the one that it names.
void decode_tensor_map_fence(Decoder& decoder) {
  Decoder::require(decoder.take(".tensormap::generic"));
  MemoryUse use;
  Decoder::require(take_ordering(decoder, use));
  decoder.emit({Op::kTensorMapFence}, {}, {}).memory = use;
}

}  // namespace heddle::sim::ptx
