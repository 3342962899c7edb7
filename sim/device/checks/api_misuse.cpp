// Calls whose effect CUDA leaves undefined. A call that CUDA promises to refuse is no finding,
// since the program may be ready for the error; the exception is a launch whose error nobody reads.
#include <fmt/core.h>

#include "sim/device/checks/detectors.hpp"
#include "sim/device/driver.hpp"

namespace heddle::sim::checks {

using device::this_thread;

void report_misuse(const std::string& what, std::vector<Party> others) {
  const device::ThreadState& thread = this_thread();
  others.insert(others.begin(),
                {scheduler().current().name(), fmt::format("calls {}", thread.call), thread.site});
  report({Cause::kUntypedApiMisuse, fmt::format("{} {}.", thread.call, what), std::move(others)});
}

void report_call_in_host_function() {
  report_misuse(
      "is called from a host function or stream callback, which must make no CUDA call. Hand the "
      "work to another thread");
}

void report_destroyed_handle(const char* noun, SiteId destroyed_at) {
  report_misuse(fmt::format("is given the handle of a destroyed {}", noun),
                {{"the program", fmt::format("destroys the {}", noun), destroyed_at}});
}

void report_unknown_handle(const char* noun) {
  report_misuse(fmt::format("is given a handle that never named any {}", noun));
}

void remember_failed_launch(std::string_view kernel, const std::string& why) {
  device::ThreadState& thread = this_thread();
  if (thread.unchecked_launch) return;
  thread.unchecked_launch = RawFinding{
      Cause::kUntypedApiMisuse,
      fmt::format("A launch of {} failed and the program never asked cudaGetLastError: {}.",
                  device::describe_work(device::Activity::kKernel, kernel), why),
      {{scheduler().current().name(), "launches it", thread.site}}};
}

void report_unchecked_launches() {
  for (const auto& thread : device::driver().threads) {
    if (thread != nullptr && thread->unchecked_launch) {
      report(*std::exchange(thread->unchecked_launch, std::nullopt));
    }
  }
}

}  // namespace heddle::sim::checks
