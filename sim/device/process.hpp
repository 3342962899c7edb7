// What CUDA keeps for the process: its contexts and handles, and what each host thread has set.
//
// Nothing here is removed before the world ends, so pending work and reports may point at any of
// it. The GPUs and their memory are in machine.hpp.
#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/device/annotated_pools.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/contexts.hpp"
#include "sim/device/events.hpp"
#include "sim/device/graph.hpp"
#include "sim/device/memory_pool.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::device {

// What CUDA keeps for each host thread.
struct ThreadState {
  // The four values between <<< and >>>.
  struct LaunchConfiguration {
    dim3 grid;
    dim3 block;
    size_t shared_bytes = 0;
    cudaStream_t stream = nullptr;
  };

  // An NVTX range. A pushed one has the id 0.
  struct OpenRange {
    std::string name;
    const void* domain = nullptr;
    uint64_t id = 0;
  };

  int device = 0;                  // The current context's device, or else `chosen_device`.
  int chosen_device = 0;           // The last one given to cudaSetDevice.
  std::vector<Context*> contexts;  // A stack, with the current context last.
  std::vector<OpenRange> ranges;
  cudaError_t last_error = cudaSuccess;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  bool runs_host_functions = false;
  Address last_small_download = 0;  // Its source. A repeat means that the thread polls a flag.
  // A stack, since computing the arguments of a launch may launch too.
  std::vector<LaunchConfiguration> configurations;
  std::map<const Device*, Stream*> own_streams;  // The per-thread default streams.
  bool popped_configuration = false;             // So its next launch is that of a <<<>>>.
  // The report of a <<<>>> that failed, until the thread asks for the last error.
  std::optional<RawFinding> unchecked_launch;

  // The name and the site of the call that the thread is in, or was in last.
  std::string_view call;
  SiteId site = SiteId::kNone;
};

struct Process {
  std::vector<std::unique_ptr<ThreadState>> threads;  // By agent id.
  AnnotatedPools annotated_pools;

  HandleTable<Context> contexts{HandleKind::kContext, "context", cudaErrorDeviceUninitialized};
  HandleTable<Stream> streams{HandleKind::kStream, "stream", cudaErrorInvalidResourceHandle};
  HandleTable<Event> events{HandleKind::kEvent, "event", cudaErrorInvalidResourceHandle};
  HandleTable<MemoryPool> pools{HandleKind::kMemoryPool, "memory pool", cudaErrorInvalidValue};
  HandleTable<Graph> graphs{HandleKind::kGraph, "graph", cudaErrorInvalidValue};
  HandleTable<GraphNode> nodes{HandleKind::kGraphNode, "graph node", cudaErrorInvalidValue};
  HandleTable<ExecutableGraph> executables{HandleKind::kExecutableGraph, "executable graph",
                                           cudaErrorInvalidValue};
  std::vector<Stream*> created_streams;            // The program's own, in order.
  std::vector<std::unique_ptr<Capture>> captures;  // Ended ones too: events point at them.
  std::vector<Capture*> open_captures;

  std::vector<Agent*> step_watchers;  // Threads to wake at the next step of any stream.
  uint32_t serial = 0;                // Numbers work and accesses in the order of their calls.
  bool started = false;               // A CUDA call has been made. An annotation is none.
  uint64_t device_memory = 0;         // The setting at that first call.
  bool loads_eagerly = false;         // Its environment asked for that then; see loading.hpp.
  bool unloaded = false;              // The process is exiting, and the runtime has gone.
  bool is_forked = false;             // It is the child of a process that had made a CUDA call.
  std::string printed;                // What kernels have printed, until it is flushed.
};

inline Process& this_process() {
  return state<Process>();
}

ThreadState& this_thread();
Device& current_device();

// These fail the call for a bad handle. Streams have `stream_named` in ordering.hpp.

inline Event& event_named(cudaEvent_t handle) {
  return this_process().events.get(handle);
}

inline MemoryPool& pool_named(cudaMemPool_t handle) {
  return this_process().pools.get(handle);
}

inline Graph& graph_named(cudaGraph_t handle) {
  return this_process().graphs.get(handle);
}

inline GraphNode& node_named(cudaGraphNode_t handle) {
  return this_process().nodes.get(handle);
}

inline ExecutableGraph& executable_named(cudaGraphExec_t handle) {
  return this_process().executables.get(handle);
}

// Where the thread is, with its open NVTX ranges.
SiteId site_of_call(const ThreadState& thread);

// Work, and an access, named after the call that the running thread is in.
Work work_of_call(std::function<Progress(Stream&)> run = {});
AccessRecord access_of_call(Access access, Activity activity);

// Every CUDA call does this. The first fixes the machine, and arranges the runtime's unloading.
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
