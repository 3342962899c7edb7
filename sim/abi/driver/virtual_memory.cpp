// Reserved addresses, physical memory, and mappings of one to the other.
#include <span>

#include "sim/abi/driver/front.hpp"

namespace {

int device_at(const CUmemLocation& location) {
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) refuse("virtual memory on or for the host");
  return device_numbered(location.id).ordinal;
}

VirtualMemory& virtual_memory() {
  return machine().virtual_memory;
}

}  // namespace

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
                                           CUdeviceptr hint, unsigned long long flags) {
  return driver_call(__func__, kInit, [&] {
    require(address != nullptr && flags == 0 && hint % VirtualMemory::kGranularity == 0);
    *address = virtual_memory().reserve(bytes, alignment);
  });
}

HEDDLE_EXPORT CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return driver_call(__func__, kInit, CallType::kRecovery,
                     [&] { virtual_memory().unreserve(Range::sized(address, bytes)); });
}

HEDDLE_EXPORT CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                                   const CUmemAllocationProp* properties,
                                   unsigned long long flags) {
  return driver_call(__func__, kInit, [&] {
    require(handle != nullptr && flags == 0 &&
            required(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
    // Programs ask for a file descriptor in case they come to share the memory, which is refused.
    require(properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
            cudaErrorNotSupported);
    *handle = virtual_memory().create(device_at(properties->location), bytes);
  });
}

HEDDLE_EXPORT CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return driver_call(__func__, kInit, CallType::kRecovery,
                     [&] { virtual_memory().release(handle); });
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
  return driver_call(__func__, kInit, CallType::kRecovery,
                     [&] { virtual_memory().unmap(Range::sized(address, bytes)); });
}

HEDDLE_EXPORT CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes,
                                      const CUmemAccessDesc* list, size_t count) {
  return driver_call(__func__, kInit, [&] {
    require(count > 0);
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
