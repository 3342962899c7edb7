// The calls that allocate and free: device, managed, pinned, registered and stream-ordered memory.
#pragma once

#include "sim/device/memory_block.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::device {

// Each function fails the call where CUDA would.

Allocation& allocate_or_fail(MemoryKind kind, int device, uint64_t bytes);
// On the current device. Null for 0 bytes.
void* allocate(MemoryKind kind, uint64_t bytes, unsigned flags = 0);

// These give their result through the program's own pointer, which they set to null on failure.
void allocate_into(void** pointer, MemoryKind kind, uint64_t bytes, unsigned flags = 0);
void allocate_managed(void** pointer, uint64_t bytes, unsigned flags);
void allocate_pinned(void** pointer, uint64_t bytes, unsigned flags);
// Device memory in rows of `width` bytes, each padded to `pitch`.
void allocate_rows(void** pointer, size_t& pitch, uint64_t width, uint64_t height, uint64_t depth);

void free_device_memory(void* pointer);
void free_pinned_memory(void* pointer);
void free_array_memory(const Allocation& array);

void register_host_memory(void* pointer, uint64_t bytes, unsigned flags);
void unregister_host_memory(void* pointer);
// The address by which kernels reach pinned or managed memory, which is the host's own.
void* device_pointer_to(void* pointer, unsigned flags);
// As cudaHostGetFlags gives them.
unsigned flags_of_pinned(const void* pointer);

// From the current pool of the stream's device, if `pool` is null.
void* allocate_in_stream(uint64_t bytes, MemoryPool* pool, Stream& stream);
void free_in_stream(void* pointer, Stream& stream);

// The allocation's life begins, or ends, wherever this work runs.
Work allocation_work(Allocation& allocation);
Work free_work(Allocation& allocation);

// Ends the allocation's life at this moment of `agent`, which counts as a write of all of it.
void destroy_allocation(Agent& agent, Allocation& allocation, const AccessRecord& record);

}  // namespace heddle::sim::device
