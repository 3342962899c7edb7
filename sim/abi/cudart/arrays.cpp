// CUDA arrays. Their copies are in transfers.cpp.
#include "sim/device/arrays.hpp"

#include "sim/abi/cudart/front.hpp"
#include "sim/device/allocators.hpp"

namespace {

ArrayShape shape_of_array(const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags) {
  return {texel_format(required(format)), extent, flags};
}

}  // namespace

HEDDLE_EXPORT cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                          cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

HEDDLE_EXPORT cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                                          size_t width, size_t height, unsigned flags) {
  return call(__func__, [&] {
    required(array) = nullptr;
    *array = create_array(shape_of_array(format, {width, height, 0}, flags)).handle<cudaArray_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                                            cudaExtent extent, unsigned flags) {
  return call(__func__, [&] {
    required(array) = nullptr;
    *array = create_array(shape_of_array(format, extent, flags)).handle<cudaArray_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array,
                                                   const cudaChannelFormatDesc* format,
                                                   cudaExtent extent, unsigned levels,
                                                   unsigned flags) {
  return call(__func__, [&] {
    required(array) = nullptr;
    *array = create_mipmapped_array(shape_of_array(format, extent, flags), levels)
                 .handle<cudaMipmappedArray_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array,
                                                     cudaMipmappedArray_const_t mipmapped,
                                                     unsigned level) {
  return call(__func__,
              [&] { required(array) = level_of(mipmapped, level).handle<cudaArray_t>(); });
}

HEDDLE_EXPORT cudaError_t cudaFreeArray(cudaArray_t array) {
  return call(__func__, CallType::kRecovery,
              [&] { array != nullptr ? free_array(array) : free_device_memory(nullptr); });
}

HEDDLE_EXPORT cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return call(__func__, CallType::kRecovery, [&] {
    array != nullptr ? free_mipmapped_array(array) : free_device_memory(nullptr);
  });
}

HEDDLE_EXPORT cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format,
                                             cudaArray_const_t array) {
  return call(__func__,
              [&] { required(format) = channel_description(array_named(array).shape.format); });
}

HEDDLE_EXPORT cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent,
                                           unsigned* flags, cudaArray_t array) {
  return call(__func__, [&] {
    const ArrayShape& shape = array_named(array).shape;
    if (format != nullptr) *format = channel_description(shape.format);
    if (extent != nullptr) *extent = shape.extent;
    if (flags != nullptr) *flags = shape.flags;
  });
}
