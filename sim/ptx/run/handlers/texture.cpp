// Textures and surfaces. decode/texture_form.hpp describes the operations.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.hpp"
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/machine.hpp"
#include "sim/ptx/run/sampling.hpp"

namespace heddle::sim::ptx {
namespace {

TextureForm form_of(const Instruction& instruction) {
  return std::bit_cast<TextureForm>(instruction.immediate);
}

std::string name_of(Geometry geometry) {
  const std::string_view layered = geometry.is_layered ? "layered " : "";
  return geometry.is_cube ? fmt::format("{}cubemap", layered)
                          : fmt::format("{}{}D", layered, geometry.dimensions);
}

// Whether a GPU finds anything in the texture when it takes it for what the instruction does.
bool suits(const Texture& texture, const TextureForm& form) {
  const Geometry has = texture.geometry;
  const Geometry wanted = form.geometry;
  if (form.action >= TextureForm::Action::kQueryTexture) return true;
  if (form.needs_surface()) {
    return has.dimensions == wanted.dimensions || (has.dimensions == 3 && wanted.dimensions == 2);
  }
  const bool is_by_index = wanted == Geometry{1} && form.has_integer_coordinates;
  if (is_by_index || texture.kind == Texture::Kind::kLinear) {
    return is_by_index && (texture.kind == Texture::Kind::kLinear || has == Geometry{1, true});
  }
  // A plain 1D texture is a 2D one with one row.
  const auto dimensions = [](Geometry geometry) {
    return geometry == Geometry{1} ? 2 : geometry.dimensions;
  };
  return has.is_cube == wanted.is_cube && dimensions(has) == dimensions(wanted);
}

// Empty if the instruction can use the texture.
std::string mistake_with(const Texture* texture, uint64_t handle, const TextureForm& form) {
  const std::string_view noun = form.needs_surface() ? "surface" : "texture";
  if (texture == nullptr || (texture->kind == Texture::Kind::kSurface) != form.needs_surface()) {
    return fmt::format("A kernel uses {:#x} as a {} object, and no such object has that handle.",
                       handle, noun);
  }
  if (suits(*texture, form)) return {};
  if (texture->kind == Texture::Kind::kLinear) {
    return "A kernel samples a texture over linear memory, which only tex1Dfetch can read.";
  }
  if (form.has_integer_coordinates && form.geometry == Geometry{1}) {
    return "A kernel uses tex1Dfetch on a texture that is not over linear memory.";
  }
  return fmt::format("A kernel takes a {} {} for a {} one.", name_of(texture->geometry), noun,
                     name_of(form.geometry));
}

// Calls visit(texture, its lanes) for each object that the lanes name, until the launch stops.
// Lanes with no object that they can use get zeros, as on a GPU.
template <class Visit>
void for_each_texture(Warp& warp, const Instruction& instruction, Mask lanes, Visit visit) {
  const Operand& operand = instruction.input(0);
  require_defined(warp, instruction, taint_of(warp, operand), lanes, UndefinedUse::kAddress);
  const uint64_t* handles = warp.row<uint64_t>(operand);
  for (Mask sharing = 0; lanes != 0 && warp.grid.error == 0; lanes &= ~std::exchange(sharing, 0)) {
    const uint64_t handle = handles[first_lane(lanes)];
    for (const uint32_t lane : each(lanes)) sharing |= handles[lane] == handle ? lane_bit(lane) : 0;
    const Origin origin = warp.origin(instruction, first_lane(lanes));
    const Texture* texture = warp.grid.environment->texture(handle, origin);
    std::string mistake = mistake_with(texture, handle, form_of(instruction));
    if (mistake.empty()) {
      visit(*texture, sharing);
      continue;
    }
    warp.grid.raise(warp, instruction,
                    {Cause::kKernelBadTexture, std::move(mistake), {{origin, "uses the handle"}}});
    for (const Operand& output : instruction.outputs()) {
      for (const uint32_t lane : each(sharing)) warp.set(output, lane, 0);
    }
  }
}

// The results that are undefined, and why.
struct UndefinedResults {
  void add(size_t result, uint32_t lane, const Taint& taint, bool is_computed) {
    Taint& all = taints[result];
    if (all.undefined == 0) {
      all = taint;
      all.undefined = all.computed = all.partial = 0;
    }
    all.undefined |= lane_bit(lane);
    if (is_computed) all.computed |= lane_bit(lane);
  }

  std::array<Taint, kChannels> taints;
};

// Loads tap number `index` of each lane that has one. Returns whether any has.
bool load_taps(Warp& warp, const Instruction& fetch, const Texture& texture, Mask lanes,
               uint32_t index, std::array<Taps, kLanes>& taps, UndefinedResults& undefined) {
  const Instruction& load = *(&fetch + distance_to_load(texture.format));
  Mask having = 0;
  Mask loading = 0;
  for (const uint32_t lane : each(lanes)) {
    if (index >= taps[lane].count) continue;
    having |= lane_bit(lane);
    const Address address = taps[lane].list[index].address;
    warp.row<Address>(load.input(0))[lane] = address;
    if (address != 0) loading |= lane_bit(lane);
  }
  if (loading == 0) return having != 0;
  load.run(warp, load, loading);
  const TextureForm form = form_of(fetch);
  const bool gathers = form.action == TextureForm::Action::kGather;
  for (size_t channel = 0; channel < load.output_count; ++channel) {
    const Operand& loaded = load.output(channel);
    for (const uint32_t lane : each(loading)) {
      taps[lane].list[index].channels[channel] = warp.row<uint32_t>(loaded)[lane];
    }
    if (warp.tainted_rows == 0) continue;
    const Taint& taint = taint_of(warp, loaded);
    for (const uint32_t lane : each(loading & (taint.undefined | taint.partial))) {
      if (gathers && channel != form.channel) break;
      undefined.add(gathers ? index : channel, lane, taint, !gathers && taps[lane].count > 1);
    }
    set_taint(warp, loaded, loading, {});
  }
  return true;
}

void fetch_from(Warp& warp, const Instruction& fetch, const Texture& texture, Mask lanes) {
  const TextureForm form = form_of(fetch);
  std::array<Taps, kLanes> taps;
  for (const uint32_t lane : each(lanes)) {
    FetchInputs inputs;
    for (size_t index = 1; index < inputs.size(); ++index) {
      inputs[index] = warp.row<uint32_t>(fetch.input(index))[lane];
    }
    choose_texels(texture, form, inputs, taps[lane]);
  }
  UndefinedResults undefined;
  for (uint32_t index = 0; load_taps(warp, fetch, texture, lanes, index, taps, undefined);) {
    if (warp.grid.error != 0) return;
    ++index;
  }
  for (const uint32_t lane : each(lanes)) {
    const Channels results = filter_texels(texture, form, taps[lane]);
    for (size_t index = 0; index < kChannels; ++index) {
      warp.row<uint32_t>(fetch.output(index))[lane] = results[index];
    }
  }
  for (size_t index = 0; index < kChannels; ++index) {
    const Taint& taint = undefined.taints[index];
    set_taint(warp, fetch.output(index), taint.undefined, taint);
    for (const uint32_t lane : each(taint.undefined)) {
      unknowns_of(warp, fetch.output(index))[lane] = unknown_at(taps[lane].list[0].address + index);
    }
  }
}

void fetch_texture(Warp& warp, const Instruction& fetch, Mask lanes) {
  // No coordinate makes a fetch fault, so an undefined one only gives undefined results.
  const Mask lost = taint_of(warp, fetch.output(kTexelAddressOutput)).undefined & lanes;
  if (lost != 0) warp.grid.environment->on_undefined_steering();
  for_each_texture(warp, fetch, lanes, [&](const Texture& texture, Mask sharing) {
    fetch_from(warp, fetch, texture, sharing & ~lost);
  });
}

void report_outside_surface(Warp& warp, const Instruction& access, uint32_t lane,
                            const std::array<int64_t, 3>& place, const Texture& surface) {
  const TextureLevel& texels = surface.levels.front();
  const Access kind = access.memory.access();
  warp.grid.raise(
      warp, access,
      {Cause::kSurfaceOutOfBounds,
       fmt::format("An access of {} at ({}, {}, {}) lies outside a {} surface whose size is "
                   "({} bytes, {}, {}).",
                   format_count(access.access_bytes(), "byte"), place[0], place[1], place[2],
                   name_of(surface.geometry), texels.pitch, texels.size[1], texels.size[2]),
       {{warp.origin(access, lane), writes(kind) ? "writes there" : "reads there", kind}},
       kIllegalAddress});
}

// A GPU pads the rows of an array, and the model does not.
void refuse_unaligned_row(Warp& warp, const Instruction& access, uint32_t lane) {
  warp.grid.raise(warp, access,
                  {Cause::kUnmodelledCall,
                   fmt::format("Heddle does not model an access of {0} bytes to a surface whose "
                               "width is no multiple of {0} bytes.",
                               access.access_bytes()),
                   {{warp.origin(access, lane), "makes one"}}});
}

void locate_in_surface(Warp& warp, const Instruction& instruction, Mask lanes) {
  using enum TextureForm::Boundary;
  const TextureForm form = form_of(instruction);
  const Instruction& access = *(&instruction + 1);
  const int64_t bytes = access.access_bytes();
  const Mask lost = taint_of(warp, instruction.output(0)).undefined;
  Mask inside = 0;
  for_each_texture(warp, instruction, lanes, [&](const Texture& surface, Mask sharing) {
    const TextureLevel& texels = surface.levels.front();
    const std::array<int64_t, 3> last = {(static_cast<int64_t>(texels.pitch) / bytes - 1) * bytes,
                                         texels.size[1] - 1, texels.size[2] - 1};
    for (const uint32_t lane : each(sharing)) {
      std::array<int64_t, 3> place{};
      for (size_t axis = 0; axis < place.size(); ++axis) {
        place[axis] = warp.row<int32_t>(instruction.input(1 + axis))[lane];
      }
      if (form.geometry.is_layered) {
        place[2] = surface.geometry.dimensions == 3 ? 0 : static_cast<uint32_t>(place[2]);
      }
      bool is_inside = last[0] >= 0;
      for (size_t axis = 0; axis < place.size() && is_inside; ++axis) {
        const int64_t nearest = std::clamp<int64_t>(place[axis], 0, last[axis]);
        if (form.boundary == kClamp) place[axis] = nearest;
        is_inside = place[axis] == nearest;
      }
      // The access itself reports an undefined coordinate.
      if (!is_inside && form.boundary == kTrap && (lost & lane_bit(lane)) == 0) {
        return report_outside_surface(warp, access, lane, place, surface);
      }
      const Address row = texels.row(place[1], place[2]);
      if (is_inside && row % bytes != 0) return refuse_unaligned_row(warp, access, lane);
      warp.row<Address>(instruction.output(0))[lane] = row + place[0];
      if (is_inside) inside |= lane_bit(lane);
    }
  });
  if (warp.grid.error != 0) inside = 0;
  const bool may_be_stale = instruction.output_count == 3 && !warp.grid.trusts_gpus;
  warp.set_predicate(instruction.output(1), lanes, may_be_stale ? 0 : inside);
  if (instruction.output_count == 3) {
    warp.set_predicate(instruction.output(2), lanes, may_be_stale ? inside : 0);
  }
}

uint32_t size_along(size_t axis, const Texture& texture, uint64_t level) {
  if (level >= texture.levels.size()) return 0;
  const std::array<uint32_t, 3>& size = texture.levels[level].size;
  const Geometry geometry = texture.geometry;
  const bool has_one_row = texture.kind == Texture::Kind::kSampled && geometry == Geometry{1};
  if (axis < geometry.dimensions || (axis == 1 && has_one_row)) return size[axis];
  if (axis != geometry.dimensions || !geometry.is_layered) return 0;
  return geometry.is_cube ? size[2] / kCubeFaces : size[2];
}

void query_texture(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_texture(warp, instruction, lanes, [&](const Texture& texture, Mask sharing) {
    for (const uint32_t lane : each(sharing)) {
      const uint64_t level = warp.get(instruction.input(1), lane);
      warp.set(instruction.output(0), lane, size_along(form_of(instruction).axis, texture, level));
    }
  });
}

}  // namespace

Handler texture_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kFetchTexture:
      return fetch_texture;
    case Op::kLocateInSurface:
      return locate_in_surface;
    case Op::kQueryTexture:
      return query_texture;
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
