#include "sim/device/arguments.hpp"

#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {

Allocation* memory_argument(const Box& box, Access access) {
  require(!checks::check_size(box.span()) && box.begin != 0);
  const Memory& memory = machine().memory;
  Allocation* allocation = memory.find(box.begin);
  if (allocation == nullptr && !address_map::kDeviceAddresses.contains(box.begin)) return nullptr;
  if (allocation != nullptr && allocation->is_usable() && allocation->range.contains(box.hull())) {
    checks::watch_for_pool(*allocation, box.hull());
    return allocation;
  }

  const checks::Attempt attempt{scheduler().current(), access_of_call(access, Activity::kCall),
                                box.hull()};
  if (allocation != nullptr && !allocation->is_usable()) {
    checks::report_use_after_free(attempt, *allocation);
  } else {
    checks::report_out_of_bounds(attempt,
                                 allocation != nullptr ? allocation : memory.nearest(box.begin));
  }
  fail(cudaErrorInvalidValue);
}

}  // namespace heddle::sim::device
