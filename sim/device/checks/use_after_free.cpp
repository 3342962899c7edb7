// Uses of memory that is freed, or that another schedule would have freed first. Device addresses
// are never reused, so no stale pointer goes unseen.
#include <fmt/core.h>

#include "sim/core/world.hpp"
#include "sim/device/checks/detectors.hpp"

namespace heddle::sim::checks {

using device::Activity;

void report_use_after_free(const Attempt& attempt, const device::MemoryBlock& block) {
  const bool pooled = block.ending.activity == Activity::kTakeBack;
  // Had the pool handed the bytes out again by now, this would show as a race. Give it one name.
  if (pooled && !attempt.agent.clock().covers(block.ending.epoch)) {
    return report_conflict(*block.allocation, block.ending, attempt.record, attempt.range);
  }
  RawFinding finding{
      pooled ? Cause::kPoolUseAfterReturn : Cause::kDeviceUseAfterFree,
      fmt::format("Memory is used after it was {}, at {}.",
                  pooled ? "returned to its pool" : "freed", block.describe(attempt.range.begin)),
      {party_of(attempt)}};
  report(about(block, std::move(finding)));
}

void report_free_while_in_use(const device::MemoryBlock& block, const device::AccessRecord& use,
                              const device::AccessRecord& free, Range bytes) {
  report(
      {Cause::kDeviceFreeWhileInUse,
       fmt::format("Memory is freed while it may be in use, at {}. Nothing makes {} wait for {}.",
                   block.describe(bytes.begin), scheduler().agent(free.reported_agent()).name(),
                   scheduler().agent(use.reported_agent()).name()),
       {party_of(use, bytes.size()), party_of(free, Role::kFreed),
        party_of(block.beginning, Role::kCreated)},
       object_of(block)});
}

void report_double_free(const device::AccessRecord& free, const device::MemoryBlock& block) {
  RawFinding finding{Cause::kDeviceDoubleFree,
                     fmt::format("The program {} {} twice.",
                                 free.activity == Activity::kTakeBack ? "gives back" : "frees",
                                 block.description()),
                     {party_of(free, Role::kActs)}};
  report(about(block, std::move(finding)));
}

}  // namespace heddle::sim::checks
