// Uses of device memory that was never given a value, by libraries and by the host.
#include <fmt/core.h>

#include "sim/checks/device_checks.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::checks {

void check_initialized(const Attempt& attempt, const device::Block& block) {
  const auto& contents = block.allocation->contents;
  const auto first = contents ? contents->undefined().find(attempt.range, true) : std::nullopt;
  if (!first) return;
  RawFinding finding{Kind::kUninitialized,
                     fmt::format("Nothing has written {}.", block.describe(*first)),
                     {witness_of(attempt)}};
  add_life_of(block, finding.witnesses);
  report(std::move(finding));
}

void watch_undefined_bytes(const Attempt&, const device::Block&, Address) {}

}  // namespace heddle::sim::checks
