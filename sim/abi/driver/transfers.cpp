// Copies and fills.
#include "sim/device/transfers.hpp"

#include "sim/abi/driver/front.hpp"

namespace {

template <typename Element>
Fill elements_of(CUdeviceptr address, Element value, size_t count, size_t rows = 1,
                 size_t pitch = 0) {
  require(address % sizeof(Element) == 0 && (rows <= 1 || pitch % sizeof(Element) == 0));
  return {Box::of(pointer_to(address), count * sizeof(Element), rows, pitch), value,
          sizeof(Element)};
}

Copy plane_of(const CUDA_MEMCPY2D& copy) {
  const auto corner = [](CUmemorytype type, const void* host, CUdeviceptr device, size_t offset) {
    if (type == CU_MEMORYTYPE_ARRAY) refuse("a copy to or from a CUDA array");
    return pointer_to((type == CU_MEMORYTYPE_HOST ? reinterpret_cast<Address>(host) : device) +
                      offset);
  };
  return Copy::planar(corner(copy.dstMemoryType, copy.dstHost, copy.dstDevice,
                             copy.dstY * copy.dstPitch + copy.dstXInBytes),
                      copy.dstPitch,
                      corner(copy.srcMemoryType, copy.srcHost, copy.srcDevice,
                             copy.srcY * copy.srcPitch + copy.srcXInBytes),
                      copy.srcPitch, copy.WidthInBytes, copy.Height, cudaMemcpyDefault);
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
    const auto in_stream_order = [&](size_t set) {
      return attributes[set].srcAccessOrder == CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
    };
    copy_batch({pointer_to(to), pointer_to(from), bytes, count, starts, sets, in_stream_order},
               stream);
  });
}
HEDDLE_DRIVER_PER_THREAD(cuMemcpyBatchAsync,
                         (CUdeviceptr * to, CUdeviceptr* from, size_t* bytes, size_t count,
                          CUmemcpyAttributes* attributes, size_t* starts, size_t sets,
                          CUstream stream),
                         to, from, bytes, count, attributes, starts, sets, or_per_thread(stream))
