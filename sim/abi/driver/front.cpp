#include "sim/abi/driver/front.hpp"

namespace heddle::sim::device {

DriverCall::DriverCall(const char* name, Needs needs) {
  ThreadState& thread = this_thread();
  thread.driver_call = name;
  const bool is_default = needs.stream == nullptr || needs.stream == cudaStreamLegacy ||
                          needs.stream == cudaStreamPerThread;
  if (!driver().started) {
    refusal_ = cudaErrorInitializationError;
  } else if (!is_default) {
    if (const Stream* stream = driver().streams.find(needs.stream)) {
      outer_device_ = std::exchange(thread.device, stream->device().ordinal);
    }
  } else if (needs.context && current_context() == nullptr) {
    refusal_ = cudaErrorDeviceUninitialized;
  } else if (needs.context && (current_context()->destroyed() || current_context()->dormant)) {
    refusal_ = cudaErrorContextIsDestroyed;
  }
}

DriverCall::~DriverCall() {
  ThreadState& thread = this_thread();
  thread.driver_call = {};
  if (outer_device_) thread.device = *outer_device_;
}

cudaError_t DriverCall::refuse_call() const {
  ThreadState& thread = this_thread();
  thread.call = thread.driver_call;
  thread.site = site_of_call(thread);
  return leave_failed_call(refusal_);
}

}  // namespace heddle::sim::device
