// Accesses by kernels and copies that no block holds. Bounds are the requested size to the byte,
// although a real driver's rounding lets small overruns pass.
#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/core/world.hpp"
#include "sim/device/checks/detectors.hpp"

namespace heddle::sim::checks {
namespace {

// Below this, an address is taken for an offset from a null pointer.
constexpr Address kNearNull = Address{1} << 22;

std::string place_of(Range range, const device::MemoryBlock* nearest) {
  if (nearest == nullptr) {
    if (range.begin < kNearNull) {
      return fmt::format("goes through a null pointer, at offset {}", range.begin);
    }
    return "lies in no device, pinned or managed memory. A device cannot touch the host's "
           "ordinary memory";
  }
  const Range block = nearest->range;
  if (range.begin < block.begin) {
    return fmt::format("begins {} before {}", format_size(block.begin - range.begin),
                       nearest->description());
  }
  if (range.begin >= block.end) {
    return fmt::format("begins {} past the end of {}", format_size(range.begin - block.end),
                       nearest->description());
  }
  if (range.end > block.end) {
    return fmt::format("at {} runs {} past its end", nearest->describe(range.begin),
                       format_size(range.end - block.end));
  }
  return fmt::format("at {} lies {}", nearest->describe(range.begin),
                     nearest->is_reservation()
                         ? "where cuMemMap and cuMemSetAccess have put no memory"
                         : "in no block that its pool has handed out");
}

}  // namespace

void report_out_of_bounds(const Attempt& attempt, const device::MemoryBlock* nearest) {
  RawFinding finding{Cause::kUntypedOutOfBounds,
                     fmt::format("An access of {} {}.", format_size(attempt.range.size()),
                                 place_of(attempt.range, nearest)),
                     {party_of(attempt)}};
  if (nearest != nullptr) add_life_of(*nearest, finding.parties);
  report(std::move(finding));
}

void report_foreign_access(const Attempt& attempt, const device::Allocation& allocation,
                           int device) {
  RawFinding finding{
      Cause::kUntypedOutOfBounds,
      fmt::format("Device {} touches {}, which belongs to device {}, without peer access.", device,
                  allocation.describe(attempt.range.begin), allocation.device),
      {party_of(attempt)}};
  add_life_of(allocation, finding.parties);
  report(std::move(finding));
}

}  // namespace heddle::sim::checks
