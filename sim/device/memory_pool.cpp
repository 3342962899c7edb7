#include "sim/device/memory_pool.hpp"

#include <algorithm>

#include "sim/base/assert.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

// The step in which a real pool grows.
constexpr uint64_t kReservation = uint64_t{32} << 20;

}  // namespace

void MemoryPool::add_use(uint64_t bytes) {
  used_ += bytes;
  most_used_ = std::max(most_used_, used_);
  reserved_ = std::max(reserved_, round_up(used_, kReservation));
  most_reserved_ = std::max(most_reserved_, reserved_);
}

void MemoryPool::remove_use(uint64_t bytes) {
  HEDDLE_ASSERT(bytes <= used_);
  used_ -= bytes;
}

void MemoryPool::set_access(int ordinal, bool allowed) {
  require(allowed || ordinal != device, cudaErrorInvalidDevice);
  reachable_from_.erase(ordinal);
  if (allowed) reachable_from_.insert(ordinal);
}

void MemoryPool::trim_to(uint64_t bytes) {
  if (bytes < reserved_) reserved_ = round_up(std::max(bytes, used_), kReservation);
}

int* MemoryPool::flag(cudaMemPoolAttr attribute) {
  switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies:
      return &follows_events_;
    case cudaMemPoolReuseAllowOpportunistic:
      return &opportunistic_;
    case cudaMemPoolReuseAllowInternalDependencies:
      return &inserts_dependencies_;
    default:
      return nullptr;
  }
}

uint64_t& MemoryPool::counter(cudaMemPoolAttr attribute) {
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold:
      return release_threshold_;
    case cudaMemPoolAttrReservedMemCurrent:
      return reserved_;
    case cudaMemPoolAttrReservedMemHigh:
      return most_reserved_;
    case cudaMemPoolAttrUsedMemCurrent:
      return used_;
    case cudaMemPoolAttrUsedMemHigh:
      return most_used_;
    default:
      fail(cudaErrorInvalidValue);
  }
}

void MemoryPool::get_attribute(cudaMemPoolAttr attribute, void* value) {
  if (const int* setting = flag(attribute)) {
    required(static_cast<int*>(value)) = *setting;
  } else {
    required(static_cast<uint64_t*>(value)) = counter(attribute);
  }
}

void MemoryPool::set_attribute(cudaMemPoolAttr attribute, const void* value) {
  if (int* setting = flag(attribute)) {
    *setting = required(static_cast<const int*>(value)) != 0 ? 1 : 0;
    return;
  }
  const uint64_t number = required(static_cast<const uint64_t*>(value));
  if (attribute == cudaMemPoolAttrReleaseThreshold) {
    release_threshold_ = number;
    return;
  }
  // A high-water mark can only be reset.
  const bool of_use = attribute == cudaMemPoolAttrUsedMemHigh;
  require(number == 0 && (of_use || attribute == cudaMemPoolAttrReservedMemHigh));
  counter(attribute) = of_use ? used_ : reserved_;
}

Device& pool_device(Location location, cudaMemAllocationType type) {
  if (type != cudaMemAllocationTypePinned) refuse("a memory pool of managed memory");
  if (location.type != cudaMemLocationTypeDevice) refuse("a memory pool's use by the host");
  return device_numbered(location.id);
}

MemoryPool& create_pool(const PoolProperties& properties) {
  require(properties.type != cudaMemAllocationTypeInvalid &&
          properties.location.type != cudaMemLocationTypeInvalid);
  if (properties.type != cudaMemAllocationTypePinned ||
      properties.location.type != cudaMemLocationTypeDevice) {
    refuse("a memory pool of host or managed memory");
  }
  // Programs ask for a file descriptor in case they come to share the pool, which is refused.
  require(properties.handle_types <= cudaMemHandleTypePosixFileDescriptor, cudaErrorNotSupported);
  const int device = device_numbered(properties.location.id).ordinal;
  MemoryPool& pool = this_process().pools.create();
  pool.device = device;
  pool.max_bytes = properties.max_bytes;
  return pool;
}

void destroy_pool(MemoryPool& pool) {
  Device& device = device_numbered(pool.device);
  require(&pool != device.default_pool);
  if (&pool == device.current_pool) device.current_pool = nullptr;
  pool.destroy();
}

MemoryPool& default_pool(Device& device) {
  if (device.default_pool == nullptr) {
    device.default_pool = &this_process().pools.create();
    device.default_pool->device = device.ordinal;
  }
  return *device.default_pool;
}

MemoryPool& current_pool(Device& device) {
  return device.current_pool != nullptr ? *device.current_pool : default_pool(device);
}

void set_current_pool(Device& device, MemoryPool& pool) {
  require(pool.device == device.ordinal);
  device.current_pool = &pool;
}

void release_spare_pool_memory() {
  for (const auto& pool : this_process().pools.all()) pool->trim_to_threshold();
}

}  // namespace heddle::sim::device
