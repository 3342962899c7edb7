// What the simulated host does not model. A call to any of it ends the execution as inconclusive.
#include <sys/select.h>

#include "sim/abi/libc/forward.hpp"
#include "sim/core/world.hpp"
#include "sim/host/clocks.hpp"
#include "sim/protocol/unmodelled_calls.hpp"

using namespace heddle::sim;

namespace {

// With no descriptors, poll and select are only a way to sleep.
long sleep_or_refuse(const char* call, long descriptors, const timespec* span) {
  const SimulatorScope simulator;
  if (static_cast<int>(descriptors) != 0) {
    refuse(Cause::kRefusedDescriptorWait, std::string("waiting for descriptors with ") + call);
  }
  host::sleep_until(span != nullptr ? host::deadline_after(*span) : kNever);
  return 0;
}

long simulate_poll(const libc::Words& words) {
  const int milliseconds = static_cast<int>(words[2]);
  const timespec span = {milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  return sleep_or_refuse("poll", words[1], milliseconds >= 0 ? &span : nullptr);
}

long simulate_select(const libc::Words& words) {
  const auto* time = reinterpret_cast<const timeval*>(words[4]);
  if (time == nullptr) return sleep_or_refuse("select", words[0], nullptr);
  const timespec span = {time->tv_sec, time->tv_usec * 1000};
  return sleep_or_refuse("select", words[0], &span);
}

[[noreturn]] void refuse_call(const char* name, Cause cause) {
  const SimulatorScope simulator;
  refuse(cause, name);
}

}  // namespace

#define REFUSE(name, cause) FORWARD(name, refuse_call(#name, Cause::cause))

HEDDLE_ALWAYS_REFUSED_CALLS(REFUSE)

// clang-format off
FORWARD(poll, return simulate_poll(words))
FORWARD(select, return simulate_select(words))
// clang-format on
