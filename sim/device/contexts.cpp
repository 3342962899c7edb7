#include "sim/device/contexts.hpp"

#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {

Context& primary_context(Device& device) {
  if (device.primary == nullptr) {
    device.primary = &this_process().contexts.create();
    device.primary->device = device.ordinal;
    device.primary->dormant = true;
  }
  return *device.primary;
}

bool is_primary(const Context& context) {
  return machine().devices[context.device].primary == &context;
}

Context* current_context() {
  const std::vector<Context*>& stack = this_thread().contexts;
  return stack.empty() ? nullptr : stack.back();
}

Context* owning_context() {
  Context* context = current_context();
  return context == nullptr || is_primary(*context) ? nullptr : context;
}

Context& context_of(const Stream& stream) {
  Context* context = stream.is_created ? stream.context : owning_context();
  return context != nullptr ? *context : primary_context(stream.device());
}

void push_context(Context& context) {
  ThreadState& thread = this_thread();
  thread.contexts.push_back(&context);
  thread.device = context.device;
}

Context* pop_context() {
  ThreadState& thread = this_thread();
  Context* popped = current_context();
  if (popped != nullptr) thread.contexts.pop_back();
  thread.device = thread.contexts.empty() ? thread.chosen_device : thread.contexts.back()->device;
  return popped;
}

void use_primary_context(Device& device) {
  this_thread().chosen_device = device.ordinal;
  pop_context();
  push_context(primary_context(device));
  ensure_runtime_context();
}

void ensure_runtime_context() {
  Context* context = current_context();
  if (context == nullptr) return use_primary_context(current_device());
  if (!is_primary(*context)) return;
  context->used_by_runtime = true;
  context->dormant = false;
}

Context& retain_primary_context(Device& device) {
  Context& context = primary_context(device);
  ++context.retains;
  context.dormant = false;
  return context;
}

void release_primary_context(Device& device) {
  Context& context = primary_context(device);
  require(context.retains > 0, cudaErrorDeviceUninitialized);
  if (--context.retains == 0 && !context.used_by_runtime) reset_device(device);
}

void destroy_context(Context& context) {
  require(!is_primary(context), cudaErrorDeviceUninitialized);
  reset_device(device_numbered(context.device), &context);
  context.destroy();
  if (current_context() == &context) pop_context();
}

}  // namespace heddle::sim::device
