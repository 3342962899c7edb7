// Stream capture: while it lasts, work becomes nodes of a graph and does not run.
//
// A call that is not allowed meanwhile fails and invalidates the capture, which must still be
// ended.
#pragma once

#include <driver_types.h>

#include <vector>

#include "sim/device/events.hpp"
#include "sim/device/graph.hpp"

namespace heddle::sim::device {

struct Capture {
  Graph* graph = nullptr;
  bool owns_graph = false;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  AgentId thread{};  // The thread that began it.
  uint32_t id = 0;
  std::vector<Stream*> streams;  // The one that began it, then those that joined.
  bool invalidated = false;
  bool ended = false;
};

// Into a new graph, if `graph` is null.
void begin_capture(Stream& stream, cudaStreamCaptureMode mode, Graph* graph = nullptr,
                   std::vector<GraphNode*> dependencies = {});
Graph& end_capture(Stream& stream);
// Ends, without a graph, the capture that `stream` began: the stream is being destroyed.
void abandon_capture(Stream& stream);
cudaStreamCaptureStatus capture_status(const Stream& stream);

// Swaps `mode` with the running thread's, which says whose captures forbid its unsafe calls.
void exchange_capture_mode(cudaStreamCaptureMode& mode);

// What work, a record of an event and a wait for an event become during a capture.
GraphNode& capture_action(Stream& stream, NodeAction action);
void capture_record(Event& event, Stream& stream, bool external);
void capture_wait(Stream& stream, Event& event, bool external);

// Each of these fails the call if a capture forbids it.

// A use of the stream that a capture can record, such as an asynchronous copy.
void require_capturable(const Stream& stream);
// A use of the stream or the device that a capture cannot record, such as a wait for it.
void forbid_in_capture(const Stream& stream);
void forbid_in_capture(const Device& device);
// A use of the event by the host.
void forbid_in_capture(const Event& event);
// A call such as cudaMalloc, whose effect a launch of the graph would not repeat.
void forbid_unsafe_call();

}  // namespace heddle::sim::device
