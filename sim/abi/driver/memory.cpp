// Allocating memory, asking about it, and its pools.
#include <cstring>

#include "sim/abi/driver/front.hpp"

namespace {

// For what the runtime accepts and the driver does not, such as no bytes.
template <typename Allocate>
cudaError_t only_if(bool valid, const Allocate& allocate) {
  return valid ? allocate() : call("", [] { fail(cudaErrorInvalidValue); });
}

template <typename Value>
void give(void* to, Value value) {
  require(to != nullptr);
  std::memcpy(to, &value, sizeof value);  // NOLINT(bugprone-sizeof-expression)
}

// Memory that CUDA does not know is its own host pointer, and has zero for the rest.
void read_pointer_attribute(void* to, CUpointer_attribute attribute, CUdeviceptr address) {
  static const Allocation& unknown = *new Allocation();
  const bool is_known = allocation_at(address) != nullptr;
  const Allocation& memory = is_known ? *allocation_at(address) : unknown;
  const bool is_managed = memory.on_host() && !memory.is_pinned();
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: {
      const Context& owner = memory.context != nullptr
                                 ? *memory.context
                                 : primary_context(device_numbered(memory.device));
      const bool is_owned = is_known && memory.pool == nullptr && !memory.is_reservation();
      return give(to, is_owned ? owner.handle<CUcontext>() : nullptr);
    }
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give<unsigned>(to, !is_known            ? 0
                                : memory.is_pinned() ? CU_MEMORYTYPE_HOST
                                                     : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return give<CUdeviceptr>(to, is_known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give(to, !is_known || memory.on_host() ? pointer_to(address) : nullptr);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return give<unsigned long long>(to, memory.beginning.serial);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give<unsigned>(to, is_managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give<int>(to, is_known ? memory.device : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return give<CUdeviceptr>(to, memory.range.begin);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return give<size_t>(to, memory.range.size());
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return give(to, memory.pool != nullptr ? memory.pool->handle<CUmemoryPool>() : nullptr);
    default:
      refuse("the pointer attribute numbered " + std::to_string(attribute));
  }
}

}  // namespace

HEDDLE_DRIVER(cuMemGetInfo, kContext, (size_t * free, size_t* total), cudaMemGetInfo(free, total))
HEDDLE_DRIVER(cuMemAlloc, kContext, (CUdeviceptr * address, size_t bytes),
              only_if(bytes != 0, [&] { return cudaMalloc(pointer_to(address), bytes); }))
HEDDLE_DRIVER(cuMemAllocPitch, kContext,
              (CUdeviceptr * address, size_t* pitch, size_t width, size_t height, unsigned element),
              only_if(width != 0 && height != 0 && (element == 4 || element == 8 || element == 16),
                      [&] { return cudaMallocPitch(pointer_to(address), pitch, width, height); }))
HEDDLE_DRIVER(cuMemAllocManaged, kContext, (CUdeviceptr * address, size_t bytes, unsigned flags),
              only_if(bytes != 0,
                      [&] { return cudaMallocManaged(pointer_to(address), bytes, flags); }))
HEDDLE_DRIVER(cuMemFree, kInit, (CUdeviceptr address), cudaFree(pointer_to(address)))
HEDDLE_DRIVER(cuMemAllocHost, kContext, (void** pointer, size_t bytes),
              cudaMallocHost(pointer, bytes))
HEDDLE_DRIVER(cuMemHostAlloc, kContext, (void** pointer, size_t bytes, unsigned flags),
              cudaHostAlloc(pointer, bytes, flags))
HEDDLE_DRIVER(cuMemFreeHost, kInit, (void* pointer), cudaFreeHost(pointer))
HEDDLE_DRIVER(cuMemHostRegister, kContext, (void* pointer, size_t bytes, unsigned flags),
              cudaHostRegister(pointer, bytes, flags))
HEDDLE_DRIVER(cuMemHostUnregister, kInit, (void* pointer), cudaHostUnregister(pointer))
HEDDLE_DRIVER(cuMemHostGetDevicePointer, kContext,
              (CUdeviceptr * address, void* pointer, unsigned flags),
              cudaHostGetDevicePointer(pointer_to(address), pointer, flags))

HEDDLE_EXPORT CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return driver_call("cuMemGetAddressRange", kContext, [&] {
    const Allocation* allocation = allocation_at(address);
    require(allocation != nullptr, cudaErrorSymbolNotFound);
    const Range range = allocation->is_reservation() ? driver().virtual_memory.mapped_range(address)
                                                     : allocation->range;
    if (base != nullptr) *base = range.begin;
    if (bytes != nullptr) *bytes = range.size();
  });
}

HEDDLE_EXPORT CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute,
                                             CUdeviceptr address) {
  return driver_call(__func__, kInit, [&] {
    const Allocation* allocation = allocation_at(address);
    require(allocation != nullptr &&
            (attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->on_host()));
    read_pointer_attribute(value, attribute, address);
  });
}

HEDDLE_EXPORT CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes,
                                              void** values, CUdeviceptr address) {
  return driver_call(__func__, kInit, [&] {
    require(attributes != nullptr && values != nullptr);
    for (unsigned index = 0; index < count; ++index) {
      read_pointer_attribute(values[index], attributes[index], address);
    }
  });
}

HEDDLE_DRIVER_IN_STREAM(cuMemAllocAsync, (CUdeviceptr * address, size_t bytes, CUstream stream),
                        cudaMallocAsync(pointer_to(address), bytes, stream))
HEDDLE_DRIVER_IN_STREAM(cuMemAllocFromPoolAsync,
                        (CUdeviceptr * address, size_t bytes, CUmemoryPool pool, CUstream stream),
                        cudaMallocFromPoolAsync(pointer_to(address), bytes, pool, stream))
HEDDLE_DRIVER_IN_STREAM(cuMemFreeAsync, (CUdeviceptr address, CUstream stream),
                        cudaFreeAsync(pointer_to(address), stream))
HEDDLE_DRIVER(cuMemPoolCreate, kInit, (CUmemoryPool * pool, const CUmemPoolProps* properties),
              cudaMemPoolCreate(pool, twin_of<cudaMemPoolProps>(properties)))
HEDDLE_DRIVER(cuMemPoolDestroy, kInit, (CUmemoryPool pool), cudaMemPoolDestroy(pool))
HEDDLE_DRIVER(cuMemPoolTrimTo, kInit, (CUmemoryPool pool, size_t bytes),
              cudaMemPoolTrimTo(pool, bytes))
HEDDLE_DRIVER(cuMemPoolGetAttribute, kInit,
              (CUmemoryPool pool, CUmemPool_attribute attribute, void* value),
              cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), value))
HEDDLE_DRIVER(cuMemPoolSetAttribute, kInit,
              (CUmemoryPool pool, CUmemPool_attribute attribute, void* value),
              cudaMemPoolSetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), value))
HEDDLE_DRIVER(cuMemPoolSetAccess, kInit,
              (CUmemoryPool pool, const CUmemAccessDesc* list, size_t count),
              cudaMemPoolSetAccess(pool, twin_of<cudaMemAccessDesc>(list), count))
HEDDLE_DRIVER(cuMemPoolGetAccess, kInit,
              (CUmemAccess_flags * flags, CUmemoryPool pool, CUmemLocation* location),
              cudaMemPoolGetAccess(twin_of<cudaMemAccessFlags>(flags), pool,
                                   twin_of<cudaMemLocation>(location)))
HEDDLE_DRIVER(cuDeviceGetDefaultMemPool, kInit, (CUmemoryPool * pool, CUdevice device),
              cudaDeviceGetDefaultMemPool(pool, device))
HEDDLE_DRIVER(cuDeviceGetMemPool, kInit, (CUmemoryPool * pool, CUdevice device),
              cudaDeviceGetMemPool(pool, device))
HEDDLE_DRIVER(cuDeviceSetMemPool, kInit, (CUdevice device, CUmemoryPool pool),
              cudaDeviceSetMemPool(device, pool))
HEDDLE_DRIVER(cuMemGetDefaultMemPool, kInit,
              (CUmemoryPool * pool, CUmemLocation* location, CUmemAllocationType type),
              cudaMemGetDefaultMemPool(pool, twin_of<cudaMemLocation>(location),
                                       static_cast<cudaMemAllocationType>(type)))
