// The pools behind cudaMallocAsync.
//
// They keep the books that programs read, and no memory: every allocation gets fresh addresses, so
// that a use after its free is seen, and the device is charged only for what is in use.
#pragma once

#include <driver_types.h>

#include <set>

#include "sim/device/handles.hpp"

namespace heddle::sim::device {

struct Device;

class MemoryPool : public Handled {
 public:
  int device = 0;
  uint64_t max_bytes = 0;        // 0: as much as the device has.
  std::set<int> reachable_from;  // Other devices.

  bool has_room_for(uint64_t bytes) const { return max_bytes == 0 || used_ + bytes <= max_bytes; }
  void add_use(uint64_t bytes);
  void remove_use(uint64_t bytes) { used_ -= bytes; }
  void trim_to(uint64_t bytes);
  void trim_to_threshold() { trim_to(release_threshold_); }

  void get_attribute(cudaMemPoolAttr attribute, void* value);
  void set_attribute(cudaMemPoolAttr attribute, const void* value);

 private:
  int* flag(cudaMemPoolAttr attribute);
  uint64_t& counter(cudaMemPoolAttr attribute);

  int follows_events_ = 1;
  int opportunistic_ = 1;
  int inserts_dependencies_ = 1;
  uint64_t release_threshold_ = 0;
  uint64_t reserved_ = 0;
  uint64_t most_reserved_ = 0;
  uint64_t used_ = 0;
  uint64_t most_used_ = 0;
};

MemoryPool& create_pool(const cudaMemPoolProps& properties);
void destroy_pool(MemoryPool& pool);
MemoryPool& default_pool(Device& device);
MemoryPool& current_pool(Device& device);

// Every synchronising call does this.
void release_spare_pool_memory();

}  // namespace heddle::sim::device
