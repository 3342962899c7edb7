#include "sim/device/events.hpp"

#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

bool is_pending(const Event& event) {
  return event.record != nullptr && !event.record->done;
}

}  // namespace

Event& create_event(unsigned flags) {
  require((flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)) == 0);
  require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
  Event& event = this_process().events.create();
  event.device = current_device().ordinal;
  event.context = owning_context();
  event.flags = flags;
  return event;
}

void destroy_event(Event& event) {
  event.destroy();
  event.record = nullptr;
}

void record_event(Event& event, Stream& stream, bool external) {
  const Context* owner =
      event.context != nullptr ? event.context : &primary_context(device_numbered(event.device));
  require(owner == &context_of(stream), cudaErrorInvalidResourceHandle);
  if (stream.capture != nullptr) return capture_record(event, stream, external);
  require(!external, cudaErrorIllegalState);
  Work marker = work_of_call();
  marker.reach = Work::Reach::kDriver;
  event.record = enqueue(stream, std::move(marker));
  event.capture = nullptr;
}

void wait_for_event(Stream& stream, Event& event, bool external) {
  if (stream.capture != nullptr || event.capture != nullptr) {
    return capture_wait(stream, event, external);
  }
  require(!external, cudaErrorIllegalState);
  if (event.record != nullptr) {
    enqueue(stream, work_of_call(), {event.record});
  } else if (settings().documented_rules && stream.type() == Stream::Type::kLegacy) {
    // NVIDIA promises that any wait on the legacy stream is a barrier. Real GPUs drop this one.
    enqueue(stream, work_of_call());
  }
}

cudaError_t query_event(Event& event) {
  forbid_in_capture(event);
  forbid_unsafe_call();
  require_working(device_numbered(event.device));
  scheduler().polled();
  if (is_pending(event)) return cudaErrorNotReady;
  wait_for(event.record, Ordering::kOrdered);
  return cudaSuccess;
}

void synchronize_event(Event& event) {
  forbid_in_capture(event);
  forbid_unsafe_call();
  wait_for(event.record, Ordering::kOrdered);
  flush_printed();
  release_spare_pool_memory();
  require_working(device_numbered(event.device));
}

cudaError_t elapsed_time(Event& start, Event& end, float& milliseconds) {
  for (Event* event : {&start, &end}) {
    forbid_in_capture(*event);
    require(event->record != nullptr && (event->flags & cudaEventDisableTiming) == 0 &&
                event->device == start.device,
            cudaErrorInvalidResourceHandle);
  }
  if (query_event(start) != cudaSuccess || query_event(end) != cudaSuccess) {
    return cudaErrorNotReady;
  }
  const auto nanoseconds = static_cast<int64_t>(end.record->time - start.record->time);
  milliseconds = static_cast<float>(static_cast<double>(nanoseconds) / 1e6);
  return cudaSuccess;
}

}  // namespace heddle::sim::device
