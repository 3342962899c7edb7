#include "sim/device/allocators.hpp"

#include <algorithm>

#include "sim/device/access.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/driver.hpp"
#include "sim/device/graph_memory.hpp"
#include "sim/device/ordering.hpp"

namespace heddle::sim::device {
namespace {

// The allocation that a freeing call is given, which must be of one of `kinds`.
Allocation& allocation_to_free(void* pointer, std::initializer_list<MemoryKind> kinds) {
  const auto address = reinterpret_cast<Address>(pointer);
  Allocation* allocation = driver().memory.find(address);
  std::vector<Party> life;
  if (allocation != nullptr) checks::add_life_of(*allocation, life);
  if (allocation == nullptr) {
    checks::report_misuse("is given a pointer that CUDA did not allocate");
  } else if (allocation->range.begin != address) {
    checks::report_misuse("is given a pointer to " + allocation->describe(address), life);
  } else if (!allocation->held && allocation->in_graph) {
    checks::report_misuse(
        "is given memory of a graph that has not allocated it: launch the graph "
        "before each free",
        life);
  } else if (!allocation->held) {
    checks::report_double_free(deed_of_call(Access::kWrite, Activity::kFree), *allocation);
  } else if (std::ranges::find(kinds, allocation->kind) == kinds.end()) {
    checks::report_misuse("cannot free " + allocation->description(), life);
  } else {
    return *allocation;
  }
  fail(cudaErrorInvalidValue);
}

void let_go(Allocation& allocation) {
  allocation.ending = deed_of_call(Access::kWrite, Activity::kFree);
  if (allocation.pool != nullptr && !allocation.in_graph)
    allocation.pool->remove_use(allocation.charge);
  driver().memory.let_go(allocation);
  scheduler().progress();
}

// A program that tries to free its memory after the runtime has failed or gone has leaked nothing.
void require_runtime_to_free(void* pointer) {
  const cudaError_t failure = current_device().failure;
  if (failure == cudaSuccess) return;
  const auto held = driver().memory.held().find(reinterpret_cast<Address>(pointer));
  if (held != driver().memory.held().end()) let_go(*held->second);
  fail(failure);
}

// Real drivers wait for the device before they unmap memory, and do not promise to.
void free_now(void* pointer, std::initializer_list<MemoryKind> kinds) {
  forbid_unsafe_call();
  const Allocation& target = allocation_to_free(pointer, kinds);
  if (target.kind != MemoryKind::kStreamOrdered) {
    if (const auto wait = optional_wait(true)) {
      // Every device can reach host memory.
      for (Device& device : driver().devices) {
        if (can_reach(device, target)) wait_for_device(device, *wait);
      }
    }
    require_runtime_to_free(pointer);
  }
  Allocation& allocation = allocation_to_free(pointer, kinds);  // Others may have run since.
  let_go(allocation);
  destroy_allocation(scheduler().current(), allocation, allocation.ending);
}

void check_capture_rules(const Stream& stream) {
  forbid_in_capture(stream, false);
  if (stream.capture == nullptr) forbid_unsafe_call();
}

}  // namespace

Allocation& allocate_or_fail(MemoryKind kind, int device, uint64_t bytes) {
  require(!checks::check_size(bytes), cudaErrorMemoryAllocation);
  const bool injected = settings().fail_allocations && kind != MemoryKind::kPinned &&
                        scheduler().choose(Choice::kFailAllocation, 2) == 1;
  Allocation* allocation =
      injected ? nullptr
               : driver().memory.allocate(kind, device, bytes,
                                          deed_of_call(Access::kWrite, Activity::kAllocate));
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
  forbid_unsafe_call();
  if (bytes == 0) return nullptr;
  Allocation& allocation = allocate_or_fail(kind, current_device().ordinal, bytes);
  allocation.flags = flags;
  allocation.context = owning_context();
  return reinterpret_cast<void*>(allocation.range.begin);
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

void register_host_memory(void* pointer, uint64_t bytes, unsigned flags) {
  forbid_unsafe_call();
  require(!checks::check_size(bytes) && pointer != nullptr && bytes > 0);
  const Range range = Range::at(pointer, bytes);
  Memory& memory = driver().memory;
  const Allocation* existing = memory.find(range.begin);
  require(!range.overlaps(address_map::kDeviceAddresses) &&
          (existing == nullptr || existing->kind == MemoryKind::kRegistered));
  require(!memory.overlaps_live(range), cudaErrorHostMemoryAlreadyRegistered);
  const AccessRecord origin = deed_of_call(Access::kWrite, Activity::kAllocate);
  memory.add_registered(range, current_device().ordinal, origin).flags = flags;
}

void unregister_host_memory(void* pointer) {
  require(pointer != nullptr);
  const Allocation* allocation = driver().memory.find(reinterpret_cast<Address>(pointer));
  require(allocation != nullptr, cudaErrorHostMemoryNotRegistered);
  free_now(pointer, {MemoryKind::kRegistered});
}

Work allocation_work(Allocation& allocation) {
  Work work = work_of_call([&allocation](Stream& stream) {
    if (allocation.life == Life::kEnded && !allocation.in_graph) return Progress::kDone;
    allocation.life = Life::kLive;
    allocation.beginning = stream.deed(Access::kWrite);
    if (allocation.contents) allocation.contents->set_defined(allocation.range, false);
    record(stream, allocation.beginning, &allocation, allocation.range);
    return Progress::kDone;
  });
  work.role = Activity::kAllocate;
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
  require(!checks::check_size(bytes) && pool->has_room_for(bytes), cudaErrorMemoryAllocation);
  Allocation& allocation = allocate_or_fail(MemoryKind::kStreamOrdered, pool->device, bytes);
  allocation.life = Life::kUnborn;
  allocation.pool = pool;
  allocation.beginning.for_stream = stream.id();
  pool->add_use(allocation.charge);
  enqueue(stream, allocation_work(allocation));
  return reinterpret_cast<void*>(allocation.range.begin);
}

Work free_work(Allocation& allocation) {
  Work work = work_of_call([&allocation](Stream& stream) {
    destroy_allocation(stream, allocation, stream.deed(Access::kWrite));
    return Progress::kDone;
  });
  work.role = Activity::kFree;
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
  let_go(allocation);
  enqueue(stream, free_work(allocation));
}

void destroy_allocation(Agent& agent, Allocation& allocation, const AccessRecord& deed) {
  // The host's heap checks the end of its own blocks, and unregistering leaves the bytes alone.
  if (!allocation.on_host()) record(agent, deed, &allocation, allocation.range);
  driver().memory.end_life(allocation, deed);
}

}  // namespace heddle::sim::device
