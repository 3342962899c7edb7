#include "sim/device/textures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/device/properties.hpp"

namespace heddle::sim::device {
namespace {

using TexelKind = ptx::TexelFormat::Kind;
using TextureKind = ptx::Texture::Kind;

struct TextureObjects {
  HandleTable<TextureObject> textures{HandleKind::kTexture, "texture object",
                                      cudaErrorInvalidValue};
  HandleTable<TextureObject> surfaces{HandleKind::kSurface, "surface object",
                                      cudaErrorInvalidValue};
};

size_t texture_limit(cudaDeviceAttr attribute) {
  return attribute_of(current_device(), attribute);
}

const Array* array_of(const cudaResourceDesc& resource) {
  require(static_cast<unsigned>(resource.resType) <= cudaResourceTypePitch2D);
  if (resource.resType == cudaResourceTypeArray) return &array_named(resource.res.array.array);
  if (resource.resType != cudaResourceTypeMipmappedArray) return nullptr;
  return &mipmapped_array_named(resource.res.mipmap.mipmap);
}

void lay_over_array(TextureObject& object, const Array& array) {
  object.memory = array.memory->range;
  object.texture.geometry = array.shape.geometry();
  for (const Array* level : array.levels) object.texture.levels.push_back(level->texels);
  if (array.levels.empty()) object.texture.levels = {array.texels};
}

// A driver does not look at the memory, so what is wrong with it shows when a kernel reads there.
void lay_over_memory(TextureObject& object) {
  ptx::Texture& texture = object.texture;
  const auto& resource = object.resource.res;
  const uint32_t texel_bytes = texture.format.bytes();
  ptx::TextureLevel texels{reinterpret_cast<Address>(resource.linear.devPtr)};
  require(texels.begin != 0 && texels.begin % texture_limit(cudaDevAttrTextureAlignment) == 0);
  if (object.resource.resType == cudaResourceTypeLinear) {
    const size_t width = resource.linear.sizeInBytes / texel_bytes;
    require(width <= longest_linear_texture(texture.format));
    texture.kind = TextureKind::kLinear;
    texels.size[0] = width;
  } else {
    const auto& [pointer, format, width, height, pitch] = resource.pitch2D;
    require(width <= texture_limit(cudaDevAttrMaxTexture2DLinearWidth) &&
            height <= texture_limit(cudaDevAttrMaxTexture2DLinearHeight) &&
            pitch <= texture_limit(cudaDevAttrMaxTexture2DLinearPitch) &&
            pitch % texture_limit(cudaDevAttrTexturePitchAlignment) == 0);
    texture.geometry.dimensions = 2;
    if (width == 0 || height == 0) refuse("a texture over pitched memory with a size of 0");
    texels.size = {static_cast<uint32_t>(width), static_cast<uint32_t>(height), 1};
    texels.pitch = pitch;
  }
  texture.levels = {texels};
  object.memory = {texels.begin,
                   texels.row(texels.size[1] - 1, 0) + uint64_t{texels.size[0]} * texel_bytes};
}

void apply_view(ptx::Texture& texture, const Array& array, const cudaResourceViewDesc& view) {
  const cudaExtent& extent = array.shape.extent;
  require(view.width == extent.width && view.height == extent.height &&
          view.depth == extent.depth && texture.format.bytes() == array.shape.format.bytes());
  const uint32_t faces = texture.geometry.is_cube ? ptx::kCubeFaces : 1;
  const size_t layers = texture.geometry.is_layered ? extent.depth / faces : 1;
  const size_t last_level = std::min<size_t>(view.lastMipmapLevel, texture.levels.size() - 1);
  const size_t last_layer = std::min<size_t>(view.lastLayer, layers - 1);
  require(view.firstMipmapLevel <= last_level && view.firstLayer <= last_layer &&
          (view.lastMipmapLevel == 0 || !array.levels.empty()) &&
          (view.lastLayer == 0 || texture.geometry.is_layered));
  texture.levels.resize(last_level + 1);
  texture.levels.erase(texture.levels.begin(), texture.levels.begin() + view.firstMipmapLevel);
  if (!texture.geometry.is_layered) return;
  for (ptx::TextureLevel& level : texture.levels) {
    level.begin = level.row(0, view.firstLayer * faces);
    level.size[2] = (last_layer - view.firstLayer + 1) * faces;
  }
}

void apply_description(TextureObject& object) {
  ptx::Texture& texture = object.texture;
  const cudaTextureDesc& description = object.description;
  ptx::TexelFormat& format = texture.format;
  format.is_normalized =
      format.is_normalized ||
      (description.readMode == cudaReadModeNormalizedFloat && format.can_be_normalized());
  for (const unsigned mode : {description.filterMode, description.mipmapFilterMode}) {
    require(mode <= cudaFilterModeLinear);
  }
  require(description.seamlessCubemap == 0 || texture.geometry.is_cube);
  // Linear memory is read by index, whatever the description says.
  if (texture.kind == TextureKind::kLinear) {
    texture.sampler.is_srgb = description.sRGB != 0;
    return;
  }
  if (description.maxAnisotropy > 1) refuse("anisotropic filtering");
  ptx::Sampler& sampler = texture.sampler = {
      .level_bias = description.mipmapLevelBias,
      .least_level = description.minMipmapLevelClamp,
      .greatest_level = description.maxMipmapLevelClamp,
      .has_normalized_coordinates = description.normalizedCoords != 0 || texture.geometry.is_cube ||
                                    object.resource.resType == cudaResourceTypeMipmappedArray,
      .interpolates = description.filterMode == cudaFilterModeLinear,
      .interpolates_levels = description.mipmapFilterMode == cudaFilterModeLinear,
      .is_srgb = description.sRGB != 0,
      .is_seamless = description.seamlessCubemap != 0};
  const bool blends =
      sampler.interpolates || (sampler.interpolates_levels && texture.levels.size() > 1);
  if (blends && !format.gives_floats()) refuse("the filtering of texels that are read as integers");
  std::ranges::copy(description.borderColor, sampler.border.begin());
  for (size_t axis = 0; axis < sampler.address_modes.size(); ++axis) {
    require(static_cast<unsigned>(description.addressMode[axis]) <= cudaAddressModeBorder);
    auto mode = static_cast<ptx::AddressMode>(description.addressMode[axis]);
    const bool repeats = mode == ptx::AddressMode::kWrap || mode == ptx::AddressMode::kMirror;
    if (sampler.is_seamless || (repeats && description.normalizedCoords == 0)) {
      mode = ptx::AddressMode::kClamp;
    }
    sampler.address_modes[axis] = mode;
  }
}

uint64_t add_object(HandleTable<TextureObject>& table, TextureObject object) {
  forbid_unsafe_call();
  object.device = &current_device();
  return table.create(std::move(object)).handle<uint64_t>();
}

const char* noun_of(const TextureObject& object) {
  return object.texture.kind == TextureKind::kSurface ? "surface object" : "texture object";
}

Party user_of_texture(const AccessRecord& use) {
  Party party = checks::party_of(use, uint64_t{0});
  party.what = "uses it in " + describe_work(use.activity, use.name);
  return party;
}

void report_destroyed_in_use(const TextureObject& object, const AccessRecord& use) {
  const bool was_launched = use.serial < object.ending.serial;
  if (was_launched && !settings().documented_rules) return;
  Party destroyer = checks::party_of(object.ending, Role::kFreed);
  destroyer.what = fmt::format("destroys it with {}", object.ending.name);
  report({Cause::kTextureDestroyedInUse,
          was_launched
              ? fmt::format("A {} is destroyed while a kernel may be using it.", noun_of(object))
              : fmt::format("A kernel is launched with a {} that has been destroyed. The next "
                            "object may take its handle.",
                            noun_of(object)),
          {user_of_texture(use), destroyer},
          {Object::Type::kHandle, object.handle<Address>()}});
}

}  // namespace

ptx::TexelFormat format_of(const cudaResourceDesc& resource, const cudaResourceViewDesc* view) {
  const Array* array = array_of(resource);
  if (array == nullptr) return texel_format(resource.res.linear.desc);
  if (view == nullptr) return array->shape.format;
  require(view->format > 0 && view->format <= cudaResViewFormatUnsignedBlockCompressed7);
  if (view->format > cudaResViewFormatFloat4) refuse("block-compressed formats of texels");
  // They come in threes, for one, two and four channels.
  constexpr auto kViewFormats = std::to_array<ptx::TexelFormat>({{TexelKind::kUnsigned, 1},
                                                                 {TexelKind::kSigned, 1},
                                                                 {TexelKind::kUnsigned, 2},
                                                                 {TexelKind::kSigned, 2},
                                                                 {TexelKind::kUnsigned, 4},
                                                                 {TexelKind::kSigned, 4},
                                                                 {TexelKind::kFloat, 2},
                                                                 {TexelKind::kFloat, 4}});
  const int index = view->format - cudaResViewFormatUnsignedChar1;
  ptx::TexelFormat format = kViewFormats[index / 3];
  format.channels = 1 << index % 3;
  return format;
}

// More than the device's attribute says, which is for the widest texels.
size_t longest_linear_texture(const ptx::TexelFormat& format) {
  return (size_t{1} << 32) / std::max(format.bytes(), 4U);
}

uint64_t create_texture(const cudaResourceDesc& resource, const cudaTextureDesc& description,
                        const cudaResourceViewDesc* view) {
  TextureObject object{.resource = resource, .description = description};
  object.texture.format = format_of(resource, view);
  const Array* array = array_of(resource);
  array != nullptr ? lay_over_array(object, *array) : lay_over_memory(object);
  if (view != nullptr && array != nullptr) {
    apply_view(object.texture, *array, *view);
    object.view = *view;
  }
  for (const auto flag :
       {&cudaTextureDesc::sRGB, &cudaTextureDesc::normalizedCoords,
        &cudaTextureDesc::disableTrilinearOptimization, &cudaTextureDesc::seamlessCubemap}) {
    object.description.*flag = description.*flag != 0 ? 1 : 0;
  }
  apply_description(object);
  return add_object(state<TextureObjects>().textures, std::move(object));
}

uint64_t create_surface(const cudaResourceDesc& resource) {
  require(resource.resType == cudaResourceTypeArray);
  const Array& array = *array_of(resource);
  TextureObject object{.resource = resource,
                       .texture = {.kind = TextureKind::kSurface, .format = array.shape.format}};
  lay_over_array(object, array);
  return add_object(state<TextureObjects>().surfaces, std::move(object));
}

TextureObject& texture_named(uint64_t handle) {
  return state<TextureObjects>().textures.get(reinterpret_cast<void*>(handle));
}

TextureObject& surface_named(uint64_t handle) {
  return state<TextureObjects>().surfaces.get(reinterpret_cast<void*>(handle));
}

void destroy_texture(TextureObject& object) {
  forbid_unsafe_call();
  object.destroy();
  object.ending = access_of_call(Access::kWrite, Activity::kFree);
  for (const auto& [stream, use] : object.uses) {
    if (!scheduler().current().clock().covers(use.epoch)) {
      return report_destroyed_in_use(object, use);
    }
  }
}

TextureObject* find_texture(uint64_t handle) {
  const TextureObjects& objects = state<TextureObjects>();
  TextureObject* texture = objects.textures.find(reinterpret_cast<void*>(handle));
  return texture != nullptr ? texture : objects.surfaces.find(reinterpret_cast<void*>(handle));
}

const ptx::Texture* use_texture(uint64_t handle, const Stream& stream, const AccessRecord& use) {
  TextureObject* object = find_texture(handle);
  if (object == nullptr) return nullptr;
  const auto [last, is_first] = object->uses.try_emplace(stream.id());
  const bool is_new_launch = is_first || last->second.serial != use.serial;
  last->second = use;
  if (object->destroyed() && is_new_launch) {
    report_destroyed_in_use(*object, use);
  }
  if (object->device != &stream.device() && is_new_launch) {
    report({Cause::kKernelBadTexture,
            fmt::format("A kernel uses a {} of another device or context. Each needs its own.",
                        noun_of(*object)),
            {user_of_texture(use)},
            {Object::Type::kHandle, handle}});
  }
  return &object->texture;
}

std::vector<const TextureObject*> live_textures() {
  std::vector<const TextureObject*> live;
  const TextureObjects& objects = state<TextureObjects>();
  for (const auto* table : {&objects.textures, &objects.surfaces}) {
    for (const auto& object : table->all()) {
      if (!object->destroyed()) live.push_back(object.get());
    }
  }
  return live;
}

}  // namespace heddle::sim::device
