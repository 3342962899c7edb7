// Uses of memory whose life has ended, or need not have lasted. Device addresses are never reused,
// so no stale pointer goes unseen.
#include <fmt/core.h>

#include "sim/checks/device_checks.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::checks {

using device::Role;

void report_use_after_free(const Attempt& attempt, const device::Block& block) {
  const bool pooled = block.ending.role == Role::kTakeBack;
  // Had the pool handed the bytes out again by now, this would show as a race. Give it one name.
  if (pooled && !attempt.agent.clock().covers(block.ending.epoch)) {
    return report_conflict(*block.allocation, block.ending, attempt.deed, attempt.range);
  }
  RawFinding finding{
      Kind::kUseAfterFree,
      fmt::format("Memory is used after it was {}, at {}.",
                  pooled ? "returned to its pool" : "freed", block.describe(attempt.range.begin)),
      {witness_of(attempt)}};
  add_life_of(block, finding.witnesses);
  report(std::move(finding));
}

void report_free_while_in_use(const device::Block& block, const device::Deed& use,
                              const device::Deed& free, Range bytes) {
  report(
      {Kind::kUseAfterFree,
       fmt::format("Memory is freed while it may be in use, at {}. Nothing makes {} wait for {}.",
                   block.describe(bytes.begin), scheduler().agent(free.doer()).name(),
                   scheduler().agent(use.doer()).name()),
       {witness_of(use, bytes.size()), witness_of(free, 0), witness_of(block.beginning, 0)}});
}

void report_double_free(const device::Deed& free, const device::Block& block) {
  RawFinding finding{
      Kind::kUseAfterFree,
      fmt::format("The program {} {} twice.", free.role == Role::kTakeBack ? "gives back" : "frees",
                  block.description()),
      {witness_of(free, 0)}};
  add_life_of(block, finding.witnesses);
  report(std::move(finding));
}

}  // namespace heddle::sim::checks
