// poll, select and epoll, which wait for several descriptors at once.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "sim/abi/libc/accesses.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/input.hpp"
#include "sim/host/pipes.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;
using libc::Words;

extern "C" [[noreturn]] void __chk_fail();

namespace {

// How long a call may wait. Nothing means for ever.
using Patience = std::optional<timespec>;

Patience in_milliseconds(long word) {
  const int milliseconds = static_cast<int>(word);
  if (milliseconds < 0) return std::nullopt;
  return timespec{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
}

Patience in_timespec(long word) {
  return word != 0 ? Patience(*libc::pointer<timespec>(word)) : std::nullopt;
}

int wait_for_any(std::span<pollfd> requests, const Patience& patience) {
  if (patience && (!host::is_valid(*patience) || patience->tv_sec < 0)) {
    return static_cast<int>(with_errno(-EINVAL));
  }
  const Time deadline = patience ? host::deadline_after(*patience) : kNever;
  if (!requests.empty()) return host::poll_descriptors(requests, deadline);
  host::sleep_until(deadline);  // With no descriptors, these calls are only a way to sleep.
  return 0;
}

long poll_for(const Words& words, const Patience& patience, Address caller) {
  const std::span given(libc::pointer<pollfd>(words[0]), static_cast<unsigned>(words[1]));
  const libc::Accesses call{caller};
  for (const pollfd& request : given) call.read(&request, offsetof(pollfd, revents));
  int ready = 0;
  {
    const SimulatorScope simulator;
    std::vector<pollfd> requests(given.begin(), given.end());
    ready = wait_for_any(requests, patience);
    for (size_t index = 0; index < given.size(); ++index) {
      given[index].revents = requests[index].revents;
    }
  }
  for (const pollfd& request : given) call.write(&request.revents, sizeof(request.revents));
  return ready;
}

// For the fortified forms, which are told the size of the array.
void require_poll_array(const Words& words, unsigned long bytes) {
  if (bytes / sizeof(pollfd) < static_cast<unsigned long>(words[1])) __chk_fail();
}

// For each of select's three sets: what to ask poll, and which of its answers count.
constexpr std::array<std::pair<short, short>, 3> kSelectedEvents = {
    {{POLLIN, POLLIN | POLLHUP | POLLERR}, {POLLOUT, POLLOUT | POLLERR}, {POLLPRI, POLLPRI}}};

long select_for(const Words& words, const Patience& patience) {
  const SimulatorScope simulator;
  const int count = std::min(static_cast<int>(words[0]), FD_SETSIZE);
  if (count < 0) return with_errno(-EINVAL);
  std::vector<pollfd> requests;
  std::vector<size_t> sets;
  for (size_t set = 0; set < kSelectedEvents.size(); ++set) {
    for (int descriptor = 0; words[1 + set] != 0 && descriptor < count; ++descriptor) {
      if (!FD_ISSET(descriptor, libc::pointer<fd_set>(words[1 + set]))) continue;
      if (host::open_file(descriptor) == nullptr) return with_errno(-EBADF);
      requests.push_back({descriptor, kSelectedEvents[set].first, 0});
      sets.push_back(set);
    }
  }
  if (wait_for_any(requests, patience) < 0) return -1;
  long ready = 0;
  for (size_t index = 0; index < requests.size(); ++index) {
    if ((requests[index].revents & kSelectedEvents[sets[index]].second) != 0) {
      ++ready;
    } else {
      FD_CLR(requests[index].fd, libc::pointer<fd_set>(words[1 + sets[index]]));
    }
  }
  return ready;
}

// Linux's select says how much of the time is left.
long select_and_count_down(const Words& words) {
  auto* time = libc::pointer<timeval>(words[4]);
  if (time == nullptr) return select_for(words, std::nullopt);
  constexpr long kMillion = 1'000'000;
  const Time start = scheduler().now();
  const timespec span = {time->tv_sec + time->tv_usec / kMillion, time->tv_usec % kMillion * 1000};
  const long ready = select_for(words, span);
  const auto spent = static_cast<long>((scheduler().now() - start) / 1000);
  const timeval passed = {spent / kMillion, spent % kMillion};
  timeval left = {span.tv_sec, span.tv_nsec / 1000};
  timersub(&left, &passed, &left);
  if (ready >= 0) *time = ready == 0 || left.tv_sec < 0 ? timeval{} : left;
  return ready;
}

long change_epoll(const Words& words) {
  const SimulatorScope simulator;
  const host::OpenFile* instance = host::open_file(static_cast<int>(words[0]));
  const host::OpenFile* file = host::open_file(static_cast<int>(words[2]));
  if (file != nullptr && file->kind != host::FileKind::kPipe &&
      file->kind != host::FileKind::kStored && file->kind != host::FileKind::kDevice) {
    refuse(Cause::kRefusedDescriptorWait, "epoll on a descriptor that leads to another process");
  }
  host::begin_descriptor_step();
  const long result = system_call(SYS_epoll_ctl, words[0], words[1], words[2], words[3]);
  if (result == 0 && instance != nullptr && instance->pipe && file != nullptr && file->pipe) {
    std::erase(instance->pipe->watched, file->pipe);
    if (static_cast<int>(words[1]) != EPOLL_CTL_DEL) instance->pipe->watched.push_back(file->pipe);
    host::note_change_of(*instance->pipe);
  }
  return with_errno(result);
}

// An epoll instance can be read exactly when it has events.
long wait_for_events(const Words& words, const Patience& patience, Address caller) {
  long ready = 0;
  {
    const SimulatorScope simulator;
    pollfd request = {static_cast<int>(words[0]), POLLIN, 0};
    if (request.fd < 0) return with_errno(-EBADF);
    if (wait_for_any({&request, 1}, patience) < 0) return -1;
    ready = with_errno(system_call(SYS_epoll_wait, words[0], words[1], words[2], 0));
  }
  if (ready > 0) libc::Accesses{caller}.write(libc::pointer(words[1]), ready * sizeof(epoll_event));
  return ready;
}

// These calls could only make a difference to a signal that is pending already.
void require_no_pending_signal(long mask) {
  sigset_t pending = {};
  if (mask == 0 || sigpending(&pending) != 0 || sigisemptyset(&pending) != 0) return;
  const SimulatorScope simulator;
  refuse(Cause::kRefusedSignalCall, "waiting for descriptors and for a signal at once");
}

}  // namespace

// clang-format off
FORWARD(poll, return poll_for(words, in_milliseconds(words[2]), CALLER))
FORWARD(__poll, return poll_for(words, in_milliseconds(words[2]), CALLER))
FORWARD(__poll_chk, require_poll_array(words, words[3]);
        return poll_for(words, in_milliseconds(words[2]), CALLER))
FORWARD(ppoll, require_no_pending_signal(words[3]);
        return poll_for(words, in_timespec(words[2]), CALLER))
FORWARD(__ppoll_chk, require_poll_array(words, words[4]); require_no_pending_signal(words[3]);
        return poll_for(words, in_timespec(words[2]), CALLER))
FORWARD(select, return select_and_count_down(words))
FORWARD(pselect, require_no_pending_signal(words[5]);
        return select_for(words, in_timespec(words[4])))
FORWARD(epoll_ctl, return change_epoll(words))
FORWARD(epoll_wait, return wait_for_events(words, in_milliseconds(words[3]), CALLER))
FORWARD(epoll_pwait, require_no_pending_signal(words[4]);
        return wait_for_events(words, in_milliseconds(words[3]), CALLER))
FORWARD(epoll_pwait2, require_no_pending_signal(words[4]);
        return wait_for_events(words, in_timespec(words[3]), CALLER))
// clang-format on
