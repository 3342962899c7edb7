// What the simulated host does not model. A call to any of it ends the execution as inconclusive.
#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>
#include <unistd.h>

#include "sim/abi/libc/forward.hpp"
#include "sim/base/system_call.hpp"
#include "sim/base/unmodelled.hpp"
#include "sim/core/world.hpp"
#include "sim/host/clocks.hpp"

using namespace heddle::sim;

namespace {

// All threads share one real one, so a call that really waits would stop the very thread that could
// end the wait. Standard input and output lead outside, and may take their time.
void require_ready(const char* call, long descriptor, short events) {
  if (static_cast<int>(descriptor) <= STDERR_FILENO) return;
  pollfd request = {static_cast<int>(descriptor), events, 0};
  if (system_call(SYS_poll, &request, 1, 0) != 0) return;
  if ((system_call(SYS_fcntl, request.fd, F_GETFL) & O_NONBLOCK) != 0) return;
  const SimulatorScope simulator;
  refuse(std::string("a blocking ") + call + " on a pipe or socket",
         "Let threads wait for each other with a condition variable in the checked build.");
}

// With no descriptors, poll and select are only a way to sleep.
long sleep_or_refuse(const char* call, long descriptors, const timespec* span) {
  const SimulatorScope simulator;
  if (static_cast<int>(descriptors) != 0)
    refuse(std::string("waiting for descriptors with ") + call);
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

[[noreturn]] void refuse_call(const char* name, const char* remedy) {
  const SimulatorScope simulator;
  refuse(name, remedy);
}

}  // namespace

#define REFUSE(name, remedy) FORWARD(name, refuse_call(#name, remedy))
#define MUST_NOT_BLOCK(name, events) \
  FORWARD(name, require_ready(#name, words[0], events); return real())

HEDDLE_UNMODELLED_CALLS(REFUSE)

// clang-format off
MUST_NOT_BLOCK(read, POLLIN)
MUST_NOT_BLOCK(__read_chk, POLLIN)
MUST_NOT_BLOCK(readv, POLLIN)
MUST_NOT_BLOCK(recv, POLLIN)
MUST_NOT_BLOCK(recvmsg, POLLIN)
MUST_NOT_BLOCK(eventfd_read, POLLIN)
MUST_NOT_BLOCK(write, POLLOUT)
MUST_NOT_BLOCK(send, POLLOUT)
FORWARD(poll, return simulate_poll(words))
FORWARD(select, return simulate_select(words))
// clang-format on
