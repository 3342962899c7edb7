// Events. Each points at the completion of its latest record; a wait, query or synchronisation
// binds to the one that is there when it is called.
#pragma once

#include <driver_types.h>

#include <vector>

#include "sim/device/stream.hpp"

namespace heddle::sim::device {

struct Event : Handled {
  int device = 0;
  Context* context = nullptr;  // Null for the primary one.
  unsigned flags = 0;
  CompletionPointer record;  // Null if it was never recorded.
  // If its latest record was made in a capture: which, and the nodes that it follows there.
  Capture* capture = nullptr;
  std::vector<GraphNode*> captured_tail;
};

Event& create_event(unsigned flags);
void destroy_event(Event& event);

// `external` makes a capture add a node, where it would otherwise only note an edge.
void record_event(Event& event, Stream& stream, bool external = false);
void wait_for_event(Stream& stream, Event& event, bool external = false);

// The two that return a status give cudaErrorNotReady while a record is pending.
cudaError_t query_event(Event& event);
void synchronize_event(Event& event);
cudaError_t elapsed_time(Event& start, Event& end, float& milliseconds);

}  // namespace heddle::sim::device
