#include "sim/libraries/misuse.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/device/checks/detectors.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::libraries {

void SoleUser::check(const std::string& object) {
  const Agent& thread = scheduler().current();
  const Epoch earlier = std::exchange(last_use_, thread.epoch());
  const SiteId earlier_site = std::exchange(last_site_, device::this_thread().site);
  if (thread.clock().covers(earlier)) return;
  Party other = party(scheduler().agent(earlier.agent), Role::kActs, "uses it", earlier_site);
  other.when = earlier;
  report({Cause::kLibraryObjectSharedByThreads,
          fmt::format("Two threads use {}, and nothing orders their calls.", object),
          {checks::calling_thread(), std::move(other)}});
}

void check_not_in_place(const View& result, std::initializer_list<View> inputs) {
  const auto is_result = [&](const View& input) {
    return input.address == result.address && input.count() > 0;
  };
  if (result.address != 0 && result.count() > 1 && std::ranges::any_of(inputs, is_result)) {
    checks::report_misuse(Cause::kLibraryArraysOverlap,
                          "is told to write its result over an input, and cannot work in place");
  }
}

}  // namespace heddle::sim::libraries
