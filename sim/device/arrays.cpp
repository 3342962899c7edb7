#include "sim/device/arrays.hpp"

#include <algorithm>
#include <bit>

#include "sim/device/allocators.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/device/properties.hpp"

namespace heddle::sim::device {
namespace {

using ptx::kCubeFaces;
using ptx::TexelFormat;

constexpr unsigned kVideoArray = 0x100;  // Only the driver has a name for it.
constexpr unsigned kAcceptedFlags = cudaArrayLayered | cudaArraySurfaceLoadStore |
                                    cudaArrayCubemap | cudaArrayTextureGather | kVideoArray;

struct Arrays {
  HandleTable<Array> plain{HandleKind::kArray, "CUDA array", cudaErrorInvalidResourceHandle};
  HandleTable<Array> mipmapped{HandleKind::kMipmappedArray, "mipmapped array",
                               cudaErrorInvalidResourceHandle};
};

bool fits_limits(const cudaExtent& extent, cudaDeviceAttr width, cudaDeviceAttr height,
                 cudaDeviceAttr depth) {
  const auto fits = [](size_t size, cudaDeviceAttr limit) {
    return size <= static_cast<size_t>(attribute_of(current_device(), limit));
  };
  return fits(extent.width, width) && fits(extent.height, height) && fits(extent.depth, depth);
}

bool fits_device(const ArrayShape& shape, bool is_mipmapped) {
  const ptx::Geometry geometry = shape.geometry();
  const cudaExtent& extent = shape.extent;
  const bool is_surface = (shape.flags & cudaArraySurfaceLoadStore) != 0;
  if (geometry.is_cube) {
    return fits_limits(extent, cudaDevAttrMaxTextureCubemapWidth, cudaDevAttrMaxTextureCubemapWidth,
                       cudaDevAttrMaxTextureCubemapLayeredLayers);
  }
  if (geometry.dimensions == 3) {
    return fits_limits(extent, cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight,
                       cudaDevAttrMaxTexture3DDepth) ||
           (!is_surface &&
            fits_limits(extent, cudaDevAttrMaxTexture3DWidthAlt, cudaDevAttrMaxTexture3DHeightAlt,
                        cudaDevAttrMaxTexture3DDepthAlt));
  }
  // Those of mipmaps, of gathers and of 1D surfaces are the same as those of layers.
  if (geometry.is_layered || is_mipmapped || (shape.flags & cudaArrayTextureGather) != 0 ||
      (is_surface && geometry.dimensions == 1)) {
    return fits_limits(extent, cudaDevAttrMaxTexture2DLayeredWidth,
                       cudaDevAttrMaxTexture2DLayeredHeight, cudaDevAttrMaxTexture2DLayeredLayers);
  }
  return fits_limits(extent, cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight,
                     cudaDevAttrMaxTexture3DDepth);
}

void check_shape(const ArrayShape& shape, bool is_mipmapped) {
  const auto& [width, height, depth] = shape.extent;
  const ptx::Geometry geometry = shape.geometry();
  if ((shape.flags & cudaArraySparse) != 0) refuse("sparse arrays");
  if ((shape.flags & cudaArrayDeferredMapping) != 0) refuse("arrays that are mapped later");
  require((shape.flags & ~kAcceptedFlags) == 0);
  require(width > 0 && (geometry.is_layered ? depth > 0 : height > 0 || depth == 0));
  require(!geometry.is_cube || (width == height && depth % kCubeFaces == 0 &&
                                (geometry.is_layered || depth == kCubeFaces)));
  require((shape.flags & cudaArrayTextureGather) == 0 || geometry == ptx::Geometry{2});
  require(fits_device(shape, is_mipmapped));
}

ArrayShape shape_of_level(ArrayShape shape, unsigned level) {
  const auto halve = [level](size_t& size) {
    if (size != 0) size = std::max<size_t>(size >> level, 1);
  };
  if (shape.geometry().dimensions == 3) halve(shape.extent.depth);
  halve(shape.extent.width);
  halve(shape.extent.height);
  return shape;
}

ptx::TextureLevel texels_of(const ArrayShape& shape, Address begin) {
  const auto size = [](size_t stated) { return std::max<uint32_t>(stated, 1); };
  return {begin,
          {size(shape.extent.width), size(shape.extent.height), size(shape.extent.depth)},
          shape.extent.width * shape.format.bytes()};
}

Address end_of(const ptx::TextureLevel& texels) {
  return texels.row(0, texels.size[2]);
}

Array& add_array(HandleTable<Array>& table, const ArrayShape& shape, Allocation& memory,
                 Address begin) {
  Array& array = table.create();
  array.shape = shape;
  array.memory = &memory;
  array.texels = texels_of(shape, begin);
  return array;
}

Array& allocate_array(HandleTable<Array>& table, const ArrayShape& shape, uint64_t bytes) {
  forbid_unsafe_call();
  Allocation& memory = allocate_or_fail(MemoryKind::kArray, current_device().ordinal, bytes);
  memory.context = owning_context();
  Array& array = add_array(table, shape, memory, memory.range.begin);
  memory.handle = array.handle<Address>();
  return array;
}

Array& live_array(const HandleTable<Array>& table, const void* handle) {
  Array& array = table.get(handle);
  if (array.memory->held) return array;
  checks::report_use_after_free(
      {scheduler().current(), access_of_call(Access::kRead, Activity::kCall),
       Range{array.texels.begin, end_of(array.texels)}},
      *array.memory);
  fail(cudaErrorInvalidResourceHandle);
}

void free_from(const HandleTable<Array>& table, const void* handle) {
  const Array& array = table.get(handle);
  // For one level of a mipmapped array the call succeeds, and the whole still has to be freed.
  if (array.memory->handle == array.handle<Address>()) free_array_memory(*array.memory);
}

}  // namespace

// The normalized kinds come in threes, for one, two and four channels.
TexelFormat normalized_format(int kind) {
  const int index = kind - cudaChannelFormatKindUnsignedNormalized8X1;
  return {index < 6 ? TexelFormat::Kind::kUnsigned : TexelFormat::Kind::kSigned,
          static_cast<uint8_t>(1 + index / 3 % 2), static_cast<uint8_t>(1 << index % 3), true};
}

TexelFormat texel_format(const cudaChannelFormatDesc& description) {
  constexpr cudaError_t kInvalid = cudaErrorInvalidChannelDescriptor;
  const int kind = description.f;
  require(kind >= 0 && kind != cudaChannelFormatKindNone &&
              kind <= cudaChannelFormatKindUnsignedNormalized1010102,
          kInvalid);
  if (kind == cudaChannelFormatKindNV12 || kind > cudaChannelFormatKindSignedNormalized16X4) {
    refuse("block-compressed, planar and packed formats of texels");
  }
  const int bits = description.x;
  const uint8_t channels = description.y == 0 ? 1 : description.z == 0 ? 2 : 4;
  const TexelFormat format = kind > cudaChannelFormatKindNV12
                                 ? normalized_format(kind)
                                 : TexelFormat{static_cast<TexelFormat::Kind>(kind),
                                               static_cast<uint8_t>(bits / 8), channels};
  const cudaChannelFormatDesc usual = channel_description(format);
  require(bits == 16 || bits == 32 || (bits == 8 && kind != cudaChannelFormatKindFloat), kInvalid);
  require(usual.x == bits && usual.y == description.y && usual.z == description.z &&
              usual.w == description.w,
          kInvalid);
  return format;
}

cudaChannelFormatDesc channel_description(const TexelFormat& format) {
  const auto bits = [&](int channel) {
    return channel < format.channels ? format.channel_bytes * 8 : 0;
  };
  int kind = static_cast<int>(format.kind);
  if (format.is_normalized) {
    kind = cudaChannelFormatKindUnsignedNormalized8X1;
    while (normalized_format(kind) != format) ++kind;
  }
  return {bits(0), bits(1), bits(2), bits(3), static_cast<cudaChannelFormatKind>(kind)};
}

ptx::Geometry ArrayShape::geometry() const {
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  const bool is_cube = (flags & cudaArrayCubemap) != 0;
  const bool is_solid = extent.depth != 0 && !is_layered && !is_cube;
  return {static_cast<uint8_t>(is_solid ? 3 : extent.height != 0 ? 2 : 1), is_layered, is_cube};
}

Array& create_array(const ArrayShape& shape) {
  check_shape(shape, false);
  return allocate_array(state<Arrays>().plain, shape, end_of(texels_of(shape, 0)));
}

Array& create_mipmapped_array(const ArrayShape& shape, unsigned levels) {
  check_shape(shape, true);
  const auto& [width, height, depth] = shape.extent;
  const size_t longest = std::max({width, height, shape.geometry().dimensions == 3 ? depth : 0});
  levels = std::clamp<unsigned>(levels, 1, std::bit_width(longest));
  uint64_t bytes = 0;
  for (unsigned level = 0; level < levels; ++level) {
    bytes = end_of(texels_of(shape_of_level(shape, level), bytes));
  }
  Array& whole = allocate_array(state<Arrays>().mipmapped, shape, bytes);
  for (unsigned level = 0; level < levels; ++level) {
    const Address begin = level == 0 ? whole.texels.begin : end_of(whole.levels.back()->texels);
    whole.levels.push_back(
        &add_array(state<Arrays>().plain, shape_of_level(shape, level), *whole.memory, begin));
  }
  return whole;
}

void free_array(const void* handle) {
  free_from(state<Arrays>().plain, handle);
}

void free_mipmapped_array(const void* handle) {
  free_from(state<Arrays>().mipmapped, handle);
}

Array& array_named(const void* handle) {
  return live_array(state<Arrays>().plain, handle);
}

Array& mipmapped_array_named(const void* handle) {
  return live_array(state<Arrays>().mipmapped, handle);
}

Array& level_of(const void* mipmapped, unsigned level) {
  const Array& whole = mipmapped_array_named(mipmapped);
  require(level < whole.levels.size());
  return *whole.levels[level];
}

const Array* array_at(Address address) {
  for (const auto& array : state<Arrays>().plain.all()) {
    if (Range{array->texels.begin, end_of(array->texels)}.contains(address)) return array.get();
  }
  return nullptr;
}

Corner corner_in(const Array& array, cudaPos position, cudaExtent extent) {
  const ptx::TextureLevel& texels = array.texels;
  const auto fits = [](uint64_t first, uint64_t count, uint64_t size) {
    return first <= size && count <= size - first;
  };
  if (extent.width != 0 && extent.height != 0 && extent.depth != 0) {
    require(fits(position.x, extent.width, texels.pitch) &&
            fits(position.y, extent.height, texels.size[1]) &&
            fits(position.z, extent.depth, texels.size[2]));
  }
  return {reinterpret_cast<void*>(texels.begin), texels.pitch, texels.size[1], position};
}

void* run_in(const Array& array, uint64_t x, uint64_t y, uint64_t bytes) {
  const ptx::TextureLevel& texels = array.texels;
  if (bytes != 0) {
    require(x < texels.pitch && y < texels.size[1] &&
            bytes <= (texels.size[1] - y) * texels.pitch - x);
  }
  return reinterpret_cast<void*>(texels.begin + y * texels.pitch + x);
}

bool suits_arrays(cudaMemcpyKind kind, bool to_array, bool from_array) {
  const bool to_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
  const bool from_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
  return !(to_array && to_host) && !(from_array && from_host);
}

}  // namespace heddle::sim::device
