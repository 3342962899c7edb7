#include "sim/device/driver.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "sim/device/checks/detectors.hpp"
#include "sim/device/modules.hpp"
#include "sim/device/ordering.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

Driver* the_driver = nullptr;

void wind_up() {
  let_pending_work_end();
  flush_printed();
  checks::report_unchecked_launches();
}

// Exit handlers that were registered before the first CUDA call run after this one.
void unload() {
  wind_up();
  driver().unloaded = true;
  for (Device& device : driver().devices) device.failure = cudaErrorCudartUnloading;
}

}  // namespace

Driver::Driver() : devices(settings().devices), memory(settings().devices) {
  for (size_t ordinal = 0; ordinal < devices.size(); ++ordinal) {
    devices[ordinal].ordinal = static_cast<int>(ordinal);
  }
}

Driver& driver() {
  if (the_driver == nullptr) [[unlikely]] {
    the_driver = new Driver();
  }
  return *the_driver;
}

ThreadState& this_thread() {
  auto& threads = driver().threads;
  const size_t index = index_of(scheduler().current().id());
  if (index >= threads.size()) threads.resize(index + 1);
  if (threads[index] == nullptr) threads[index] = std::make_unique<ThreadState>();
  return *threads[index];
}

Device& device_numbered(int ordinal) {
  auto& devices = driver().devices;
  require(!devices.empty(), cudaErrorNoDevice);
  require(ordinal >= 0 && ordinal < std::ssize(devices), cudaErrorInvalidDevice);
  return devices[ordinal];
}

Device& current_device() {
  return device_numbered(this_thread().device);
}

const Allocation* allocation_at(Address address) {
  const Allocation* allocation = driver().memory.find(address);
  if (allocation == nullptr || !allocation->is_usable()) return nullptr;
  const bool unmapped =
      allocation->is_reservation() && driver().virtual_memory.mapped_range(address).empty();
  return unmapped ? nullptr : allocation;
}

SiteId site_of_call(const ThreadState& thread) {
  SiteId site = sites().here();
  for (const auto& range : thread.ranges) site = sites().label(site, range.name);
  return site;
}

Work work_of_call(std::function<Progress(Stream&)> run) {
  const ThreadState& thread = this_thread();
  return {
      .name = thread.call, .serial = ++driver().serial, .site = thread.site, .run = std::move(run)};
}

AccessRecord deed_of_call(Access access, Activity role) {
  const ThreadState& thread = this_thread();
  return {
      scheduler().current().epoch(), access, role, {}, thread.call, ++driver().serial, thread.site};
}

void start_runtime() {
  const bool started = std::exchange(driver().started, true);
  if (!started) driver().device_memory = settings().device_memory;
  if (driver().device_memory != settings().device_memory ||
      std::cmp_not_equal(driver().devices.size(), settings().devices)) {
    refuse("a change of device_memory or devices after the process has begun to use CUDA",
           "Make the first CUDA call inside heddle::check, or give --device-memory and --devices "
           "to `heddle test`.");
  }
  if (started) return;
  host::at_exit(unload);
  host::at_end([] {
    wind_up();  // The body of heddle::check ends without unloading.
    checks::report_unreachable_memory();
    checks::note_undestroyed_handles();
    checks::note_unannotated_pools();
  });
}

void let_pending_work_end() {
  if (the_driver == nullptr) return;
  const auto busy = [](const auto& stream) { return stream->busy(); };
  for (Device& device : driver().devices) {
    for (const CompletionPointer& end : outstanding_work(device)) {
      while (!end->done && std::ranges::any_of(driver().streams.all(), busy)) {
        driver().step_watchers.push_back(&scheduler().current());
        host::block({"let the device finish"}, [] { return "for the device's last work"; });
      }
    }
  }
}

void reset_device(Device& device, const Context* context) {
  wait_for_device(device, Ordering::kOrdered);
  for (Stream* stream : driver().created_streams) {
    if (&stream->device() != &device || stream->context != context) continue;
    if (!stream->destroyed()) stream->destroy();
  }
  for (const auto& event : driver().events.all()) {
    if (event->device != device.ordinal || event->context != context) continue;
    if (!event->destroyed()) event->destroy();
  }

  Memory& memory = driver().memory;
  for (const auto& [address, allocation] : std::map(memory.held())) {
    const MemoryKind kind = allocation->kind;
    const bool outlives_contexts = kind == MemoryKind::kStreamOrdered ||
                                   kind == MemoryKind::kManagedVariable ||
                                   kind == MemoryKind::kReserved || kind == MemoryKind::kPhysical;
    if (allocation->device != device.ordinal || allocation->context != context ||
        outlives_contexts) {
      continue;
    }
    memory.let_go(*allocation);
    memory.end_life(*allocation, deed_of_call(Access::kWrite, Activity::kFree));
  }
  device.failure = cudaSuccess;
  if (context != nullptr) return;

  Context& primary = primary_context(device);
  primary.dormant = true;
  primary.used_by_runtime = false;
  unload_modules(device.ordinal);
  device.flags = 0;
  device.limits.clear();
  device.heap_used = 0;
  device.peers.clear();
  for (Device& other : driver().devices) other.peers.erase(device.ordinal);
}

void flush_printed() {
  if (driver().printed.empty()) return;
  const std::string text = std::exchange(driver().printed, {});
  const ProgramScope scope;
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace heddle::sim::device
