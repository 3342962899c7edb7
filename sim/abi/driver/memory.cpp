// Allocating memory, asking about it, its pools, and virtual memory.
#include <cstring>

#include "sim/abi/driver/front.hpp"

namespace {

// The runtime gives null for no bytes, where the driver fails.
template <typename Allocate>
cudaError_t unless_empty(size_t bytes, const Allocate& allocate) {
  return bytes != 0 ? allocate() : call("", [] { fail(cudaErrorInvalidValue); });
}

const Allocation* allocation_at(CUdeviceptr address) {
  const Allocation* allocation = driver().memory.find(address);
  return allocation != nullptr && allocation->held ? allocation : nullptr;
}

template <typename Value>
void give(void* to, Value value) {
  require(to != nullptr);
  std::memcpy(to, &value, sizeof value);  // NOLINT(bugprone-sizeof-expression)
}

// Memory that CUDA does not know has zero for everything.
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
      return give(to, is_known && memory.pool == nullptr ? owner.handle<CUcontext>() : nullptr);
    }
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give<unsigned>(to, !is_known            ? 0
                                : memory.is_pinned() ? CU_MEMORYTYPE_HOST
                                                     : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return give<CUdeviceptr>(to, is_known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give(to, memory.on_host() ? pointer_to(address) : nullptr);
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

int device_at(const CUmemLocation& location) {
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) refuse("virtual memory on or for the host");
  return device_numbered(location.id).ordinal;
}

VirtualMemory& virtual_memory() {
  return driver().virtual_memory;
}

}  // namespace

HEDDLE_DRIVER(cuMemGetInfo, kContext, (size_t * free, size_t* total), cudaMemGetInfo(free, total))
HEDDLE_DRIVER(cuMemAlloc, kContext, (CUdeviceptr * address, size_t bytes),
              unless_empty(bytes, [&] { return cudaMalloc(pointer_to(address), bytes); }))
HEDDLE_DRIVER(cuMemAllocPitch, kContext,
              (CUdeviceptr * address, size_t* pitch, size_t width, size_t height, unsigned),
              cudaMallocPitch(pointer_to(address), pitch, width, height))
HEDDLE_DRIVER(cuMemAllocManaged, kContext, (CUdeviceptr * address, size_t bytes, unsigned flags),
              unless_empty(bytes,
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
    if (base != nullptr) *base = allocation->range.begin;
    if (bytes != nullptr) *bytes = allocation->range.size();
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

HEDDLE_EXPORT CUresult cuMemGetAllocationGranularity(size_t* bytes,
                                                     const CUmemAllocationProp* properties,
                                                     CUmemAllocationGranularity_flags) {
  return driver_call(__func__, kInit, [&] {
    device_at(required(properties).location);
    required(bytes) = VirtualMemory::kGranularity;
  });
}

// The address that is asked for is only a hint, and is never followed.
HEDDLE_EXPORT CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment,
                                           CUdeviceptr, unsigned long long flags) {
  return driver_call(__func__, kInit, [&] {
    require(address != nullptr && flags == 0);
    *address = virtual_memory().reserve(bytes, alignment);
  });
}

HEDDLE_EXPORT CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  const auto free = [&] { virtual_memory().unreserve(Range::sized(address, bytes)); };
  return driver_call(__func__, kInit, free, CallType::kRecovery);
}

HEDDLE_EXPORT CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                                   const CUmemAllocationProp* properties,
                                   unsigned long long flags) {
  return driver_call(__func__, kInit, [&] {
    require(handle != nullptr && flags == 0 &&
            required(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
    require(properties->requestedHandleTypes == CU_MEM_HANDLE_TYPE_NONE, cudaErrorNotSupported);
    *handle = virtual_memory().create(device_at(properties->location), bytes);
  });
}

HEDDLE_EXPORT CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return driver_call(
      __func__, kInit, [&] { virtual_memory().release(handle); }, CallType::kRecovery);
}

HEDDLE_EXPORT CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle,
                                                   void* pointer) {
  return driver_call(__func__, kInit, [&] {
    required(handle);
    *handle = virtual_memory().retain(reinterpret_cast<Address>(pointer));
  });
}

HEDDLE_EXPORT CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                              CUmemGenericAllocationHandle handle) {
  return driver_call(__func__, kInit, [&] {
    required(properties) = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {CU_MEM_LOCATION_TYPE_DEVICE, virtual_memory().device_of(handle)}};
  });
}

HEDDLE_EXPORT CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                                CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return driver_call(__func__, kInit, [&] {
    require(flags == 0);
    require(offset == 0, cudaErrorNotSupported);
    virtual_memory().map(Range::sized(address, bytes), handle);
  });
}

HEDDLE_EXPORT CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  const auto unmap = [&] { virtual_memory().unmap(Range::sized(address, bytes)); };
  return driver_call(__func__, kInit, unmap, CallType::kRecovery);
}

HEDDLE_EXPORT CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes,
                                      const CUmemAccessDesc* list, size_t count) {
  return driver_call(__func__, kInit, [&] {
    for (const CUmemAccessDesc& access : std::span(&required(list), count)) {
      if (access.flags == CU_MEM_ACCESS_FLAGS_PROT_READ) refuse("a read-only mapping");
      virtual_memory().set_access(Range::sized(address, bytes), device_at(access.location),
                                  access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }
  });
}

HEDDLE_EXPORT CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location,
                                      CUdeviceptr address) {
  return driver_call(__func__, kInit, [&] {
    required(flags) = virtual_memory().has_access(address, device_at(required(location)))
                          ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                          : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  });
}
