#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::checks {

using device::Activity;

Party party_of(const device::AccessRecord& deed, uint64_t bytes, const std::string& thread) {
  const std::string size = format_size(bytes);
  const std::string work = device::describe_work(deed.role, deed.name);
  std::string what;
  switch (deed.role) {
    case Activity::kAllocate:
      what = fmt::format("allocates it with {}", work);
      break;
    case Activity::kFree:
      what = fmt::format("frees it with {}", work);
      break;
    case Activity::kHandOut:
      what = "hands out the pool block";
      break;
    case Activity::kTakeBack:
      what = "takes back the pool block";
      break;
    default:
      what = fmt::format("{}{} {} in {}{}{}", is_atomic(deed.access) ? "atomically " : "",
                         writes(deed.access) ? "writes" : "reads", size, work,
                         thread.empty() ? "" : ", ", thread);
  }
  return {scheduler().agent(deed.doer()).name(), what, deed.site, deed.epoch};
}

Party party_of(const Attempt& attempt) {
  return party_of(attempt.deed, attempt.range.size(), attempt.thread);
}

void add_life_of(const device::MemoryBlock& block, std::vector<Party>& parties) {
  if (block.ending.serial != 0) parties.push_back(party_of(block.ending, 0));
  if (block.allocation != &block || !block.allocation->is_variable()) {
    parties.push_back(party_of(block.beginning, 0));
  }
}

}  // namespace heddle::sim::checks
