// The calls that allocate and free: device, managed, pinned, registered and stream-ordered memory.
#pragma once

#include "sim/device/memory_block.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::device {

Allocation& allocate_or_fail(MemoryKind kind, int device, uint64_t bytes);
// On the current device. Null for 0 bytes; fails the call if there is no room.
void* allocate(MemoryKind kind, uint64_t bytes, unsigned flags = 0);
void free_device_memory(void* pointer);
void free_pinned_memory(void* pointer);

void register_host_memory(void* pointer, uint64_t bytes, unsigned flags);
void unregister_host_memory(void* pointer);

// From the current pool of the stream's device, if `pool` is null.
void* allocate_in_stream(uint64_t bytes, MemoryPool* pool, Stream& stream);
void free_in_stream(void* pointer, Stream& stream);

// The allocation's life begins, or ends, wherever this work runs.
Work allocation_work(Allocation& allocation);
Work free_work(Allocation& allocation);

// Ends its life at this moment of `agent`, which counts as a write of all of it.
void destroy_allocation(Agent& agent, Allocation& allocation, const AccessRecord& deed);

}  // namespace heddle::sim::device
