// Allocating, freeing and asking about memory.
#include <cstring>

#include "sim/abi/driver/front.hpp"
#include "sim/device/allocators.hpp"

namespace {

template <typename Value>
void write_result(void* to, Value value) {
  require(to != nullptr);
  std::memcpy(to, &value, sizeof value);  // NOLINT(bugprone-sizeof-expression)
}

// Memory that CUDA does not know is its own host pointer, and has zero for the rest.
void read_pointer_attribute(void* to, CUpointer_attribute attribute, CUdeviceptr address) {
  const Allocation unknown;
  const bool is_known = allocation_at(address) != nullptr;
  const Allocation& memory = is_known ? *allocation_at(address) : unknown;
  const bool is_managed = memory.on_host() && !memory.is_pinned();
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: {
      const Context& owner = memory.context != nullptr
                                 ? *memory.context
                                 : primary_context(device_numbered(memory.device));
      const bool is_owned = is_known && memory.pool == nullptr && !memory.is_reservation();
      return write_result(to, is_owned ? owner.handle<CUcontext>() : nullptr);
    }
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return write_result<unsigned>(to, !is_known            ? 0
                                        : memory.is_pinned() ? CU_MEMORYTYPE_HOST
                                                             : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return write_result<CUdeviceptr>(to, is_known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return write_result(to, !is_known || memory.on_host() ? pointer_to(address) : nullptr);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return write_result<unsigned long long>(to, memory.beginning.serial);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return write_result<unsigned>(to, is_managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return write_result<int>(to, is_known ? memory.device : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return write_result<CUdeviceptr>(to, memory.range.begin);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return write_result<size_t>(to, memory.range.size());
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return write_result(to,
                          memory.pool != nullptr ? memory.pool->handle<CUmemoryPool>() : nullptr);
    default:
      refuse("the pointer attribute numbered " + std::to_string(attribute));
  }
}

}  // namespace

HEDDLE_EXPORT CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return driver_call("cuMemGetInfo", kContext, [&] {
    if (free != nullptr) *free = machine().memory.free_bytes(current_device().ordinal);
    if (total != nullptr) *total = settings().device_memory;
  });
}

HEDDLE_EXPORT CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return driver_call("cuMemAlloc", kContext, [&] {
    require(bytes != 0);
    allocate_into(pointer_to(address), MemoryKind::kDevice, bytes);
  });
}

HEDDLE_EXPORT CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width,
                                       size_t height, unsigned element) {
  return driver_call("cuMemAllocPitch", kContext, [&] {
    require(width != 0 && height != 0 && (element == 4 || element == 8 || element == 16));
    allocate_rows(pointer_to(address), required(pitch), width, height, 1);
  });
}

HEDDLE_EXPORT CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return driver_call(__func__, kContext, [&] {
    require(bytes != 0);
    allocate_managed(pointer_to(address), bytes, flags);
  });
}

HEDDLE_EXPORT CUresult cuMemFree(CUdeviceptr address) {
  return driver_call("cuMemFree", kInit, CallType::kRecovery,
                     [&] { free_device_memory(pointer_to(address)); });
}

HEDDLE_EXPORT CUresult cuMemAllocHost(void** pointer, size_t bytes) {
  return driver_call("cuMemAllocHost", kContext, [&] { allocate_pinned(pointer, bytes, 0); });
}

HEDDLE_EXPORT CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return driver_call(__func__, kContext, [&] { allocate_pinned(pointer, bytes, flags); });
}

HEDDLE_EXPORT CUresult cuMemFreeHost(void* pointer) {
  return driver_call(__func__, kInit, CallType::kRecovery, [&] { free_pinned_memory(pointer); });
}

HEDDLE_EXPORT CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return driver_call("cuMemHostRegister", kContext,
                     [&] { register_host_memory(pointer, bytes, flags); });
}

HEDDLE_EXPORT CUresult cuMemHostUnregister(void* pointer) {
  return driver_call(__func__, kInit, [&] { unregister_host_memory(pointer); });
}

HEDDLE_EXPORT CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer,
                                                 unsigned flags) {
  return driver_call("cuMemHostGetDevicePointer", kContext,
                     [&] { required(pointer_to(address)) = device_pointer_to(pointer, flags); });
}

HEDDLE_EXPORT CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return driver_call("cuMemGetAddressRange", kContext, [&] {
    const Allocation* allocation = allocation_at(address);
    require(allocation != nullptr, cudaErrorSymbolNotFound);
    const Range range = allocation->is_reservation()
                            ? machine().virtual_memory.mapped_range(address)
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
