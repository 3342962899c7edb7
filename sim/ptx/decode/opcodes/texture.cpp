// Textures and surfaces. texture_form.hpp describes the operations that they become.
#include "sim/ptx/decode/opcodes/common.hpp"
#include "sim/ptx/decode/texture_form.hpp"

namespace heddle::sim::ptx {
namespace {

using TextureAction = TextureForm::Action;

// With the type of a handle, so that routes.hpp traces the texels to it.
constexpr Operation kFetch = {Op::kFetchTexture, kU64};

Geometry take_geometry(Decoder& decoder) {
  constexpr auto kGeometries = std::to_array<Geometry>(
      {{1}, {2}, {3}, {1, true}, {2, true}, {2, false, true}, {2, true, true}});
  return kGeometries[decoder.need_one({".1d", ".2d", ".3d", ".a1d", ".a2d", ".cube", ".acube"})];
}

// The elements of a vector, or the term alone. There must be `least` of them.
std::span<const Term> terms_in(const Term& term, size_t least) {
  const auto terms = term.form == Term::Form::kVector ? std::span(term.items) : std::span(&term, 1);
  Decoder::require(terms.size() >= least);
  return terms;
}

// `address` is `[handle]` or `[handle, coordinates]`, as `items` says.
Operand handle_in(Decoder& decoder, const Term& address, size_t items) {
  Decoder::require(address.form == Term::Form::kAddress && !address.items.empty());
  if (address.items.size() != items || !decoder.is_register(address.items[0].name)) {
    Decoder::refuse("texture references and separate samplers are not modelled");
  }
  return decoder.input(address.items[0], kU64);
}

size_t coordinate_count(Geometry geometry) {
  return geometry.is_cube ? 3 : geometry.dimensions;
}

std::vector<Operand> fetch_inputs(Decoder& decoder, TextureForm& form) {
  std::vector<Operand> inputs(FetchInput::kCount, decoder.constant(0, kU32));
  const auto read = [&](size_t first, std::span<const Term> terms, size_t count, Type type) {
    for (size_t index = 0; index < count; ++index) {
      inputs[first + index] = decoder.input(terms[index], type);
    }
  };
  const Type type = decoder.take_type();
  Decoder::require(type == kF32 || (type == kS32 && !form.geometry.is_cube &&
                                    form.action == TextureAction::kSample));
  form.has_integer_coordinates = type == kS32;
  inputs[0] = handle_in(decoder, decoder.term(1), 2);
  const size_t count = coordinate_count(form.geometry);
  const size_t layers = form.geometry.is_layered ? 1 : 0;
  const std::span<const Term> place = terms_in(decoder.term(1).items[1], layers + count);
  read(FetchInput::kLayer, place, layers, kU32);
  read(FetchInput::kCoordinates, place.subspan(layers), count, type);

  size_t next = 2;
  if (form.action == TextureAction::kSampleLevel) {
    inputs[FetchInput::kDetail] = decoder.input(next++, type);
  }
  for (size_t side = 0; form.action == TextureAction::kSampleByGradients && side < 2; ++side) {
    read(FetchInput::kDetail + 3 * side, terms_in(decoder.term(next++), count), count, kF32);
  }
  if (next < decoder.term_count() && decoder.term(next).form == Term::Form::kVector) {
    read(FetchInput::kOffsets, terms_in(decoder.term(next++), count), count, kS32);
  }
  if (next < decoder.term_count()) Decoder::refuse("comparisons of depth are not modelled");
  return inputs;
}

void emit_texel_loads(Decoder& decoder, std::span<const Operand> fetch_outputs) {
  const auto channels = fetch_outputs.subspan(kFirstChannelOutput);
  for (const uint8_t bytes : {1, 2, 4}) {
    for (const uint8_t count : {1, 2, 4}) {
      emit_access(decoder, {fetch_outputs[kTexelAddressOutput], 0, Space::kGlobal},
                  {.elements = count, .reads = true, .cache = Cache::kReadOnly},
                  {Family::kBits, bytes}, {channels.begin(), channels.begin() + count})
          .guard = decoder.constant(0, kPred);
    }
  }
}

void emit_fetch(Decoder& decoder, TextureForm form) {
  form.geometry = take_geometry(decoder);
  if (form.geometry.is_cube && form.action == TextureAction::kSampleByGradients) {
    Decoder::refuse("the level of detail that gradients give a cubemap is not modelled");
  }
  const size_t count = take_vector_length(decoder);
  const Type type = decoder.take_type();
  Decoder::require(count * (type.packed ? 2 : 1) == kChannels && (type.bytes == 4 || type == kF16));
  const std::vector<Operand> inputs = fetch_inputs(decoder, form);

  const bool asks_residency = decoder.term(0).form == Term::Form::kPair;
  const auto results = terms_in(asks_residency ? decoder.term(0).items[0] : decoder.term(0), count);
  const bool narrows = type.element() == kF16;
  std::vector<Operand> outputs;
  for (size_t index = 0; index < kFirstChannelOutput + kChannels; ++index) {
    const Type own = index == kTexelAddressOutput ? kU64 : kU32;
    outputs.push_back(index < kChannels && !narrows ? decoder.output(results[index], type)
                                                    : decoder.temporary(own));
  }
  decoder.emit(kFetch, outputs, inputs).immediate = std::bit_cast<int64_t>(form);
  emit_texel_loads(decoder, outputs);

  const Operation to_half{Op::kConvert, type, kF32};
  for (size_t index = 0; narrows && index < count; ++index) {
    const Operand result = decoder.output(results[index], type);
    type.packed ? decoder.emit(to_half, {result}, {outputs[2 * index + 1], outputs[2 * index]})
                : decoder.emit(to_half, {result}, {outputs[index]});
  }
  // Sparse arrays are refused when they are made, so every texel is resident.
  if (asks_residency) {
    decoder.move(decoder.output(decoder.term(0).items[1], kPred), decoder.constant(1, kPred),
                 kPred);
  }
}

void decode_sample(Decoder& decoder) {
  emit_fetch(decoder,
             {.action = TextureAction{decoder.take_one({".base", ".level", ".grad"}).value_or(0)}});
}

void decode_gather(Decoder& decoder) {
  emit_fetch(decoder, {.action = TextureAction::kGather,
                       .channel = decoder.need_one({".r", ".g", ".b", ".a"})});
}

template <TextureAction kAction>
void decode_texture_query(Decoder& decoder) {
  const bool has_level = kAction == TextureAction::kQueryTexture && decoder.take(".level");
  const TextureForm form{.action = kAction,
                         .axis = decoder.need_one({".width", ".height", ".depth"})};
  Decoder::require(decoder.take(".b32"));
  decoder
      .emit({Op::kQueryTexture, kU32}, {decoder.output(0, kU32)},
            {handle_in(decoder, decoder.term(1), 1),
             has_level ? decoder.input(2, kU32) : decoder.constant(0, kU32)})
      .immediate = std::bit_cast<int64_t>(form);
}

// A place in a surface, and whether the access to it happens.
struct SurfacePlace {
  Decoder::Pointer pointer;
  Operand exists;
  Operand may_be_stale;  // Only for a load that may use a cache.
};

SurfacePlace emit_location(Decoder& decoder, const Term& address, bool is_cached = false) {
  if (!decoder.take(".b")) Decoder::refuse("formatted accesses to surfaces are not modelled");
  const TextureForm form{
      .geometry = take_geometry(decoder),
      .action = TextureAction::kAccessSurface,
      .boundary = TextureForm::Boundary{decoder.need_one({".trap", ".clamp", ".zero"})}};
  std::vector<Operand> inputs(4, decoder.constant(0, kU32));
  inputs[0] = handle_in(decoder, address, 2);
  const size_t layers = form.geometry.is_layered ? 1 : 0;
  const std::span<const Term> place = terms_in(address.items[1], layers + form.geometry.dimensions);
  if (layers != 0) inputs[3] = decoder.input(place[0], kU32);
  for (size_t axis = 0; axis < form.geometry.dimensions; ++axis) {
    inputs[1 + axis] = decoder.input(place[layers + axis], kS32);
  }
  std::vector outputs = {decoder.temporary(kU64), decoder.temporary(kPred)};
  if (is_cached) outputs.push_back(decoder.temporary(kPred));
  decoder.emit({Op::kLocateInSurface, kU64}, outputs, inputs).immediate =
      std::bit_cast<int64_t>(form);
  return {{outputs[0], 0, Space::kGlobal}, outputs[1], outputs.back()};
}

// In each of these three, the access must follow its location at once.

void decode_surface_load(Decoder& decoder) {
  MemoryUse use{
      .elements = take_vector_length(decoder), .reads = true, .cache = take_cache(decoder)};
  const Type type = decoder.take_type();
  const std::span<const Term> results = terms_in(decoder.term(0), use.elements);
  std::vector<Operand> values;
  for (size_t index = 0; index < use.elements; ++index) {
    values.push_back(decoder.temporary(type));
    decoder.move(values.back(), decoder.constant(0, type), type);
  }
  const SurfacePlace place = emit_location(decoder, decoder.term(1), use.cache == Cache::kOwn);
  emit_access(decoder, place.pointer, use, type, values).guard = place.exists;
  if (std::exchange(use.cache, Cache::kReadOnly) == Cache::kOwn) {
    emit_access(decoder, place.pointer, use, type, values).guard = place.may_be_stale;
  }
  for (size_t index = 0; index < use.elements; ++index) {
    decoder.move(decoder.output(results[index], type), values[index], type);
  }
}

void decode_surface_store(Decoder& decoder) {
  const MemoryUse use{.elements = take_vector_length(decoder), .writes = true};
  const Type type = decoder.take_type();
  std::vector<Operand> values;
  for (const Term& term : terms_in(decoder.term(1), use.elements).first(use.elements)) {
    values.push_back(decoder.input(term, type));
  }
  const SurfacePlace place = emit_location(decoder, decoder.term(0));
  emit_access(decoder, place.pointer, use, type, values).guard = place.exists;
}

void decode_surface_update(Decoder& decoder) {
  const Combine combine{decoder.need_one({".add", ".min", ".max", ".and", ".or"})};
  const Type type = decoder.take_type();
  Decoder::require(type.is_integer() && type.bytes >= 4);
  const Operand value = decoder.input(terms_in(decoder.term(1), 1)[0], type);
  const SurfacePlace place = emit_location(decoder, decoder.term(0));
  Instruction& update = decoder.emit({.op = Op::kUpdate, .type = type, .combine = combine}, {},
                                     {place.pointer.base, value}, Flow::kAccess);
  update.guard = place.exists;
  update.memory = {.space = Space::kGlobal,
                   .elements = 1,
                   .reads = true,
                   .writes = true,
                   .strong = true,
                   .legacy = true};
}

constexpr auto kTextureOpcodes = std::to_array<Opcode>({
    {"tex", decode_sample},
    {"tld4", decode_gather},
    {"txq", decode_texture_query<TextureAction::kQueryTexture>},
    {"suld", decode_surface_load},
    {"sust", decode_surface_store},
    {"sured", decode_surface_update},
    {"suq", decode_texture_query<TextureAction::kQuerySurface>},
});

}  // namespace

std::span<const Opcode> texture_opcodes() {
  return kTextureOpcodes;
}

}  // namespace heddle::sim::ptx
