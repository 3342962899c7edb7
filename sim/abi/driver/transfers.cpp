// Copies and fills.
#include "sim/device/transfers.hpp"

#include "sim/abi/driver/front.hpp"
#include "sim/device/arrays.hpp"
#include "sim/device/copy_batch.hpp"

namespace {

template <typename Element>
Fill elements_of(CUdeviceptr address, Element value, size_t count, size_t rows = 1,
                 size_t pitch = 0) {
  require(address % sizeof(Element) == 0 && (rows <= 1 || pitch % sizeof(Element) == 0));
  return {Box::of(pointer_to(address), count * sizeof(Element), rows, pitch), value,
          sizeof(Element)};
}

const Array& copied_array(CUarray handle) {
  require(handle != nullptr);
  return array_named(handle);
}

// The fields of one side of a two- or three-dimensional copy.
struct DescribedSide {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  size_t pitch;
  size_t height;
  cudaPos position;

  Corner corner(cudaExtent extent, const DescribedSide& other) const {
    if (type == CU_MEMORYTYPE_ARRAY) return corner_in(copied_array(array), position, extent);
    require(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE ||
            type == CU_MEMORYTYPE_UNIFIED);
    const bool is_packed = pitch == 0 && other.type == CU_MEMORYTYPE_ARRAY;
    return {type == CU_MEMORYTYPE_HOST ? host : pointer_to(device),
            is_packed ? extent.width : pitch, height, position};
  }
};

cudaMemcpyKind direction_of(CUmemorytype to, CUmemorytype from) {
  if (to == CU_MEMORYTYPE_UNIFIED || from == CU_MEMORYTYPE_UNIFIED) return cudaMemcpyDefault;
  if (from == CU_MEMORYTYPE_HOST) {
    return to == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  }
  return to == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

Copy described_copy(const DescribedSide& to, const DescribedSide& from, cudaExtent extent) {
  return Copy::solid(to.corner(extent, from), from.corner(extent, to), extent,
                     direction_of(to.type, from.type));
}

Copy plane_of(const CUDA_MEMCPY2D& copy) {
  const cudaPos to = {copy.dstXInBytes, copy.dstY, 0};
  const cudaPos from = {copy.srcXInBytes, copy.srcY, 0};
  return described_copy(
      {copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, copy.dstPitch, 0, to},
      {copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, copy.srcPitch, 0, from},
      {copy.WidthInBytes, copy.Height, 1});
}

// For CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER alike.
template <typename Parameters>
Copy solid_of(const Parameters& copy) {
  require(copy.srcLOD == 0 && copy.dstLOD == 0);
  const auto height = [&](size_t stated, size_t first_row) {
    return stated != 0 ? stated : first_row + copy.Height;
  };
  const cudaPos to = {copy.dstXInBytes, copy.dstY, copy.dstZ};
  const cudaPos from = {copy.srcXInBytes, copy.srcY, copy.srcZ};
  return described_copy({copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                         copy.dstPitch, height(copy.dstHeight, copy.dstY), to},
                        {copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                         copy.srcPitch, height(copy.srcHeight, copy.srcY), from},
                        {copy.WidthInBytes, copy.Height, copy.Depth});
}

// Where `bytes` at `offset` of an array's first row begin.
void* in_first_row(CUarray handle, size_t offset, size_t bytes) {
  const Corner corner = corner_in(copied_array(handle), {offset, 0, 0}, {bytes, 1, 1});
  return pointer_to(reinterpret_cast<CUdeviceptr>(corner.pointer) + offset);
}

void copy_on_device(void* to, const void* from, size_t bytes, cudaStream_t stream) {
  copy(Copy::linear(to, from, bytes, cudaMemcpyDeviceToDevice), stream_named(stream), Form::kPlain);
}

Copy between_contexts(Copy copy, CUcontext to, CUcontext from) {
  const auto named = [](CUcontext handle) {
    return handle != nullptr ? &device_of(context_named(handle)) : &current_device();
  };
  if (!copy.to.empty()) copy.peers = {named(to), named(from)};
  return copy;
}

Copy peer_solid_of(const CUDA_MEMCPY3D_PEER& copy) {
  return between_contexts(solid_of(copy), copy.dstContext, copy.srcContext);
}

cudaMemcpyAttributes runtime_form_of(const CUmemcpyAttributes& attributes) {
  const auto hint = [](const CUmemLocation& location) {
    return cudaMemLocation{static_cast<cudaMemLocationType>(location.type), location.id};
  };
  return {static_cast<cudaMemcpySrcAccessOrder>(attributes.srcAccessOrder),
          hint(attributes.srcLocHint), hint(attributes.dstLocHint), attributes.flags};
}

}  // namespace

// Defines the plain call, its ...Async form, and the per-thread twin of each. The last arguments
// are the call's parameters.
#define HEDDLE_DRIVER_TRANSFER(name, async_name, transfer, what, ...)                             \
  HEDDLE_EXPORT CUresult name(__VA_ARGS__) {                                                      \
    return driver_call(#name, kContext,                                                           \
                       [&] { transfer(what, stream_named(cudaStreamLegacy), Form::kPlain); });    \
  }                                                                                               \
  HEDDLE_EXPORT CUresult HEDDLE_SUFFIXED(name, _ptds)(__VA_ARGS__) {                              \
    return driver_call(#name, kContext,                                                           \
                       [&] { transfer(what, stream_named(cudaStreamPerThread), Form::kPlain); }); \
  }                                                                                               \
  HEDDLE_EXPORT CUresult async_name(__VA_ARGS__, CUstream stream) {                               \
    return driver_call(#async_name, context_or(stream),                                           \
                       [&] { transfer(what, stream_named(stream), Form::kAsync); });              \
  }                                                                                               \
  HEDDLE_EXPORT CUresult HEDDLE_SUFFIXED(async_name, _ptsz)(__VA_ARGS__, CUstream stream) {       \
    return driver_call(#async_name, context_or(stream), [&] {                                     \
      transfer(what, stream_named(or_per_thread(stream)), Form::kAsync);                          \
    });                                                                                           \
  }

HEDDLE_DRIVER_TRANSFER(cuMemcpy, cuMemcpyAsync, copy,
                       Copy::linear(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault),
                       CUdeviceptr to, CUdeviceptr from, size_t bytes)
HEDDLE_DRIVER_TRANSFER(cuMemcpyHtoD, cuMemcpyHtoDAsync, copy,
                       Copy::linear(pointer_to(to), from, bytes, cudaMemcpyHostToDevice),
                       CUdeviceptr to, const void* from, size_t bytes)
HEDDLE_DRIVER_TRANSFER(cuMemcpyDtoH, cuMemcpyDtoHAsync, copy,
                       Copy::linear(to, pointer_to(from), bytes, cudaMemcpyDeviceToHost), void* to,
                       CUdeviceptr from, size_t bytes)
HEDDLE_DRIVER_TRANSFER(cuMemcpyDtoD, cuMemcpyDtoDAsync, copy,
                       Copy::linear(pointer_to(to), pointer_to(from), bytes,
                                    cudaMemcpyDeviceToDevice),
                       CUdeviceptr to, CUdeviceptr from, size_t bytes)
HEDDLE_DRIVER_TRANSFER(cuMemcpy2D, cuMemcpy2DAsync, copy, plane_of(required(parameters)),
                       const CUDA_MEMCPY2D* parameters)
HEDDLE_DRIVER_TRANSFER(cuMemcpy3D, cuMemcpy3DAsync, copy, solid_of(required(parameters)),
                       const CUDA_MEMCPY3D* parameters)
HEDDLE_DRIVER_TRANSFER(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, copy,
                       peer_solid_of(required(parameters)), const CUDA_MEMCPY3D_PEER* parameters)
HEDDLE_DRIVER_TRANSFER(cuMemcpyPeer, cuMemcpyPeerAsync, copy,
                       between_contexts(Copy::linear(pointer_to(to), pointer_to(from), bytes,
                                                     cudaMemcpyDeviceToDevice),
                                        to_context, from_context),
                       CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                       CUcontext from_context, size_t bytes)

HEDDLE_DRIVER_TRANSFER(cuMemcpyHtoA, cuMemcpyHtoAAsync, copy,
                       Copy::linear(in_first_row(to, offset, bytes), from, bytes,
                                    cudaMemcpyHostToDevice),
                       CUarray to, size_t offset, const void* from, size_t bytes)
HEDDLE_DRIVER_TRANSFER(cuMemcpyAtoH, cuMemcpyAtoHAsync, copy,
                       Copy::linear(to, in_first_row(from, offset, bytes), bytes,
                                    cudaMemcpyDeviceToHost),
                       void* to, CUarray from, size_t offset, size_t bytes)

// For the copies between an array and the device, which have no ...Async form.
#define HEDDLE_DRIVER_ARRAY_COPY(name, to, from, ...)                                  \
  HEDDLE_EXPORT CUresult name(__VA_ARGS__, size_t bytes) {                             \
    return driver_call(#name, kContext,                                                \
                       [&] { copy_on_device(to, from, bytes, cudaStreamLegacy); });    \
  }                                                                                    \
  HEDDLE_EXPORT CUresult HEDDLE_SUFFIXED(name, _ptds)(__VA_ARGS__, size_t bytes) {     \
    return driver_call(#name, kContext,                                                \
                       [&] { copy_on_device(to, from, bytes, cudaStreamPerThread); }); \
  }

HEDDLE_DRIVER_ARRAY_COPY(cuMemcpyDtoA, in_first_row(to, offset, bytes), pointer_to(from),
                         CUarray to, size_t offset, CUdeviceptr from)
HEDDLE_DRIVER_ARRAY_COPY(cuMemcpyAtoD, pointer_to(to), in_first_row(from, offset, bytes),
                         CUdeviceptr to, CUarray from, size_t offset)
HEDDLE_DRIVER_ARRAY_COPY(cuMemcpyAtoA, in_first_row(to, to_offset, bytes),
                         in_first_row(from, from_offset, bytes), CUarray to, size_t to_offset,
                         CUarray from, size_t from_offset)

// The model asks no alignment of cuMemcpy2D either.
HEDDLE_EXPORT CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* parameters) {
  return cuMemcpy2D(parameters);
}

HEDDLE_EXPORT CUresult cuMemcpy2DUnaligned_v2_ptds(const CUDA_MEMCPY2D* parameters) {
  return cuMemcpy2D_v2_ptds(parameters);
}

#define HEDDLE_DRIVER_FILLS(bits, Element)                                                         \
  HEDDLE_DRIVER_TRANSFER(cuMemsetD##bits, cuMemsetD##bits##Async, fill,                            \
                         elements_of(to, value, count), CUdeviceptr to, Element value,             \
                         size_t count)                                                             \
  HEDDLE_DRIVER_TRANSFER(cuMemsetD2D##bits, cuMemsetD2D##bits##Async, fill,                        \
                         elements_of(to, value, count, rows, pitch), CUdeviceptr to, size_t pitch, \
                         Element value, size_t count, size_t rows)

HEDDLE_DRIVER_FILLS(8, unsigned char)
HEDDLE_DRIVER_FILLS(16, unsigned short)
HEDDLE_DRIVER_FILLS(32, unsigned)

HEDDLE_EXPORT CUresult cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes,
                                          size_t count, CUmemcpyAttributes* attributes,
                                          size_t* starts, size_t sets, CUstream stream) {
  return driver_call("cuMemcpyBatchAsync", context_or(stream), [&] {
    require(attributes != nullptr);
    const auto attributes_of = [&](size_t set) { return runtime_form_of(attributes[set]); };
    copy_batch({pointer_to(to), pointer_to(from), bytes, count, starts, sets, attributes_of},
               stream);
  });
}
HEDDLE_DRIVER_PER_THREAD(cuMemcpyBatchAsync,
                         (CUdeviceptr * to, CUdeviceptr* from, size_t* bytes, size_t count,
                          CUmemcpyAttributes* attributes, size_t* starts, size_t sets,
                          CUstream stream),
                         to, from, bytes, count, attributes, starts, sets, or_per_thread(stream))
