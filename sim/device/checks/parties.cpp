// How the detectors describe accesses, callers and blocks in their findings.
#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::checks {

using device::Activity;

Party party_of(const device::AccessRecord& record, uint64_t bytes, const std::string& thread) {
  Party result = party(scheduler().agent(record.reported_agent()), Role::kActs, "", record.site);
  result.when = record.epoch;
  const std::string work = device::describe_work(record.activity, record.name);
  switch (record.activity) {
    case Activity::kAllocate:
      result.what = fmt::format("allocates it with {}", work);
      break;
    case Activity::kFree:
      result.what = fmt::format("frees it with {}", work);
      break;
    case Activity::kHandOut:
      result.what = "hands out the pool block";
      break;
    case Activity::kTakeBack:
      result.what = "takes back the pool block";
      break;
    default:
      result.access = record.access;
      result.what = fmt::format("{}{} {} in {}{}{}", is_atomic(record.access) ? "atomically " : "",
                                writes(record.access) ? "writes" : "reads", format_size(bytes),
                                work, thread.empty() ? "" : ", ", thread);
  }
  return result;
}

Party party_of(const device::AccessRecord& record, Role role) {
  Party result = party_of(record, 0);
  result.role = role;
  return result;
}

Party party_of(const Attempt& attempt) {
  return party_of(attempt.record, attempt.range.size(), attempt.thread);
}

Party calling_thread() {
  const device::ThreadState& thread = device::this_thread();
  return party(scheduler().current(), Role::kActs, fmt::format("calls {}", thread.call),
               thread.site);
}

Object object_of(const device::MemoryBlock& block) {
  return {.type = Object::Type::kBlock, .address = block.range.begin};
}

RawFinding about(const device::MemoryBlock& block, RawFinding finding) {
  finding.object = object_of(block);
  if (block.ending.serial != 0) finding.parties.push_back(party_of(block.ending, Role::kFreed));
  if (block.allocation != &block || !block.allocation->is_variable()) {
    finding.parties.push_back(party_of(block.beginning, Role::kCreated));
  }
  return finding;
}

}  // namespace heddle::sim::checks
