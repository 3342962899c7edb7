// CUDA arrays, and texture and surface objects. The copies of arrays are in transfers.cpp.
#include "sim/device/textures.hpp"

#include <algorithm>
#include <bit>

#include "sim/abi/driver/front.hpp"

namespace {

using ptx::TexelFormat;

constexpr std::pair<CUarray_format, TexelFormat> kArrayFormats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, {TexelFormat::Kind::kUnsigned, 1}},
    {CU_AD_FORMAT_UNSIGNED_INT16, {TexelFormat::Kind::kUnsigned, 2}},
    {CU_AD_FORMAT_UNSIGNED_INT32, {TexelFormat::Kind::kUnsigned, 4}},
    {CU_AD_FORMAT_SIGNED_INT8, {TexelFormat::Kind::kSigned, 1}},
    {CU_AD_FORMAT_SIGNED_INT16, {TexelFormat::Kind::kSigned, 2}},
    {CU_AD_FORMAT_SIGNED_INT32, {TexelFormat::Kind::kSigned, 4}},
    {CU_AD_FORMAT_HALF, {TexelFormat::Kind::kFloat, 2}},
    {CU_AD_FORMAT_FLOAT, {TexelFormat::Kind::kFloat, 4}},
};
// The runtime has the normalized formats in the same order.
constexpr int kFromNormalizedKind =
    int{CU_AD_FORMAT_UNORM_INT8X1} - int{cudaChannelFormatKindUnsignedNormalized8X1};

TexelFormat texels_in(CUarray_format format, unsigned channels) {
  if (format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4) {
    const TexelFormat normalized = normalized_format(format - kFromNormalizedKind);
    require(channels == normalized.channels);
    return normalized;
  }
  if (format == CU_AD_FORMAT_UNORM_INT_101010_2 ||
      (format >= CU_AD_FORMAT_BC1_UNORM && format <= CU_AD_FORMAT_YUV444_16bit_SemiPlanar)) {
    refuse("block-compressed, planar and packed formats of texels");
  }
  const auto* row = std::ranges::find(kArrayFormats, format, [](auto& row) { return row.first; });
  require(row != std::end(kArrayFormats) && channels <= 4 && std::has_single_bit(channels));
  return {row->second.kind, row->second.channel_bytes, static_cast<uint8_t>(channels)};
}

CUarray_format array_format(const TexelFormat& format) {
  for (const auto& [name, channel] : kArrayFormats) {
    if (channel == TexelFormat{format.kind, format.channel_bytes, 1, format.is_normalized}) {
      return name;
    }
  }
  return static_cast<CUarray_format>(channel_description(format).f + kFromNormalizedKind);
}

ArrayShape shape_of_array(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  return {texels_in(array.Format, array.NumChannels),
          {array.Width, array.Height, array.Depth},
          array.Flags};
}

cudaResourceDesc runtime_form_of(const CUDA_RESOURCE_DESC& given) {
  require(given.flags == 0);
  cudaResourceDesc resource{static_cast<cudaResourceType>(given.resType)};
  const auto& [pointer, format, channels, width, height, pitch] = given.res.pitch2D;
  if (given.resType == CU_RESOURCE_TYPE_ARRAY) {
    resource.res.array = {reinterpret_cast<cudaArray_t>(given.res.array.hArray)};
  } else if (given.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    resource.res.mipmap = {
        reinterpret_cast<cudaMipmappedArray_t>(given.res.mipmap.hMipmappedArray)};
  } else if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = given.res.linear;
    resource.res.linear = {pointer_to(linear.devPtr),
                           channel_description(texels_in(linear.format, linear.numChannels)),
                           linear.sizeInBytes};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    resource.res.pitch2D = {pointer_to(pointer), channel_description(texels_in(format, channels)),
                            width, height, pitch};
  }
  return resource;
}

CUDA_RESOURCE_DESC driver_form_of(const cudaResourceDesc& resource) {
  CUDA_RESOURCE_DESC result{static_cast<CUresourcetype>(resource.resType)};
  const auto& [pointer, description, width, height, pitch] = resource.res.pitch2D;
  // Both kinds of array have only a handle, where memory has its address.
  auto& fields = result.res.pitch2D;
  fields.devPtr = reinterpret_cast<CUdeviceptr>(pointer);
  if (resource.resType < cudaResourceTypeLinear) return result;
  const TexelFormat format = texel_format(description);
  fields = {fields.devPtr, array_format(format), format.channels, width};
  if (resource.resType == cudaResourceTypePitch2D) {
    fields.height = height;
    fields.pitchInBytes = pitch;
  }
  return result;
}

constexpr std::pair<unsigned, int cudaTextureDesc::*> kTextureFlags[] = {
    {CU_TRSF_NORMALIZED_COORDINATES, &cudaTextureDesc::normalizedCoords},
    {CU_TRSF_SRGB, &cudaTextureDesc::sRGB},
    {CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION, &cudaTextureDesc::disableTrilinearOptimization},
    {CU_TRSF_SEAMLESS_CUBEMAP, &cudaTextureDesc::seamlessCubemap},
};

// Between the two interfaces' structs, in either direction.
template <typename To, typename From>
To with_sampling_of(const From& from) {
  To to{.maxAnisotropy = from.maxAnisotropy,
        .mipmapLevelBias = from.mipmapLevelBias,
        .minMipmapLevelClamp = from.minMipmapLevelClamp,
        .maxMipmapLevelClamp = from.maxMipmapLevelClamp};
  const auto convert = []<typename Enum>(Enum& target, int value) { target = Enum(value); };
  for (size_t axis = 0; axis < 3; ++axis) convert(to.addressMode[axis], from.addressMode[axis]);
  convert(to.filterMode, from.filterMode);
  convert(to.mipmapFilterMode, from.mipmapFilterMode);
  std::ranges::copy(from.borderColor, to.borderColor);
  return to;
}

template <typename To, typename From>
To with_view_of(const From& from) {
  return {static_cast<decltype(To::format)>(from.format),
          from.width,
          from.height,
          from.depth,
          from.firstMipmapLevel,
          from.lastMipmapLevel,
          from.firstLayer,
          from.lastLayer};
}

}  // namespace

HEDDLE_EXPORT CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* descriptor) {
  return driver_call("cuArrayCreate", kContext, [&] {
    require(array != nullptr);
    const auto& [width, height, format, channels] = required(descriptor);
    *array = create_array({texels_in(format, channels), {width, height, 0}}).handle<CUarray>();
  });
}

HEDDLE_EXPORT CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  return driver_call("cuArray3DCreate", kContext, [&] {
    require(array != nullptr);
    *array = create_array(shape_of_array(required(descriptor))).handle<CUarray>();
  });
}

HEDDLE_EXPORT CUresult cuMipmappedArrayCreate(CUmipmappedArray* array,
                                              const CUDA_ARRAY3D_DESCRIPTOR* descriptor,
                                              unsigned levels) {
  return driver_call(__func__, kContext, [&] {
    require(array != nullptr);
    *array = create_mipmapped_array(shape_of_array(required(descriptor)), levels)
                 .handle<CUmipmappedArray>();
  });
}

HEDDLE_EXPORT CUresult cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray mipmapped,
                                                unsigned level) {
  return driver_call(__func__, kContext,
                     [&] { required(array) = level_of(mipmapped, level).handle<CUarray>(); });
}

HEDDLE_EXPORT CUresult cuArrayDestroy(CUarray array) {
  return driver_call(__func__, kContext, CallType::kRecovery, [&] { free_array(array); });
}

HEDDLE_EXPORT CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  return driver_call(__func__, kContext, CallType::kRecovery, [&] { free_mipmapped_array(array); });
}

HEDDLE_EXPORT CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* descriptor, CUarray array) {
  return driver_call("cuArrayGetDescriptor", kContext, [&] {
    const auto& [format, extent, flags] = array_named(array).shape;
    required(descriptor) = {extent.width, extent.height, array_format(format), format.channels};
  });
}

HEDDLE_EXPORT CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* descriptor, CUarray array) {
  return driver_call("cuArray3DGetDescriptor", kContext, [&] {
    const auto& [format, extent, flags] = array_named(array).shape;
    required(descriptor) = {extent.width,         extent.height,   extent.depth,
                            array_format(format), format.channels, flags};
  });
}

HEDDLE_EXPORT CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                                         const CUDA_TEXTURE_DESC* given,
                                         const CUDA_RESOURCE_VIEW_DESC* given_view) {
  return driver_call(__func__, kContext, [&] {
    require(texture != nullptr);
    const cudaResourceDesc memory = runtime_form_of(required(resource));
    cudaResourceViewDesc fields{};
    if (given_view != nullptr) fields = with_view_of<cudaResourceViewDesc>(*given_view);
    const cudaResourceViewDesc* view = given_view != nullptr ? &fields : nullptr;
    auto description = with_sampling_of<cudaTextureDesc>(required(given));
    require(given->flags < 2 * CU_TRSF_SEAMLESS_CUBEMAP);
    for (const auto& [flag, member] : kTextureFlags) {
      description.*member = (given->flags & flag) != 0 ? 1 : 0;
    }
    if ((given->flags & CU_TRSF_READ_AS_INTEGER) == 0 &&
        format_of(memory, view).can_be_normalized()) {
      description.readMode = cudaReadModeNormalizedFloat;
    }
    *texture = create_texture(memory, description, view);
  });
}

HEDDLE_EXPORT CUresult cuTexObjectDestroy(CUtexObject texture) {
  return driver_call(__func__, kContext, [&] {
    if (texture != 0) destroy_texture(texture_named(texture));
  });
}

HEDDLE_EXPORT CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource,
                                                  CUtexObject texture) {
  return driver_call(__func__, kContext,
                     [&] { required(resource) = driver_form_of(texture_named(texture).resource); });
}

HEDDLE_EXPORT CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* result, CUtexObject texture) {
  return driver_call(__func__, kContext, [&] {
    const TextureObject& object = texture_named(texture);
    required(result) = with_sampling_of<CUDA_TEXTURE_DESC>(object.description);
    for (const auto& [flag, member] : kTextureFlags) {
      if (object.description.*member != 0) result->flags |= flag;
    }
    const TexelFormat& format = object.texture.format;
    if (format.can_be_normalized() && !format.is_normalized) {
      result->flags |= CU_TRSF_READ_AS_INTEGER;
    }
  });
}

HEDDLE_EXPORT CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view,
                                                      CUtexObject texture) {
  return driver_call(__func__, kContext, [&] {
    required(view) = with_view_of<CUDA_RESOURCE_VIEW_DESC>(texture_named(texture).view);
  });
}

HEDDLE_EXPORT CUresult cuSurfObjectCreate(CUsurfObject* surface,
                                          const CUDA_RESOURCE_DESC* resource) {
  return driver_call(__func__, kContext, [&] {
    require(surface != nullptr);
    *surface = create_surface(runtime_form_of(required(resource)));
  });
}

HEDDLE_EXPORT CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  return driver_call(__func__, kContext, [&] {
    if (surface != 0) destroy_texture(surface_named(surface));
  });
}

HEDDLE_EXPORT CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource,
                                                   CUsurfObject surface) {
  return driver_call(__func__, kContext,
                     [&] { required(resource) = driver_form_of(surface_named(surface).resource); });
}

HEDDLE_EXPORT CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format,
                                                          unsigned channels, CUdevice device) {
  return driver_call(__func__, kInit, [&] {
    device_numbered(device);
    required(width) = longest_linear_texture(texels_in(format, channels));
  });
}
