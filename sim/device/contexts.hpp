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
  // Of a primary context.
  int retains = 0;
  bool used_by_runtime = false;
  // Until its first use, and from a reset or its last release on, it counts as destroyed.
  bool dormant = false;
};

Context& primary_context(Device& device);
bool is_primary(const Context& context);

// Of the running thread; null if it has none.
Context* current_context();
// The same, but null for a primary one: whom to name as the owner of something new.
Context* owning_context();
// The one that it was created in, or the current one for a default stream.
Context& context_of(const Stream& stream);

void push_context(Context& context);
// Null if there was none.
Context* pop_context();
// As the runtime does when it is told which device to use,
void use_primary_context(Device& device);
// and at each call that needs a context.
void ensure_runtime_context();

Context& retain_primary_context(Device& device);
void release_primary_context(Device& device);
void destroy_context(Context& context);

}  // namespace heddle::sim::device
