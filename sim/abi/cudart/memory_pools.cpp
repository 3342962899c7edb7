// Stream-ordered allocation and its pools.
#include "sim/abi/cudart/front.hpp"
#include "sim/device/allocators.hpp"

namespace {

MemoryPool& pool_named(cudaMemPool_t handle) {
  return driver().pools.get(handle);
}

Device& device_at(const cudaMemLocation& location) {
  if (location.type != cudaMemLocationTypeDevice) refuse("a memory pool's use by the host");
  return device_numbered(location.id);
}

Device& device_at(const cudaMemLocation* location, cudaMemAllocationType type) {
  if (type != cudaMemAllocationTypePinned) refuse("a memory pool of managed memory");
  return device_at(required(location));
}

void make_current(Device& device, cudaMemPool_t handle) {
  MemoryPool& pool = pool_named(handle);
  require(pool.device == device.ordinal);
  device.current_pool = &pool;
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return call(__func__, [&] {
    required(pointer) = nullptr;
    *pointer = allocate_in_stream(bytes, nullptr, stream_named(stream));
  });
}
HEDDLE_PER_THREAD(cudaMallocAsync, (void** pointer, size_t bytes, cudaStream_t stream), pointer,
                  bytes, own(stream))

HEDDLE_EXPORT cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool,
                                                  cudaStream_t stream) {
  return call(__func__, [&] {
    required(pointer) = nullptr;
    *pointer = allocate_in_stream(bytes, &pool_named(pool), stream_named(stream));
  });
}
HEDDLE_PER_THREAD(cudaMallocFromPoolAsync,
                  (void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream), pointer,
                  bytes, pool, own(stream))

HEDDLE_EXPORT cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call(__func__, CallType::kRecovery,
              [&] { free_in_stream(pointer, stream_named(stream)); });
}
HEDDLE_PER_THREAD(cudaFreeAsync, (void* pointer, cudaStream_t stream), pointer, own(stream))

HEDDLE_EXPORT cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool,
                                            const cudaMemPoolProps* properties) {
  return call(__func__,
              [&] { required(pool) = create_pool(required(properties)).handle<cudaMemPool_t>(); });
}

HEDDLE_EXPORT cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call(__func__, [&] { destroy_pool(pool_named(pool)); });
}

HEDDLE_EXPORT cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call(__func__, [&] {
    required(pool) = default_pool(device_numbered(device)).handle<cudaMemPool_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return call(__func__, [&] {
    required(pool) = current_pool(device_numbered(device)).handle<cudaMemPool_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return call(__func__, [&] { make_current(device_numbered(device), pool); });
}

HEDDLE_EXPORT cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location,
                                                   cudaMemAllocationType type) {
  return call(__func__, [&] {
    required(pool) = default_pool(device_at(location, type)).handle<cudaMemPool_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location,
                                            cudaMemAllocationType type) {
  return call(__func__, [&] {
    required(pool) = current_pool(device_at(location, type)).handle<cudaMemPool_t>();
  });
}

HEDDLE_EXPORT cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type,
                                            cudaMemPool_t pool) {
  return call(__func__, [&] { make_current(device_at(location, type), pool); });
}

HEDDLE_EXPORT cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) {
  return call(__func__, [&] { pool_named(pool).trim_to(bytes); });
}

HEDDLE_EXPORT cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute,
                                                  void* value) {
  return call(__func__, [&] { pool_named(pool).get_attribute(attribute, value); });
}

HEDDLE_EXPORT cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute,
                                                  void* value) {
  return call(__func__, [&] { pool_named(pool).set_attribute(attribute, value); });
}

HEDDLE_EXPORT cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* list,
                                               size_t count) {
  return call(__func__, [&] {
    MemoryPool& pool = pool_named(handle);
    for (const cudaMemAccessDesc& access : std::span(&required(list), count)) {
      const int device = device_at(access.location).ordinal;
      if (access.flags == cudaMemAccessFlagsProtNone) {
        require(device != pool.device, cudaErrorInvalidDevice);
        pool.reachable_from.erase(device);
      } else {
        pool.reachable_from.insert(device);
      }
    }
  });
}

HEDDLE_EXPORT cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle,
                                               cudaMemLocation* location) {
  return call(__func__, [&] {
    const MemoryPool& pool = pool_named(handle);
    const int device = device_at(required(location)).ordinal;
    const bool reachable = device == pool.device || pool.reachable_from.contains(device);
    required(flags) = reachable ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}
