#include "sim/device/allocators.hpp"

#include <algorithm>

#include "sim/device/access.hpp"
#include "sim/device/arguments.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/graph_memory.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

// The allocation that a freeing call is given, which must be of one of `kinds`.
Allocation& allocation_to_free(void* pointer, std::initializer_list<MemoryKind> kinds) {
  const auto address = reinterpret_cast<Address>(pointer);
  Allocation* allocation = machine().memory.find(address);
  const auto report_misuse = [&](Cause cause, const std::string& what) {
    report(checks::about(*allocation, checks::misuse(cause, what)));
  };
  if (allocation == nullptr) {
    checks::report_misuse(Cause::kDeviceFreeOfUnknownPointer,
                          "is given a pointer that CUDA did not allocate");
  } else if (allocation->range.begin != address) {
    report_misuse(Cause::kDeviceFreeOfInteriorPointer,
                  "is given a pointer to " + allocation->describe(address));
  } else if (!allocation->held && allocation->in_graph) {
    report_misuse(
        Cause::kGraphMemoryNotAllocated,
        "is given memory of a graph that has not allocated it: launch the graph before each free");
  } else if (!allocation->held) {
    checks::report_double_free(access_of_call(Access::kWrite, Activity::kFree), *allocation);
  } else if (std::ranges::find(kinds, allocation->kind) == kinds.end()) {
    report_misuse(Cause::kDeviceMismatchedFree, "cannot free " + allocation->description());
  } else {
    return *allocation;
  }
  fail(cudaErrorInvalidValue);
}

void release_in_call(Allocation& allocation) {
  allocation.ending = access_of_call(Access::kWrite, Activity::kFree);
  if (allocation.pool != nullptr && !allocation.in_graph) {
    allocation.pool->remove_use(allocation);
  }
  machine().memory.release(allocation);
  scheduler().progress();
}

// A program that tries to free its memory after the runtime has failed or gone has leaked nothing.
void require_runtime_to_free(void* pointer) {
  const cudaError_t failure = current_device().failure;
  if (failure == cudaSuccess) return;
  const auto held = machine().memory.held().find(reinterpret_cast<Address>(pointer));
  if (held != machine().memory.held().end()) release_in_call(*held->second);
  fail(failure);
}

// Whether a free waits for the device. Of the contexts on the memory's GPU, only its owner counts.
bool is_awaited_by_free(const Device& device, const Allocation& allocation) {
  if (device.ordinal != allocation.device) return can_reach(device, allocation);
  return &device == &device_of(allocation.context, allocation.device);
}

// Real drivers wait for the device before they unmap memory, and do not promise to.
void free_now(void* pointer, std::initializer_list<MemoryKind> kinds) {
  forbid_unsafe_call();
  const Allocation& target = allocation_to_free(pointer, kinds);
  if (target.kind != MemoryKind::kStreamOrdered) {
    if (const auto wait = optional_wait(true)) {
      for (Device* device : all_devices()) {
        if (is_awaited_by_free(*device, target)) wait_for_device(*device, *wait);
      }
    }
    require_runtime_to_free(pointer);
  }
  Allocation& allocation = allocation_to_free(pointer, kinds);  // Others may have run since.
  release_in_call(allocation);
  destroy_allocation(scheduler().current(), allocation, allocation.ending);
}

void check_capture_rules(const Stream& stream) {
  require_capturable(stream);
  if (stream.capture == nullptr) forbid_unsafe_call();
}

}  // namespace

Allocation& allocate_or_fail(MemoryKind kind, int device, uint64_t bytes) {
  require(!checks::check_size(bytes), cudaErrorMemoryAllocation);
  const bool injected = settings().fail_allocations && kind != MemoryKind::kPinned &&
                        scheduler().choose(Choice::kFailAllocation, 2) == 1;
  Allocation* allocation =
      injected ? nullptr
               : machine().memory.allocate(kind, device, bytes,
                                           access_of_call(Access::kWrite, Activity::kAllocate));
  if (allocation == nullptr) {
    if (injected || kind < MemoryKind::kManaged) {
      checks::note_out_of_memory(device, bytes, injected);
    }
    fail(cudaErrorMemoryAllocation);
  }
  scheduler().progress();
  return *allocation;
}

void* allocate(MemoryKind kind, uint64_t bytes, unsigned flags) {
  if (bytes == 0) return nullptr;
  forbid_unsafe_call();
  Allocation& allocation = allocate_or_fail(kind, current_device().ordinal, bytes);
  allocation.flags = flags;
  allocation.context = owning_context();
  return reinterpret_cast<void*>(allocation.range.begin);
}

void allocate_into(void** pointer, MemoryKind kind, uint64_t bytes, unsigned flags) {
  required(pointer) = nullptr;
  *pointer = allocate(kind, bytes, flags);
}

void allocate_managed(void** pointer, uint64_t bytes, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  allocate_into(pointer, MemoryKind::kManaged, bytes);
}

void allocate_pinned(void** pointer, uint64_t bytes, unsigned flags) {
  require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
  allocate_into(pointer, MemoryKind::kPinned, bytes, flags);
}

void allocate_rows(void** pointer, size_t& pitch, uint64_t width, uint64_t height, uint64_t depth) {
  pitch = checks::check_size(width) ? width : round_up(width, machine().gpu.pitch_alignment);
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(pitch, height, &bytes) ||
      __builtin_mul_overflow(bytes, depth, &bytes)) {
    bytes = ~uint64_t{0};
  }
  if (bytes == 0) pitch = 0;
  allocate_into(pointer, MemoryKind::kDevice, bytes);
}

void free_device_memory(void* pointer) {
  require_runtime_to_free(pointer);
  if (pointer == nullptr) return forbid_unsafe_call();
  free_now(pointer, {MemoryKind::kDevice, MemoryKind::kStreamOrdered, MemoryKind::kManaged});
}

void free_pinned_memory(void* pointer) {
  require_runtime_to_free(pointer);
  if (pointer == nullptr) return forbid_unsafe_call();
  free_now(pointer, {MemoryKind::kPinned});
}

void free_array_memory(const Allocation& array) {
  void* pointer = reinterpret_cast<void*>(array.range.begin);
  require_runtime_to_free(pointer);
  free_now(pointer, {MemoryKind::kArray});
}

void register_host_memory(void* pointer, uint64_t bytes, unsigned flags) {
  forbid_unsafe_call();
  require(!checks::check_size(bytes) && pointer != nullptr && bytes > 0 &&
          flags <= (cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                    cudaHostRegisterReadOnly));
  if ((flags & cudaHostRegisterIoMemory) != 0) refuse("cudaHostRegisterIoMemory");
  const Range range = Range::at(pointer, bytes);
  Memory& memory = machine().memory;
  const Allocation* existing = memory.find(range.begin);
  require(!range.overlaps(address_map::kDeviceAddresses) &&
          (existing == nullptr || existing->kind == MemoryKind::kRegistered));
  require(!memory.overlaps_live(range), cudaErrorHostMemoryAlreadyRegistered);
  const bool is_read_only = (flags & cudaHostRegisterReadOnly) != 0;
  require(host::pages_allow(range, is_read_only ? Access::kRead : Access::kWrite));
  const AccessRecord origin = access_of_call(Access::kWrite, Activity::kAllocate);
  Allocation& allocation = memory.add_registered(range, current_device().ordinal, origin);
  allocation.flags = flags;
  allocation.context = owning_context();
}

void unregister_host_memory(void* pointer) {
  require(pointer != nullptr);
  const Allocation* allocation = machine().memory.find(reinterpret_cast<Address>(pointer));
  require(allocation != nullptr, cudaErrorHostMemoryNotRegistered);
  free_now(pointer, {MemoryKind::kRegistered});
}

void* device_pointer_to(void* pointer, unsigned flags) {
  const Allocation* allocation = queried_allocation(reinterpret_cast<Address>(pointer));
  require(allocation != nullptr && allocation->on_host() && flags == 0);
  return pointer;
}

unsigned flags_of_pinned(const void* pointer) {
  const Allocation* allocation = queried_allocation(reinterpret_cast<Address>(pointer));
  require(allocation != nullptr && allocation->is_pinned());
  return (allocation->flags & ~cudaHostRegisterReadOnly) | cudaHostAllocMapped;
}

Work allocation_work(Allocation& allocation) {
  Work work = work_of_call([&allocation](Stream& stream) {
    if (allocation.life == Life::kEnded && !allocation.in_graph) return Progress::kDone;
    allocation.life = Life::kLive;
    allocation.beginning = stream.access_record(Access::kWrite);
    if (allocation.contents) allocation.contents->set_defined(allocation.range, false);
    record_access(stream, allocation.beginning, &allocation, allocation.range);
    return Progress::kDone;
  });
  work.activity = Activity::kAllocate;
  return work;
}

void* allocate_in_stream(uint64_t bytes, MemoryPool* pool, Stream& stream) {
  if (bytes == 0) return nullptr;
  check_capture_rules(stream);
  if (pool == nullptr) pool = &current_pool(stream.device());
  if (stream.capture != nullptr) {
    Allocation& allocation = *capture_action(stream, allocation_action(bytes, *pool)).action.memory;
    allocation.beginning.for_stream = stream.id();
    return reinterpret_cast<void*>(allocation.range.begin);
  }
  require(!checks::check_size(bytes) && pool->has_room_for(bytes, stream),
          cudaErrorMemoryAllocation);
  Allocation& allocation = allocate_or_fail(MemoryKind::kStreamOrdered, pool->device, bytes);
  allocation.life = Life::kPending;
  allocation.pool = pool;
  allocation.beginning.for_stream = stream.id();
  pool->add_use(allocation);
  enqueue(stream, allocation_work(allocation));
  return reinterpret_cast<void*>(allocation.range.begin);
}

Work free_work(Allocation& allocation) {
  Work work = work_of_call([&allocation](Stream& stream) {
    destroy_allocation(stream, allocation, stream.access_record(Access::kWrite));
    return Progress::kDone;
  });
  work.activity = Activity::kFree;
  return work;
}

void free_in_stream(void* pointer, Stream& stream) {
  require_runtime_to_free(pointer);
  if (pointer == nullptr) return;
  check_capture_rules(stream);
  if (stream.capture != nullptr) {
    capture_action(stream, free_action(*stream.capture->graph, pointer));
    return;
  }
  Allocation& allocation =
      allocation_to_free(pointer, {MemoryKind::kDevice, MemoryKind::kStreamOrdered});
  release_in_call(allocation);
  MemoryPool* pool = allocation.in_graph ? nullptr : allocation.pool;
  Work work = free_work(allocation);
  if (pool != nullptr && pool->limits_reuse()) work.reach = Work::Reach::kDriver;
  CompletionPointer end = enqueue(stream, std::move(work));
  if (pool != nullptr) pool->add_pending_free(allocation.charge, std::move(end));
}

void destroy_allocation(Agent& agent, Allocation& allocation, const AccessRecord& record) {
  // The host's heap checks the end of its own blocks, and unregistering leaves the bytes alone.
  if (!allocation.on_host()) record_access(agent, record, &allocation, allocation.range);
  machine().memory.end_life(allocation, record);
}

}  // namespace heddle::sim::device
