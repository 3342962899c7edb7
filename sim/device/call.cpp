#include "sim/device/call.hpp"

#include <fmt/core.h>

#include "sim/checks/device_checks.hpp"
#include "sim/device/driver.hpp"

namespace heddle::sim::device {

void enter_call(std::string_view name, CallType type) {
  ThreadState& thread = this_thread();
  thread.call = name;
  if (type == CallType::kPassive) return;
  thread.site = sites().here();
  start_runtime();
  if (thread.runs_host_functions) {
    checks::report_call_in_host_function();
    fail(cudaErrorNotPermitted);
  }
  if (type != CallType::kLocal) {
    const bool query = type == CallType::kQuery;
    scheduler().point({name, query ? 0 : kDriverObject, !query});
  }
  if (type == CallType::kRecovery) return;
  require(!driver().unloaded, cudaErrorCudartUnloading);
  if (type != CallType::kLocal) require_working(current_device());
}

cudaError_t leave_failed_call(cudaError_t code) {
  ThreadState& thread = this_thread();
  thread.last_error = code;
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
    note(
        fmt::format("{} returned {} ({}).{}", thread.call, error_name(code), error_text(code), why),
        {{scheduler().current().name(), "makes the call", thread.site}});
  }
  return code;
}

}  // namespace heddle::sim::device
