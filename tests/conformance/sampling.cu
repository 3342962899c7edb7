// What kernels get from textures and surfaces, to the last bit.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "tests/conformance/digest.hpp"

using namespace litmus;

namespace {

constexpr int kThreads = 256;
constexpr auto kWrap = cudaAddressModeWrap;
constexpr auto kClamp = cudaAddressModeClamp;
constexpr auto kMirror = cudaAddressModeMirror;
constexpr auto kBorder = cudaAddressModeBorder;
constexpr auto kLinear = cudaFilterModeLinear;
constexpr auto kFractions = cudaReadModeNormalizedFloat;

enum Fetch { k1d, k2d, k3d, kLayers1d, kLayers2d, kCube, kCubes, kLevel, kGather, kIndex };

// Coordinates reach from -`reach` to twice that. A fetch gives the same bits whatever its type.
__global__ void fetch_all(cudaTextureObject_t texture, Fetch fetch, float reach, float4* out) {
  const auto coordinate = [&](int axis) {
    return (static_cast<int>(mixed(threadIdx.x * 4 + axis) % 300'000) - 100'000) * 1e-5F * reach;
  };
  const float x = coordinate(0), y = coordinate(1), z = coordinate(2);
  const int layer = threadIdx.x % 5 - 1;
  float4& result = out[threadIdx.x];
  if (fetch == k1d) result = tex1D<float4>(texture, x);
  if (fetch == k2d) result = tex2D<float4>(texture, x, y);
  if (fetch == k3d) result = tex3D<float4>(texture, x, y, z);
  if (fetch == kLayers1d) result = tex1DLayered<float4>(texture, x, layer);
  if (fetch == kLayers2d) result = tex2DLayered<float4>(texture, x, y, layer);
  if (fetch == kCube) result = texCubemap<float4>(texture, x, y, z);
  if (fetch == kCubes) result = texCubemapLayered<float4>(texture, x, y, z, layer);
  if (fetch == kLevel) result = tex2DLod<float4>(texture, x, y, 2 * z);
  if (fetch == kGather) result = tex2Dgather<float4>(texture, x, y, 1);
  if (fetch == kIndex) result = tex1Dfetch<float4>(texture, static_cast<int>(x));
}

__global__ void level_by_gradients(cudaTextureObject_t texture, float4 gradients, float* out) {
  *out =
      tex2DGrad<float>(texture, 0.5F, 0.5F, {gradients.x, gradients.y}, {gradients.z, gradients.w});
}

// Each thread has a place of its own, which may lie outside.
__global__ void use_surface(cudaSurfaceObject_t surface, uint4* out) {
  const int x = (threadIdx.x % 8 - 1) * 8, y = threadIdx.x / 8 % 8 - 1, z = threadIdx.x / 64 - 1;
  const uint2 pair = surf3Dread<uint2>(surface, x, y, z, cudaBoundaryModeZero);
  surf3Dwrite(make_ushort2(threadIdx.x, pair.x), surface, x, y, z, cudaBoundaryModeZero);
  __syncthreads();
  out[threadIdx.x] = {pair.y, surf3Dread<unsigned>(surface, x, y, z, cudaBoundaryModeClamp),
                      surf3Dread<unsigned char>(surface, x + 3, y, z, cudaBoundaryModeClamp),
                      surf3Dread<uint4>(surface, 2 * x, y, z, cudaBoundaryModeClamp).z};
}

// No function of CUDA's headers leads to these instructions.
__global__ void ask_and_update(cudaTextureObject_t texture, cudaSurfaceObject_t surface,
                               unsigned* out) {
  asm volatile("sured.b.max.2d.u32.trap [%0, {4, 1}], %1;" ::"l"(surface), "r"(~threadIdx.x));
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm("txq.height.b32 %0, [%1];" : "=r"(out[0]) : "l"(texture));
  asm("txq.level.width.b32 %0, [%1], 2;" : "=r"(out[1]) : "l"(texture));
  asm("suq.width.b32 %0, [%1];" : "=r"(out[2]) : "l"(surface));
  out[3] = surf2Dread<unsigned>(surface, 4, 1);
}

__global__ void write_at(cudaSurfaceObject_t surface, int x) {
  surf2Dwrite(1, surface, x, 0);
}

// Floats are between -1 and 1.
std::vector<uint32_t> texel_words(const cudaChannelFormatDesc& format, size_t count) {
  std::vector<uint32_t> words(count);
  for (size_t index = 0; index < count; ++index) {
    words[index] = mixed(index + count);
    if (format.f != cudaChannelFormatKindFloat) continue;
    words[index] &= format.x == 16 ? 0xBBFFBBFF : 0x81FFFFFF;
    if (format.x == 32) words[index] = (words[index] & ~0x00800000) | 0x3E000000;
  }
  return words;
}

void fill_array(cudaArray_t array, const void* source = nullptr) {
  cudaChannelFormatDesc format{};
  cudaMemcpy3DParms copy{.dstArray = array, .kind = cudaMemcpyHostToDevice};
  cudaArrayGetInfo(&format, &copy.extent, nullptr, array);
  for (size_t* size : {&copy.extent.height, &copy.extent.depth}) *size = std::max<size_t>(*size, 1);
  const size_t pitch = copy.extent.width * (format.x + format.y + format.z + format.w) / 8;
  const auto words = texel_words(format, pitch * copy.extent.height * copy.extent.depth);
  copy.srcPtr = {const_cast<void*>(source != nullptr ? source : words.data()), pitch, 0,
                 copy.extent.height};
  EXPECT_CODE(cudaMemcpy3D(&copy));
}

template <typename Texel>
cudaResourceDesc array_of(cudaExtent extent, unsigned flags = 0,
                          cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>()) {
  cudaResourceDesc resource{};
  EXPECT_CODE(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags));
  fill_array(resource.res.array.array);
  return resource;
}

// With `holds_numbers`, each texel is the number of its level.
cudaResourceDesc mipmap(bool holds_numbers = false) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeMipmappedArray;
  EXPECT_CODE(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {16, 8, 0}, 5));
  for (unsigned number = 0; number < 5; ++number) {
    cudaArray_t level = nullptr;
    cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, number);
    fill_array(level, holds_numbers ? std::vector<float>(128, number).data() : nullptr);
  }
  return resource;
}

cudaResourceDesc memory(cudaResourceType type) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<short2>();
  cudaMemcpy(fixture.device[0], texel_words(format, 64).data(), 256, cudaMemcpyHostToDevice);
  cudaResourceDesc resource{type};
  resource.res.pitch2D = {fixture.device[0], format, 5, 3, 64};
  if (type == cudaResourceTypeLinear) resource.res.linear.sizeInBytes = 42;
  return resource;
}

void expect_samples(const char* label, Fetch fetch, const cudaResourceDesc& resource,
                    cudaTextureDesc description, uint32_t digest,
                    const cudaResourceViewDesc* view = nullptr) {
  const float border[] = {0.3F, -0.6F, 1.7F, 0.5F};
  std::copy_n(border, 4, description.borderColor);
  cudaTextureObject_t texture = 0;
  expect_code(label, cudaCreateTextureObject(&texture, &resource, &description, view));
  fetch_all<<<1, kThreads>>>(texture, fetch, description.normalizedCoords != 0 ? 1 : 6,
                             reinterpret_cast<float4*>(fixture.pinned[0]));
  expect_digest(label, 4 * kThreads, digest);
  cudaDestroyTextureObject(texture);
}

cudaSurfaceObject_t surface_of(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t surface = 0;
  EXPECT_CODE(cudaCreateSurfaceObject(&surface, &resource));
  return surface;
}

}  // namespace

LITMUS(textures, address_modes) {
  const cudaResourceDesc solid = array_of<float>({5, 7, 3});
  expect_samples("nearest", k3d, solid, {{kClamp, kBorder, kClamp}}, 0x3FAF58CF);
  expect_samples("wrap needs normalized coordinates", k3d, solid, {{kWrap, kMirror, kWrap}},
                 0x47079FEC);
  expect_samples("normalized", k3d, solid,
                 {.addressMode = {kWrap, kMirror, kBorder}, .normalizedCoords = 1}, 0x1622C322);
  expect_samples(
      "trilinear", k3d, solid,
      {.addressMode = {kMirror, kClamp, kWrap}, .filterMode = kLinear, .normalizedCoords = 1},
      0xC3886A7F);
  expect_samples("one row has a border above it", k1d, array_of<float2>({9, 0, 0}),
                 {{kBorder, kBorder}, kLinear}, 0x07A1DD42);
  expect_samples("a long row", k1d, array_of<float>({60'001, 0, 0}),
                 {.filterMode = kLinear, .normalizedCoords = 1}, 0x1101193F);
}

LITMUS(textures, formats_of_texels) {
  const cudaExtent extent = {7, 5, 0};
  const cudaTextureDesc filtered = {{kBorder, kClamp}, kLinear};
  const cudaTextureDesc fractions = {{kBorder, kClamp}, kLinear, kFractions};
  expect_samples("float4", k2d, array_of<float4>(extent), filtered, 0x52FD2C65);
  expect_samples("half4", k2d, array_of<float>(extent, 0, cudaCreateChannelDescHalf4()), filtered,
                 0x41C762FE);
  expect_samples("uchar4", k2d, array_of<uchar4>(extent), fractions, 0x9E57BE1D);
  expect_samples("char4", k2d, array_of<char4>(extent), fractions, 0xF8F7A5AA);
  expect_samples("ushort4", k2d, array_of<ushort4>(extent), fractions, 0x47049EB7);
  expect_samples("short2", k2d, array_of<short2>(extent), fractions, 0xCC24997E);
  expect_samples("sRGB", k2d, array_of<uchar4>(extent), {{kBorder, kClamp}, kLinear, kFractions, 1},
                 0xCA6F5B51);
  expect_samples("unfiltered fractions", k2d, array_of<char2>(extent), {.readMode = kFractions},
                 0x2554C7C6);
  expect_samples("integers", k2d, array_of<short4>(extent), {{kBorder, kBorder}}, 0x5D0AC6CC);
  expect_samples(
      "a normalized format", k2d,
      array_of<float>(extent, 0, {8, 8, 0, 0, cudaChannelFormatKindUnsignedNormalized8X2}),
      fractions, 0xB6308356);
}

LITMUS(textures, shapes_of_textures) {
  const cudaTextureDesc filtered = {{kClamp, kBorder}, kLinear};
  expect_samples("1D layers", kLayers1d, array_of<float>({9, 0, 3}, cudaArrayLayered), filtered,
                 0x01CFCCA5);
  expect_samples("2D layers", kLayers2d, array_of<float>({9, 4, 3}, cudaArrayLayered), filtered,
                 0x38F7AEEE);
  expect_samples("a cube", kCube, array_of<float>({4, 4, 6}, cudaArrayCubemap),
                 {.filterMode = kLinear, .normalizedCoords = 1}, 0xA5C87B0E);
  expect_samples("a seamless cube", kCube, array_of<float>({4, 4, 6}, cudaArrayCubemap),
                 {.filterMode = kLinear, .normalizedCoords = 1, .seamlessCubemap = 1}, 0x50552386);
  expect_samples("cubes", kCubes, array_of<int>({5, 5, 12}, cudaArrayCubemap | cudaArrayLayered),
                 {{kClamp, kClamp}}, 0xBC5E791C);
  expect_samples("a gather", kGather, array_of<uchar2>({7, 5, 0}, cudaArrayTextureGather),
                 {{kClamp, kBorder}}, 0x15BEB44A);
  expect_samples("linear memory", kIndex, memory(cudaResourceTypeLinear), {}, 0x74BAADF9);
  expect_samples("pitched memory", k2d, memory(cudaResourceTypePitch2D),
                 {{kBorder, kClamp}, kLinear, kFractions}, 0xDD27B9F4);
  expect_samples("tex1Dfetch of an array", kIndex, array_of<float>({9, 0, 0}), {}, 0x6F670859);
  expect_samples("tex2D of a solid", k2d, array_of<float>({5, 7, 3}), {}, 0x6F670859);
}

LITMUS(textures, levels_of_detail) {
  cudaTextureDesc description = {.normalizedCoords = 1, .maxMipmapLevelClamp = 9};
  expect_samples("the nearest level", kLevel, mipmap(), description, 0xFF039E96);
  description.filterMode = description.mipmapFilterMode = kLinear;
  expect_samples("two levels", kLevel, mipmap(), description, 0x796853B9);
  const cudaResourceViewDesc view = {cudaResViewFormatFloat1, 16, 8, 0, 1, 3};
  expect_samples("a view", kLevel, mipmap(), description, 0xCFDA457B, &view);

  // The hardware's logarithm is within 1/256 of a level.
  const cudaResourceDesc numbered = mipmap(true);
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &numbered, &description, nullptr);
  auto* level = reinterpret_cast<float*>(fixture.pinned[0]);
  for (const auto& [gradients, texels] : {std::pair(float4{0.25F, 0, 0, 0.125F}, 4.0),
                                          std::pair(float4{0.25F, 0.5F, 0, 0}, 4 * 43 / 32.0),
                                          std::pair(float4{0.25F, 0, -0.25F, 0}, 8 * 11 / 16.0)}) {
    level_by_gradients<<<1, 1>>>(texture, gradients, level);
    settle();
    expect_value("by gradients", std::abs(*level - std::log2(texels)) <= 1 / 256.0, true);
  }

  description.mipmapLevelBias = -0.6F;
  description.minMipmapLevelClamp = 0.7F;
  description.maxMipmapLevelClamp = 2.3F;
  expect_samples("a bias and clamps", kLevel, mipmap(), description, 0x0B39BBE2);
  expect_samples("no level is given", k2d, mipmap(), description, 0x56946D89);
}

LITMUS(textures, edges_of_a_surface) {
  use_surface<<<1, kThreads>>>(surface_of(array_of<uchar4>({12, 5, 2}, cudaArraySurfaceLoadStore)),
                               reinterpret_cast<uint4*>(fixture.pinned[0]));
  expect_digest("reads and writes", 4 * kThreads, 0x0F2DF9C7);
}

LITMUS(textures, queries_and_reductions) {
  const cudaResourceDesc levels = mipmap();
  const cudaTextureDesc description{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &levels, &description, nullptr);
  auto* out = reinterpret_cast<unsigned*>(fixture.pinned[0]);
  ask_and_update<<<1, 64>>>(texture,
                            surface_of(array_of<int>({6, 3, 0}, cudaArraySurfaceLoadStore)), out);
  EXPECT_CODE(cudaDeviceSynchronize());
  expect_value("txq.height", out[0], 8);
  expect_value("txq.level.width", out[1], 4);
  expect_value("suq.width", out[2], 6);
  expect_value("sured.max", out[3], UINT32_MAX);
}

LITMUS(surface_trap, a_write_outside_a_surface_stops_the_device) {
  write_at<<<1, 1>>>(surface_of(array_of<int>({4, 4, 0}, cudaArraySurfaceLoadStore)), 16);
  EXPECT_CODE(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}
