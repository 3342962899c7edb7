#include "sim/device/call.hpp"

#include <fmt/core.h>

#include "sim/device/checks/detectors.hpp"
#include "sim/device/driver.hpp"

namespace heddle::sim::device {

void enter_call(std::string_view name, CallType type) {
  ThreadState& thread = this_thread();
  const bool of_runtime = thread.driver_call.empty();
  if (!of_runtime) name = thread.driver_call;
  thread.call = name;
  if (type == CallType::kPassive) return;
  thread.site = site_of_call(thread);
  start_runtime();
  if (thread.runs_host_functions) {
    checks::report_call_in_host_function();
    fail(cudaErrorNotPermitted);
  }
  if (type != CallType::kLocal) {
    if (of_runtime) ensure_runtime_context();
    const bool query = type == CallType::kQuery;
    scheduler().point({name, query ? 0 : kDriverObject, !query});
  }
  if (type == CallType::kRecovery) return;
  require(!driver().unloaded, cudaErrorCudartUnloading);
  if (type != CallType::kLocal) require_working(current_device());
}

cudaError_t leave_failed_call(cudaError_t code) {
  ThreadState& thread = this_thread();
  const bool of_runtime = thread.driver_call.empty();
  if (of_runtime) thread.last_error = code;
  // Trying again until a call works is a way of waiting, and a slow one.
  constexpr uint32_t kRetryWeight = 100;
  scheduler().polled(kRetryWeight);
  // Programs that abort on an error seldom say which it was. Running out of memory has its own
  // note.
  if (code != cudaErrorMemoryAllocation) {
    const char* why = code == cudaErrorCudartUnloading
                          ? " The runtime unloads before the destructors of static objects that "
                            "were built before the first CUDA call."
                          : "";
    const char* name = of_runtime ? nullptr : driver_error_name(as_driver_error(code));
    note(fmt::format("{} returned {} ({}).{}", thread.call,
                     name != nullptr ? name : error_name(code), error_text(code), why),
         {{scheduler().current().name(), "makes the call", thread.site}});
  }
  return code;
}

}  // namespace heddle::sim::device
