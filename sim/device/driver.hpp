// The state of CUDA in this process: its devices, what each thread has set, and every handle.
//
// It is built at the first call that needs it, from the settings of that moment.
#pragma once

#include <driver_types.h>

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/device/annotated_pools.hpp"
#include "sim/device/contexts.hpp"
#include "sim/device/events.hpp"
#include "sim/device/graph.hpp"
#include "sim/device/memory.hpp"
#include "sim/device/memory_pool.hpp"
#include "sim/device/stream.hpp"
#include "sim/device/virtual_memory.hpp"

namespace heddle::sim::device {

struct Device {
  int ordinal = 0;
  // Once set, pending work is dropped and nearly every call returns it.
  cudaError_t failure = cudaSuccess;
  unsigned flags = 0;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  std::map<cudaLimit, size_t> limits;  // Those that the program has set.
  uint64_t heap_used = 0;
  std::set<int> peers;  // The devices whose memory its kernels may touch.

  Stream* legacy = nullptr;
  std::vector<Stream*> streams;          // All but those that are destroyed and have finished.
  VectorClock retired;                   // What those had done.
  std::vector<Stream*> ahead_of_legacy;  // Blocking streams with work after the last legacy work.

  Context* primary = nullptr;
  MemoryPool* default_pool = nullptr;
  MemoryPool* current_pool = nullptr;
};

// What the runtime keeps for each host thread.
struct ThreadState {
  struct LaunchConfiguration {
    dim3 grid;
    dim3 block;
    size_t shared_bytes = 0;
    cudaStream_t stream = nullptr;
  };

  // An NVTX range. One that was pushed has no id.
  struct OpenRange {
    std::string name;
    const void* domain = nullptr;
    uint64_t id = 0;
  };

  int device = 0;         // That of its current context, if it has one, or else
  int chosen_device = 0;  // the last that it gave to cudaSetDevice.
  std::vector<Context*> contexts;
  std::vector<OpenRange> ranges;
  cudaError_t last_error = cudaSuccess;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  bool runs_host_functions = false;
  Address last_small_download = 0;
  std::vector<LaunchConfiguration> configurations;  // Of <<<>>>, whose arguments may launch too.
  std::map<int, Stream*> own_streams;               // By device.
  // A <<<>>> that failed, until the thread asks for the last error.
  std::optional<RawFinding> unchecked_launch;

  // The call that it is in.
  std::string_view call;
  std::string_view driver_call;  // Empty in a call of the runtime.
  SiteId site = SiteId::kNone;
};

struct Driver {
  Driver();

  std::vector<Device> devices;
  std::vector<std::unique_ptr<ThreadState>> threads;  // By agent.
  Memory memory;
  AnnotatedPools annotated_pools;
  VirtualMemory virtual_memory;

  HandleTable<Context> contexts{HandleKind::kContext, "context", cudaErrorDeviceUninitialized};
  HandleTable<Stream> streams{HandleKind::kStream, "stream", cudaErrorInvalidResourceHandle};
  HandleTable<Event> events{HandleKind::kEvent, "event", cudaErrorInvalidResourceHandle};
  HandleTable<MemoryPool> pools{HandleKind::kMemoryPool, "memory pool", cudaErrorInvalidValue};
  HandleTable<Graph> graphs{HandleKind::kGraph, "graph", cudaErrorInvalidValue};
  HandleTable<GraphNode> nodes{HandleKind::kGraphNode, "graph node", cudaErrorInvalidValue};
  HandleTable<ExecutableGraph> executables{HandleKind::kExecutableGraph, "executable graph",
                                           cudaErrorInvalidValue};
  std::vector<Stream*> created_streams;  // By the program, in order.
  std::vector<Capture*> open_captures;

  std::vector<Agent*> step_watchers;  // Threads to wake at the next step of any stream.
  uint32_t serial = 0;
  bool started = false;        // A CUDA call has been made; an annotation is none.
  uint64_t device_memory = 0;  // The setting at that call.
  bool unloaded = false;       // The process is exiting, and the runtime has gone.
  std::string printed;         // By kernels, and not yet flushed.
};

Driver& driver();
ThreadState& this_thread();

// Fails the call if there is no such device.
Device& device_numbered(int ordinal);
Device& current_device();

// What a question about a pointer finds: null unless it is usable, and mapped if it is virtual.
const Allocation* allocation_at(Address address);

// Fails the call if the device has failed.
inline void require_working(const Device& device) {
  require(device.failure == cudaSuccess, device.failure);
}

// Where the thread is, with its open NVTX ranges.
SiteId site_of_call(const ThreadState& thread);

// Work, and an access, that come from the running thread's present call.
Work work_of_call(std::function<Progress(Stream&)> run = {});
AccessRecord deed_of_call(Access access, Activity role);

// Every CUDA call does this. The first fixes the machine, and arranges the runtime's end.
void start_runtime();
// Holds the running thread back, without ordering it, until the work that is pending has ended or
// needs some thread's help. Work is checked only as it runs, so this comes before an execution ends
// or reports what may be only the symptom of a race.
void let_pending_work_end();
// Destroys a context's streams, events and memory, once the device's work has ended. Null stands
// for the primary context.
void reset_device(Device& device, const Context* context = nullptr);
// Writes out what kernels have printed, as a real runtime does when it waits.
void flush_printed();

}  // namespace heddle::sim::device
