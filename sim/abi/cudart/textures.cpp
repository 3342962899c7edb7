// Texture and surface objects.
#include "sim/device/textures.hpp"

#include <cstring>

#include "sim/abi/cudart/front.hpp"

namespace {

// CUDA 13 added reserved space to these two structs, so only what CUDA 12 has of them is touched.

void copy_fields(cudaResourceDesc& to, const cudaResourceDesc& from) {
  std::memcpy(&to, &from, offsetof(cudaResourceDesc, res) + sizeof from.res.pitch2D);
}

void copy_fields(cudaResourceViewDesc& to, const cudaResourceViewDesc& from) {
  std::memcpy(&to, &from, offsetof(cudaResourceViewDesc, reserved));
}

template <typename Description>
Description fields_of(const Description* given) {
  Description fields{};
  copy_fields(fields, required(given));
  return fields;
}

// Only the runtime makes these checks, and it pays no heed to a view's format.
void check_reading(const ptx::TexelFormat& format, const cudaTextureDesc& description) {
  const bool normalizes = description.readMode == cudaReadModeNormalizedFloat;
  require(description.filterMode != cudaFilterModeLinear || format.gives_floats() ||
              (normalizes && format.can_be_normalized()),
          cudaErrorInvalidFilterSetting);
  require(normalizes ? format.can_be_normalized() : !format.is_normalized,
          cudaErrorInvalidNormSetting);
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture,
                                                  const cudaResourceDesc* resource,
                                                  const cudaTextureDesc* description,
                                                  const cudaResourceViewDesc* view) {
  return call(__func__, [&] {
    require(texture != nullptr);
    const cudaResourceViewDesc fields = view != nullptr ? fields_of(view) : cudaResourceViewDesc{};
    const cudaResourceDesc memory = fields_of(resource);
    require(description != nullptr, cudaErrorInvalidResourceHandle);
    const cudaResourceViewDesc* given = view != nullptr ? &fields : nullptr;
    const ptx::TexelFormat format = format_of(memory, nullptr);
    check_reading(format, *description);
    // The runtime asks the driver for integers only if the array itself has them.
    cudaTextureDesc reading = *description;
    if (format.gives_floats() && format_of(memory, given).can_be_normalized()) {
      reading.readMode = cudaReadModeNormalizedFloat;
    }
    *texture = create_texture(memory, reading, given);
  });
}

HEDDLE_EXPORT cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return call(__func__, [&] {
    if (texture != 0) destroy_texture(texture_named(texture));
  });
}

HEDDLE_EXPORT cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                                           cudaTextureObject_t texture) {
  return call(__func__, [&] { copy_fields(required(resource), texture_named(texture).resource); });
}

HEDDLE_EXPORT cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* description,
                                                          cudaTextureObject_t texture) {
  return call(__func__, [&] { required(description) = texture_named(texture).description; });
}

HEDDLE_EXPORT cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view,
                                                               cudaTextureObject_t texture) {
  return call(__func__, [&] { copy_fields(required(view), texture_named(texture).view); });
}

HEDDLE_EXPORT cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                                  const cudaResourceDesc* resource) {
  return call(__func__, [&] {
    require(surface != nullptr);
    *surface = create_surface(fields_of(resource));
  });
}

HEDDLE_EXPORT cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return call(__func__, [&] {
    if (surface != 0) destroy_texture(surface_named(surface));
  });
}

HEDDLE_EXPORT cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                                           cudaSurfaceObject_t surface) {
  return call(__func__, [&] { copy_fields(required(resource), surface_named(surface).resource); });
}

HEDDLE_EXPORT cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width,
                                                               const cudaChannelFormatDesc* format,
                                                               int device) {
  return call(__func__, [&] {
    device_numbered(device);
    required(width) = longest_linear_texture(texel_format(required(format)));
  });
}
