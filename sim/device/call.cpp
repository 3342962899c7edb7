#include "sim/device/call.hpp"

#include <fmt/core.h>

#include "sim/core/observer.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {

void enter_call(std::string_view name, CallType type, Api api) {
  ThreadState& thread = this_thread();
  thread.call = name;
  if (type == CallType::kPassive) return;
  thread.site = site_of_call(thread);
  if (this_process().is_forked) {
    refuse(
        "a CUDA call in the child of a process that has used CUDA",
        "It fails on a real GPU too. For a death test, give --gtest_death_test_style=threadsafe.");
  }
  start_runtime();
  if (thread.runs_host_functions) {
    checks::report_call_in_host_function();
    fail(cudaErrorNotPermitted);
  }
  if (type != CallType::kLocal) {
    if (api == Api::kRuntime) ensure_runtime_context();
    const bool query = type == CallType::kQuery;
    scheduler().point({name, query ? 0 : kDriverObject, !query});
  }
  if (type == CallType::kRecovery) return;
  if (this_process().unloaded) {
    checks::check_call_after_unloading();
    fail(cudaErrorCudartUnloading);
  }
  if (type != CallType::kLocal) require_working(current_device());
}

cudaError_t leave_failed_call(cudaError_t code, Api api) {
  ThreadState& thread = this_thread();
  if (api == Api::kRuntime) thread.last_error = code;
  // Trying again until a call works is a way of waiting, and a slow one.
  constexpr uint32_t kRetryWeight = 100;
  scheduler().polled(kRetryWeight);
  const char* name = api == Api::kDriver ? driver_error_name(as_driver_error(code)) : nullptr;
  if (name == nullptr) name = error_name(code);
  observe_failed_call(thread.call, name);
  // Programs that abort on an error seldom say which it was, so the report does. Running out of
  // memory has its own note.
  if (code != cudaErrorMemoryAllocation) {
    const char* why = code == cudaErrorCudartUnloading
                          ? " The runtime unloads before the destructors of static objects that "
                            "were built before the first CUDA call."
                          : "";
    note(fmt::format("{} returned {} ({}).{}", thread.call, name, error_text(code), why),
         {party(scheduler().current(), Role::kContext, "makes the call", thread.site)});
  }
  return code;
}

}  // namespace heddle::sim::device
