#include "sim/device/dispatch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/device/limits.hpp"
#include "sim/device/machine.hpp"

namespace heddle::sim::device {
namespace {

// Threads at griddepcontrol.wait are held until the others are idle too, but no longer than this.
constexpr int kMostSlicesBeforeDependency = 16;

}  // namespace

uint32_t stack_limit_for(const ptx::Kernel& kernel, const Device& device) {
  if (machine().gpu.is_idealized) return UINT32_MAX;
  return std::max<uint32_t>(limit_of(device, cudaLimitStackSize), kernel.resources.stack_bytes);
}

bool Dispatch::find_room(Stream& stream) {
  if (machine().gpu.is_idealized || stream.gives_way()) return true;
  Residency& residency = stream.device().residency;
  room_ = residency.claim(stream, demand_);
  if (room_ == 0) stream.set_hindrance(residency.explain(stream, demand_));
  return room_ != 0;
}

ptx::Allowance Dispatch::allowance(const Stream& stream) const {
  const CompletionPointer& trigger = stream.head()->trigger;
  return {.resident_blocks = room_,
          .dependency_is_met = has_met_dependency_ || stream.work().primaries.empty(),
          .has_dependents = trigger != nullptr && !trigger->waiters.empty()};
}

bool Dispatch::account_for(Stream& stream, const ptx::Slice& slice) {
  const bool polls = slice.end == ptx::SliceEnd::kPolling;
  if (machine().gpu.is_idealized || (!polls && slice.end != ptx::SliceEnd::kPaused)) return false;
  Device& device = stream.device();
  demand_.blocks = slice.unfinished_blocks;
  if (device.residency.keep(stream, demand_.blocks)) wake_held_streams(device);
  if (slice.has_triggered) stream.trigger_dependents();
  if (!slice.awaits_dependency) {
    if (polls && room_ < demand_.blocks) {
      stream.set_hindrance(device.residency.explain(stream, demand_));
    }
    if (polls && !slice.hindrance.empty()) {
      stream.set_hindrance(
          {fmt::format("runs {}, which {}", describe_work(Activity::kKernel, stream.work().name),
                       slice.hindrance)});
    }
    return false;
  }

  if (!polls && ++slices_awaiting_dependency_ < kMostSlicesBeforeDependency) return false;
  for (const CompletionPointer& primary : stream.work().primaries) {
    if (primary->done) continue;
    stream.set_hindrance(
        {fmt::format("waits in cudaGridDependencySynchronize of {} for {}",
                     describe_work(Activity::kKernel, stream.work().name), primary->stream->name()),
         {primary->stream->id()}});
    return false;
  }
  return true;
}

void Dispatch::meet_dependency(Stream& stream) {
  has_met_dependency_ = true;
  Completion& trigger = *stream.head()->trigger;
  for (const CompletionPointer& primary : stream.work().primaries) {
    stream.acquire(primary->clock);
    // Some block triggers only after this wait, so the next launch follows the primaries too.
    if (!trigger.done) trigger.clock.join(primary->clock);
  }
}

}  // namespace heddle::sim::device
