// Stream capture: between its beginning and its end, work becomes nodes of a graph and does not
// run.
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
  AgentId thread{};
  uint32_t id = 0;
  std::vector<Stream*> streams;  // The one that began it, then those that joined.
  bool invalidated = false;
  bool ended = false;
  // What cudaStreamGetCaptureInfo last pointed the program at.
  std::vector<cudaGraphNode_t> shown_tail;
  std::vector<cudaGraphEdgeData> shown_edges;
};

// Into a new graph, if `graph` is null.
void begin_capture(Stream& stream, cudaStreamCaptureMode mode, Graph* graph = nullptr,
                   std::vector<GraphNode*> dependencies = {});
Graph& end_capture(Stream& stream);
// The stream is being destroyed.
void abandon_capture(Stream& stream);
cudaStreamCaptureStatus capture_status(const Stream& stream);

GraphNode& capture_action(Stream& stream, NodeAction action);
void capture_record(Event& event, Stream& stream, bool external);
void capture_wait(Stream& stream, Event& event, bool external);

// Each of these fails the call if a capture forbids it.

// A use of the stream, which `cannot_be_captured` or else can.
void forbid_in_capture(const Stream& stream, bool cannot_be_captured = true);
void forbid_in_capture(const Device& device);
// A use of the event by the host.
void forbid_in_capture(const Event& event);
// A call such as cudaMalloc, whose effect a launch of the graph would not repeat.
void forbid_unsafe_call();

}  // namespace heddle::sim::device
