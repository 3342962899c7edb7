// The driver's contexts. The runtime uses each device's primary one.
//
// A context owns the streams, events, modules and memory that were made while it was current. All
// contexts of a device share its default stream, the runtime's modules and its faults.
#pragma once

#include "sim/device/handles.hpp"

namespace heddle::sim::device {

struct Device;
class Stream;

struct Context : Handled {
  int device = 0;
  unsigned flags = 0;

  // The rest concerns only a primary context.
  int retains = 0;
  bool used_by_runtime = false;
  // Until its first use, and from a reset or its last release on, it counts as destroyed.
  bool dormant = false;
};

Context& primary_context(Device& device);
bool is_primary(const Context& context);

// The running thread's current context, or null.
Context* current_context();
// The owner to record in a new object: the current context, or null if that is a primary one.
Context* owning_context();
// The context that the stream was created in, or the current one for a default stream.
Context& context_of(const Stream& stream);

void push_context(Context& context);
// Returns the context that was current, or null if there was none.
Context* pop_context();
// Replaces the current context by the device's primary one, as cudaSetDevice does.
void use_primary_context(Device& device);
// Gives the thread a context if it has none, as each runtime call that needs one does.
void ensure_runtime_context();

Context& retain_primary_context(Device& device);
void release_primary_context(Device& device);
void destroy_context(Context& context);

}  // namespace heddle::sim::device
