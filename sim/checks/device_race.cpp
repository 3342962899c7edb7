// Races on device memory, between streams or between a stream and the host's pool or allocator.
// They rest on happens-before alone, so they show whatever values came out. Races on memory that
// the host can touch are the host's detector's.
#include <fmt/core.h>

#include "sim/checks/device_checks.hpp"
#include "sim/device/driver.hpp"

namespace heddle::sim::checks {
namespace {

using device::Block;
using device::Deed;
using device::Role;
using device::Stream;

const Stream* stream_of(const Deed& deed) {
  return dynamic_cast<const Stream*>(&scheduler().agent(deed.doer()));
}

bool touches_bytes(const Deed& deed) {
  return deed.role < Role::kAllocate;
}

// `first` is the one that the program asked for first.
std::string missing_order(const Deed& first, const Deed& second) {
  const Stream* source = stream_of(first);
  const Stream* waiter = stream_of(second);
  const std::string& first_name = scheduler().agent(first.doer()).name();
  const std::string& second_name = scheduler().agent(second.doer()).name();
  if (source == nullptr) return fmt::format("Nothing orders {} after {}.", second_name, first_name);
  if (waiter == nullptr) {
    return fmt::format("Nothing makes {} wait for {}: synchronize with the stream first.",
                       second_name, first_name);
  }
  std::string reason;
  if (first.role == Role::kStagedUpload) {
    reason = fmt::format(" {} from pageable memory returns before the bytes arrive.", first.name);
  } else if (source->type() == Stream::Type::kLegacy || waiter->type() == Stream::Type::kLegacy) {
    reason = &source->device() == &waiter->device()
                 ? " A non-blocking stream has no order with the default stream."
                 : " A default stream orders only its own device's work.";
  }
  return fmt::format(
      "Nothing makes {1} wait for {0}: record an event after the work on {0}, then make {1} wait "
      "for it.{2}",
      first_name, second_name, reason);
}

const Block& innermost(const Block& block, Address address) {
  const Block* part = device::holder_of(block.parts, address);
  return part == nullptr ? block : innermost(*part, address);
}

}  // namespace

void report_conflict(const device::Allocation& allocation, const Deed& earlier, const Deed& later,
                     Range bytes) {
  if (later.role == Role::kFree) {
    // The host may free memory without waiting for mere bookkeeping.
    if (!touches_bytes(earlier) && stream_of(later) == nullptr) return;
    return report_free_while_in_use(allocation, earlier, later, bytes);
  }
  if (!settings().wants(Kind::kRace)) return;
  const bool in_order = earlier.serial <= later.serial;
  const Deed& first = in_order ? earlier : later;
  const Deed& second = in_order ? later : earlier;
  const Block& block = innermost(allocation, bytes.begin);
  RawFinding finding{Kind::kRace,
                     fmt::format("Two accesses race at {}. {}", block.describe(bytes.begin),
                                 missing_order(first, second)),
                     {witness_of(second, bytes.size()), witness_of(first, bytes.size())}};
  if (touches_bytes(first) && touches_bytes(second)) add_life_of(block, finding.witnesses);
  report(std::move(finding));
}

void report_early_use(const Attempt& attempt, const Block& block) {
  report({Kind::kRace,
          fmt::format("An access to {} races with the start of its life. {}",
                      block.describe(attempt.range.begin),
                      missing_order(block.beginning, attempt.deed)),
          {witness_of(attempt), witness_of(block.beginning, 0)}});
}

}  // namespace heddle::sim::checks
