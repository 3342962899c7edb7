// Calls whose effect CUDA leaves undefined. A call that CUDA promises to refuse is no finding,
// since the program may be ready for the error; the exception is a launch whose error nobody reads.
#include <fmt/core.h>

#include "sim/device/checks/detectors.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::checks {

using device::this_thread;

RawFinding misuse(Cause cause, const std::string& what, std::vector<Party> others) {
  others.insert(others.begin(), calling_thread());
  return {cause, fmt::format("{} {}.", this_thread().call, what), std::move(others)};
}

void report_misuse(Cause cause, const std::string& what, std::vector<Party> others) {
  report(misuse(cause, what, std::move(others)));
}

void report_call_in_host_function() {
  report_misuse(Cause::kCallInHostFunction,
                "is called from a host function or stream callback, which must make no CUDA call");
}

// A free or a destroy that fails then loses nothing, since the process is ending. CUDA's names say
// which calls queue work or wait for it.
void check_call_after_unloading() {
  for (const char* verb :
       {"Synchronize", "Wait", "Record", "Launch", "launch", "Memcpy", "Memset", "AddCallback"}) {
    if (this_thread().call.find(verb) == std::string_view::npos) continue;
    return report_misuse(Cause::kCallAfterUnloading,
                         "is called at exit, after the runtime has unloaded, and so does nothing");
  }
}

void report_destroyed_handle(const char* noun, const void* handle, AgentId destroyer,
                             SiteId destroyed_at) {
  RawFinding finding =
      misuse(Cause::kDestroyedHandle, fmt::format("is given the handle of a destroyed {}", noun),
             {{.who = "the program",
               .what = fmt::format("destroys the {}", noun),
               .site = destroyed_at,
               .role = Role::kFreed,
               .agent = destroyer}});
  finding.object = {Object::Type::kHandle, reinterpret_cast<Address>(handle)};
  report(std::move(finding));
}

void report_unknown_handle(const char* noun, const void* handle) {
  RawFinding finding =
      misuse(Cause::kUnknownHandle, fmt::format("is given a handle that never named any {}", noun));
  finding.object = {Object::Type::kHandle, reinterpret_cast<Address>(handle)};
  report(std::move(finding));
}

void remember_failed_launch(std::string_view kernel, const std::string& why) {
  device::ThreadState& thread = this_thread();
  if (thread.unchecked_launch) return;
  thread.unchecked_launch = RawFinding{
      Cause::kUncheckedLaunchError,
      fmt::format("A launch of {} failed and the program never asked cudaGetLastError: {}.",
                  device::describe_work(device::Activity::kKernel, kernel), why),
      {party(scheduler().current(), Role::kActs, "launches it", thread.site)}};
}

void report_unchecked_launches() {
  for (const auto& thread : device::this_process().threads) {
    if (thread != nullptr && thread->unchecked_launch) {
      report(*std::exchange(thread->unchecked_launch, std::nullopt));
    }
  }
}

}  // namespace heddle::sim::checks
