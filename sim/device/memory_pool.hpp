// The pools behind cudaMallocAsync.
//
// They keep the counters that programs read, and no memory: every allocation gets fresh addresses,
// so that a use after its free is seen, and the device is charged only for what is in use.
#pragma once

#include <driver_types.h>

#include <set>

#include "sim/device/handles.hpp"

namespace heddle::sim::device {

struct Device;

class MemoryPool : public Handled {
 public:
  int device = 0;
  uint64_t max_bytes = 0;  // 0: as much as the device has.

  bool has_room_for(uint64_t bytes) const { return max_bytes == 0 || used_ + bytes <= max_bytes; }
  void add_use(uint64_t bytes);
  void remove_use(uint64_t bytes);
  void trim_to(uint64_t bytes);
  void trim_to_threshold() { trim_to(release_threshold_); }

  // Whether kernels of a device may touch the pool's memory. Those of its own device always may.
  bool admits(int ordinal) const { return ordinal == device || reachable_from_.contains(ordinal); }
  void set_access(int ordinal, bool allowed);

  void get_attribute(cudaMemPoolAttr attribute, void* value);
  void set_attribute(cudaMemPoolAttr attribute, const void* value);

 private:
  int* flag(cudaMemPoolAttr attribute);
  uint64_t& counter(cudaMemPoolAttr attribute);

  std::set<int> reachable_from_;
  int follows_events_ = 1;
  int opportunistic_ = 1;
  int inserts_dependencies_ = 1;
  uint64_t release_threshold_ = 0;
  uint64_t reserved_ = 0;
  uint64_t most_reserved_ = 0;
  uint64_t used_ = 0;
  uint64_t most_used_ = 0;
};

// Where a pool's memory lies, or from where it is used.
struct Location {
  cudaMemLocationType type = cudaMemLocationTypeInvalid;
  int id = 0;
};

struct PoolProperties {
  cudaMemAllocationType type = cudaMemAllocationTypeInvalid;
  Location location;
  cudaMemAllocationHandleType handle_types = cudaMemHandleTypeNone;
  uint64_t max_bytes = 0;
};

// Only pools of a device's own memory are modelled, so this refuses any other location or type.
Device& pool_device(Location location, cudaMemAllocationType type = cudaMemAllocationTypePinned);

MemoryPool& create_pool(const PoolProperties& properties);
void destroy_pool(MemoryPool& pool);
MemoryPool& default_pool(Device& device);
MemoryPool& current_pool(Device& device);
void set_current_pool(Device& device, MemoryPool& pool);

// Trims each pool to its release threshold, as every synchronizing call does.
void release_spare_pool_memory();

}  // namespace heddle::sim::device
