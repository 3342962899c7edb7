#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/checks/device_checks.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::checks {

using device::Role;

Witness witness_of(const device::Deed& deed, uint64_t bytes, const std::string& thread) {
  const std::string size = format_size(bytes);
  const std::string work = device::describe_work(deed.role, deed.name);
  std::string what;
  switch (deed.role) {
    case Role::kAllocate:
      what = fmt::format("allocates it with {}", work);
      break;
    case Role::kFree:
      what = fmt::format("frees it with {}", work);
      break;
    case Role::kHandOut:
      what = "hands out the pool block";
      break;
    case Role::kTakeBack:
      what = "takes back the pool block";
      break;
    default:
      what = fmt::format("{}{} {} in {}{}{}", is_atomic(deed.access) ? "atomically " : "",
                         writes(deed.access) ? "writes" : "reads", size, work,
                         thread.empty() ? "" : ", ", thread);
  }
  return {scheduler().agent(deed.doer()).name(), what, deed.site, deed.epoch};
}

Witness witness_of(const Attempt& attempt) {
  return witness_of(attempt.deed, attempt.range.size(), attempt.thread);
}

void add_life_of(const device::Block& block, std::vector<Witness>& witnesses) {
  if (block.ending.serial != 0) witnesses.push_back(witness_of(block.ending, 0));
  if (block.allocation != &block || !block.allocation->is_variable()) {
    witnesses.push_back(witness_of(block.beginning, 0));
  }
}

}  // namespace heddle::sim::checks
