// What the calls for arrays, textures and surfaces accept, and when they wait.
#include <numeric>

#include "tests/conformance/driver_calls.hpp"

using namespace litmus;

namespace {

auto& device = fixture.device[0];
auto& pinned = fixture.pinned[0];
auto& pageable = fixture.pageable[0];
cudaStream_t& stream = fixture.non_blocking[0];
constexpr cudaError_t kInvalid = cudaErrorInvalidValue;
constexpr cudaError_t kBadFormat = cudaErrorInvalidChannelDescriptor;
constexpr cudaError_t kBadHandle = cudaErrorInvalidResourceHandle;
constexpr cudaMemcpyKind kUp = cudaMemcpyHostToDevice;
constexpr cudaMemcpyKind kDown = cudaMemcpyDeviceToHost;
constexpr cudaChannelFormatDesc kFloat = {32, 0, 0, 0, cudaChannelFormatKindFloat};
constexpr cudaChannelFormatDesc kByte = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};

cudaArray_t new_array(cudaExtent extent, cudaChannelFormatDesc format = kFloat) {
  cudaArray_t array = nullptr;
  EXPECT_CODE(cudaMalloc3DArray(&array, &format, extent));
  return array;
}

cudaError_t try_array(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc format = kByte) {
  cudaArray_t array = nullptr;
  const cudaError_t code = cudaMalloc3DArray(&array, &format, extent, flags);
  cudaFreeArray(array);
  return code;
}

cudaResourceDesc over(cudaArray_t array) {
  cudaResourceDesc resource{};
  resource.res.array.array = array;
  return resource;
}

cudaResourceDesc over(void* memory, size_t bytes) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {memory, kFloat, bytes};
  return resource;
}

cudaResourceDesc over(void* memory, size_t width, size_t height, size_t pitch) {
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {memory, kFloat, width, height, pitch};
  return resource;
}

cudaError_t try_texture(const cudaResourceDesc& resource, const cudaTextureDesc& description = {},
                        const cudaResourceViewDesc& view = {}) {
  cudaTextureObject_t texture = 0;
  const cudaError_t code =
      cudaCreateTextureObject(&texture, &resource, &description, view.width != 0 ? &view : nullptr);
  cudaDestroyTextureObject(texture);
  return code;
}

cudaError_t try_surface(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t surface = 0;
  const cudaError_t code = cudaCreateSurfaceObject(&surface, &resource);
  cudaDestroySurfaceObject(surface);
  return code;
}

cudaError_t copy_solid(const cudaMemcpy3DParms& parameters) {
  return cudaMemcpy3D(&parameters);
}

}  // namespace

LITMUS(textures, shapes_of_arrays) {
  EXPECT_CODE(try_array({0, 0, 0}), kInvalid);
  EXPECT_CODE(try_array({4, 0, 6}), kInvalid);
  EXPECT_CODE(try_array({4, 0, 6}, cudaArrayLayered));
  EXPECT_CODE(try_array({4, 4, 0}, cudaArrayLayered), kInvalid);
  EXPECT_CODE(try_array({4, 5, 6}, cudaArrayCubemap), kInvalid);
  EXPECT_CODE(try_array({4, 4, 12}, cudaArrayCubemap), kInvalid);
  EXPECT_CODE(try_array({4, 4, 12}, cudaArrayCubemap | cudaArrayLayered));
  EXPECT_CODE(try_array({4, 0, 0}, cudaArrayTextureGather), kInvalid);
  EXPECT_CODE(try_array({131'072, 0, 0}));
  EXPECT_CODE(try_array({131'073, 0, 0}), kInvalid);
  EXPECT_CODE(try_array({32'769, 0, 0}, cudaArraySurfaceLoadStore), kInvalid);
  EXPECT_CODE(try_array({1, 1, 32'768}));
  EXPECT_CODE(try_array({8193, 1, 16'385}), kInvalid);
  EXPECT_CODE(try_array({1, 1, 2049}, cudaArrayLayered), kInvalid);
  EXPECT_CODE(try_array({4, 4, 0}, 0, {8, 8, 8, 0, cudaChannelFormatKindUnsigned}), kBadFormat);
  EXPECT_CODE(try_array({4, 4, 0}, 0, {8, 16, 0, 0, cudaChannelFormatKindSigned}), kBadFormat);
  EXPECT_CODE(try_array({4, 4, 0}, 0, {64, 0, 0, 0, cudaChannelFormatKindFloat}), kBadFormat);

  cudaMipmappedArray_t mipmap = nullptr;
  cudaArray_t level = nullptr;
  cudaExtent extent{};
  EXPECT_CODE(cudaMallocMipmappedArray(&mipmap, &kFloat, {5, 2, 8}, 99, cudaArrayLayered));
  EXPECT_CODE(cudaGetMipmappedArrayLevel(&level, mipmap, 3), kInvalid);
  EXPECT_CODE(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
  EXPECT_CODE(cudaArrayGetInfo(nullptr, &extent, nullptr, level));
  expect_value("a level's extent", extent.width * 100 + extent.height * 10 + extent.depth, 218);
  EXPECT_CODE(cudaFreeMipmappedArray(mipmap));
}

LITMUS(textures, copies_of_arrays) {
  cudaArray_t plane = new_array({8, 4, 0}), bytes = new_array({32, 4, 0}, kByte);
  cudaArray_t solid = new_array({8, 4, 2});
  const cudaPitchedPtr rows = {pageable, 32, 8, 4};
  EXPECT_CODE(cudaMemcpy2DToArray(plane, 4, 0, pageable, 32, 32, 4, kUp), kInvalid);
  EXPECT_CODE(cudaMemcpy2DToArray(plane, 0, 1, pageable, 32, 32, 4, kUp), kInvalid);
  EXPECT_CODE(cudaMemcpy2DToArray(plane, 2, 0, pageable, 32, 6, 1, kUp));
  EXPECT_CODE(cudaMemcpy2DToArray(plane, 0, 0, pageable, 16, 32, 4, kUp),
              cudaErrorInvalidPitchValue);
  EXPECT_CODE(cudaMemcpy2DToArray(plane, 0, 0, pageable, 32, 32, 4, kDown),
              cudaErrorInvalidMemcpyDirection);
  EXPECT_CODE(cudaMemcpy2DToArray(nullptr, 0, 0, pageable, 32, 32, 4, kUp), kBadHandle);
  EXPECT_CODE(copy_solid({.srcPtr = rows, .dstArray = solid, .extent = {8, 4, 2}, .kind = kUp}));
  EXPECT_CODE(copy_solid({.srcPtr = rows, .dstArray = solid, .extent = {9, 4, 2}, .kind = kUp}),
              kInvalid);
  EXPECT_CODE(copy_solid({.srcPtr = rows, .dstArray = solid, .extent = {8, 4, 2}, .kind = kDown}),
              kInvalid);
  EXPECT_CODE(
      copy_solid(
          {.srcArray = bytes, .dstArray = plane, .extent = {8, 4, 1}, .kind = cudaMemcpyDefault}),
      kInvalid);

  // Bytes go up, across, across again as texels, and down.
  std::iota(pinned, pinned + 128, 0);
  EXPECT_CODE(cudaMemcpy2DToArray(bytes, 0, 0, pinned, 32, 32, 4, kUp));
  EXPECT_CODE(cudaMemcpy2DArrayToArray(plane, 4, 1, bytes, 1, 0, 16, 3));
  EXPECT_CODE(copy_solid({.srcArray = plane,
                          .srcPos = {2, 2, 0},
                          .dstArray = solid,
                          .dstPos = {5, 1, 1},
                          .extent = {2, 2, 1},
                          .kind = cudaMemcpyDefault}));
  EXPECT_CODE(copy_solid({.srcArray = solid, .dstPtr = rows, .extent = {8, 4, 2}, .kind = kDown}));
  expect_value("the byte that arrives", pageable[128 + 2 * 32 + 6 * 4], 2 * 32 + 9);

  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  size_t count = 1;
  cudaMemcpy3DParms captured{};
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  EXPECT_CODE(cudaMemcpy2DToArrayAsync(plane, 8, 1, pinned, 32, 16, 2, kUp, stream));
  EXPECT_CODE(cudaStreamEndCapture(stream, &graph));
  cudaGraphGetNodes(graph, &node, &count);
  EXPECT_CODE(cudaGraphMemcpyNodeGetParams(node, &captured));
  expect_value("a node's array", captured.dstArray == plane, true);
  expect_value("its position, in texels", captured.dstPos.x * 10 + captured.dstPos.y, 21);
  expect_value("its width, in texels", captured.extent.width, 4);
}

LITMUS(textures, descriptions_of_textures) {
  const cudaResourceDesc floats = over(new_array({8, 4, 0}));
  const cudaResourceDesc bytes = over(new_array({8, 4, 0}, kByte));
  EXPECT_CODE(try_texture(floats, {.readMode = cudaReadModeNormalizedFloat}),
              cudaErrorInvalidNormSetting);
  EXPECT_CODE(try_texture(bytes, {.filterMode = cudaFilterModeLinear}),
              cudaErrorInvalidFilterSetting);
  EXPECT_CODE(try_texture(floats, {.seamlessCubemap = 1}), kInvalid);
  EXPECT_CODE(try_texture(over(nullptr)), kBadHandle);
  EXPECT_CODE(try_texture(over(nullptr, 64)), kInvalid);
  EXPECT_CODE(try_texture(over(device + 256, 64)), kInvalid);
  EXPECT_CODE(try_texture(over(device + 512, 4 * kBufferBytes)));
  EXPECT_CODE(try_texture(over(device, 4, 4, 16)), kInvalid);
  EXPECT_CODE(try_texture(over(device, 9, 4, 32)));
  EXPECT_CODE(try_texture(over(device, 4, 65'001, 32)), kInvalid);
  EXPECT_CODE(try_texture(floats, {}, {cudaResViewFormatUnsignedChar4, 8, 4}));
  EXPECT_CODE(try_texture(floats, {}, {cudaResViewFormatHalf1, 8, 4}), kInvalid);
  EXPECT_CODE(try_texture(floats, {}, {cudaResViewFormatFloat1, 4, 4}), kInvalid);
  EXPECT_CODE(try_surface(floats));
  EXPECT_CODE(try_surface(over(device, 64)), kInvalid);
}

LITMUS(textures, arrays_of_the_driver) {
  CUDA_RESOURCE_DESC resource{}, given_back{};
  CUarray& array = resource.res.array.hArray;
  CUDA_ARRAY3D_DESCRIPTOR shape = {8, 0, 0, CU_AD_FORMAT_UNSIGNED_INT8, 3};
  EXPECT_DRIVER(ERROR_INVALID_VALUE, cuArray3DCreate, &array, &shape);
  shape.NumChannels = 2;
  EXPECT_DRIVER(SUCCESS, cuArray3DCreate, &array, &shape);
  EXPECT_DRIVER(ERROR_INVALID_VALUE, cuMemcpyHtoA, array, 4, "abcdefghijklmnop", 13);
  EXPECT_DRIVER(SUCCESS, cuMemcpyHtoA, array, 4, "abcdefghijklmnop", 12);
  EXPECT_DRIVER(SUCCESS, cuMemcpyAtoD, address_of(device), array, 6, 2);
  EXPECT_DRIVER(SUCCESS, cuMemcpyDtoA, array, 0, address_of(device), 2);
  EXPECT_DRIVER(SUCCESS, cuMemcpyAtoH, pageable, array, 1, 1);
  expect_value("the byte that arrives", pageable[0], 'd');

  CUtexObject texture = 0;
  const CUDA_TEXTURE_DESC description = {.flags = CU_TRSF_NORMALIZED_COORDINATES};
  cudaTextureDesc seen{};
  EXPECT_DRIVER(SUCCESS, cuTexObjectCreate, &texture, &resource, &description, nullptr);
  EXPECT_CODE(cudaGetTextureObjectTextureDesc(&seen, texture));
  expect_value("integers become fractions", seen.readMode, cudaReadModeNormalizedFloat);
  expect_value("normalized coordinates", seen.normalizedCoords, 1);
  EXPECT_DRIVER(SUCCESS, cuTexObjectGetResourceDesc, &given_back, texture);
  expect_value("its array", given_back.res.array.hArray == array, true);
  EXPECT_DRIVER(SUCCESS, cuTexObjectDestroy, texture);
  EXPECT_DRIVER(SUCCESS, cuArrayDestroy, array);
  EXPECT_DRIVER(ERROR_INVALID_HANDLE, cuArrayDestroy, nullptr);
}

LITMUS(textures, waits_of_arrays) {
  cudaArray_t array = new_array({8, 4, 0});
  EXPECT_BLOCKS(kUsually, stream, try_array({4, 4, 0}));
  EXPECT_BLOCKS(kNot, stream, try_texture(over(array)));
  EXPECT_BLOCKS(kAlways, nullptr, cudaMemcpy2DToArray(array, 0, 0, pinned, 32, 32, 4, kUp));
  EXPECT_BLOCKS(kNot, nullptr,
                cudaMemcpy2DToArray(array, 0, 0, device, 32, 32, 4, cudaMemcpyDefault));

  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  EXPECT_CODE(try_texture(over(array)), cudaErrorStreamCaptureUnsupported);
  EXPECT_CODE(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}
