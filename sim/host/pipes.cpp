#include "sim/host/pipes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <csignal>

#include "sim/base/system_call.hpp"
#include "sim/host/captured_output.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/files.hpp"
#include "sim/host/input.hpp"
#include "sim/host/signals.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

struct DescriptorWaits {
  struct Waiter {
    Thread* thread;
    const std::function<bool()>* is_ready;
  };

  std::vector<Waiter> waiters;
  std::optional<bool> are_calls_steps;
  bool has_any_waited = false;
  uint64_t fruitless_calls = 0;  // Within the step numbered `fruitless_step`.
  uint64_t fruitless_step = 0;
};

// To a strategy, all pipes and file locks are one object.
Step descriptor_step(std::string_view action) {
  return {action, reinterpret_cast<Address>(&state<DescriptorWaits>())};
}

int count_ready(std::span<pollfd> requests) {
  return static_cast<int>(system_call(SYS_poll, requests.data(), requests.size(), 0));
}

void require_waitable(const Pipe& pipe) {
  if (!pipe.is_in_checkpoint) return;
  refuse("waiting for a pipe that all executions share",
         "Make the pipe in main, or in the body of heddle::check.");
}

long attempt_as_program(const Transfer& call, uint64_t moved) {
  const ProgramScope program;
  return call.attempt(moved);
}

Time deadline_of_socket(const Transfer& call) {
  timeval span = {};
  socklen_t size = sizeof(span);
  system_call(SYS_getsockopt, call.descriptor, SOL_SOCKET,
              call.direction == Direction::kIn ? SO_RCVTIMEO : SO_SNDTIMEO, &span, &size);
  if (span.tv_sec == 0 && span.tv_usec == 0) return kNever;
  return deadline_after({span.tv_sec, span.tv_usec * 1000});
}

// Returns the result, or the negated error number.
long attempt_without_waiting(const Transfer& call, uint64_t moved, Pipe& pipe) {
  const bool writes = call.direction == Direction::kOut;
  if (!writes) self().acquire(pipe.written);
  const long flags = system_call(SYS_fcntl, call.descriptor, F_GETFL);
  system_call(SYS_fcntl, call.descriptor, F_SETFL, flags | O_NONBLOCK);
  const long result = attempt_as_program(call, moved);
  const int error = errno;
  system_call(SYS_fcntl, call.descriptor, F_SETFL, flags);
  if (result < 0) return -error;
  if (result > 0 || writes) {
    self().release(writes ? pipe.written : pipe.drained);
    wake_descriptor_waiters();
  }
  return result;
}

bool wait_for_other_end(const Transfer& call, Pipe& pipe) {
  if ((call.flags & MSG_DONTWAIT) != 0 ||
      (system_call(SYS_fcntl, call.descriptor, F_GETFL) & O_NONBLOCK) != 0) {
    note_fruitless_call();
    return false;
  }
  require_waitable(pipe);
  const bool writes = call.direction == Direction::kOut;
  pollfd request = {call.descriptor, static_cast<short>(writes ? POLLOUT : POLLIN), 0};
  // If another thread closes this descriptor, Linux lets the call wait on.
  const auto is_ready = [&] {
    return count_ready({&request, 1}) > 0 && (request.revents & POLLNVAL) == 0;
  };
  const auto explain = [&] {
    return fmt::format(fmt::runtime(writes ? "to write to descriptor {}, which is full"
                                           : "to read from descriptor {}, which is empty"),
                       call.descriptor);
  };
  if (!wait_for_descriptor(is_ready, explain, deadline_of_socket(call))) return false;
  if (writes) self().acquire(pipe.drained);
  return true;
}

long transfer_on_pipe(const Transfer& call, Pipe& pipe) {
  begin_descriptor_step();
  const int saved_errno = errno;
  const bool wants_all =
      call.direction == Direction::kOut || (call.flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
  uint64_t moved = 0;
  long result = 0;
  do {
    result = attempt_without_waiting(call, moved, pipe);
    if (result > 0) moved += result;
  } while (result == -EAGAIN ? wait_for_other_end(call, pipe)
                             : result > 0 && wants_all && moved < call.bytes);
  if (result == -EPIPE) {
    self().acquire(pipe.written);
    if ((call.flags & MSG_NOSIGNAL) == 0) {
      raise_signal(SIGPIPE, "writes to a pipe or socket that nobody can read any more");
    }
  }
  errno = saved_errno;
  return moved > 0 ? static_cast<long>(moved) : with_errno(result);
}

long write_to_stored_file(const Transfer& call) {
  prepare_to_change(call.descriptor);
  const long result = attempt_as_program(call, 0);
  if (result < 0) require_room(errno);
  // A regular file takes less than it is given only when it can grow no further.
  constexpr long kMostAtOnce = 0x7fff'f000;
  if (result > 0 && result < kMostAtOnce && static_cast<uint64_t>(result) < call.bytes) {
    const long rest = attempt_as_program(call, result);
    if (rest < 0) require_room(errno);
    return result + std::max(rest, 0L);
  }
  return result;
}

long write_outside(const Transfer& call) {
  for (uint64_t moved = 0;;) {
    const long result = attempt_as_program(call, moved);
    if (result > 0) moved += result;
    if (result >= 0 && moved >= call.bytes) return static_cast<long>(moved);
    if (!make_room_for_output(call.descriptor))
      return moved > 0 ? static_cast<long>(moved) : result;
  }
}

void prepare_to_poll(const pollfd& request) {
  const OpenFile* file = request.fd >= 0 ? open_file(request.fd) : nullptr;
  if (file != nullptr && (request.events & POLLIN) != 0) prepare_to_read(request.fd);
}

void require_waitable(const pollfd& request) {
  const OpenFile* file = known_open_file(request.fd);
  if (file == nullptr) return;
  if (file->pipe) require_waitable(*file->pipe);
  if (file->kind == FileKind::kOutside && !files_are_private()) {
    refuse(Cause::kRefusedDescriptorWait,
           fmt::format("waiting for descriptor {}, which leads to another process", request.fd));
  }
}

void acquire_from(const Pipe& pipe) {
  self().acquire(pipe.written);
  for (const std::shared_ptr<Pipe>& watched : pipe.watched) self().acquire(watched->written);
}

}  // namespace

long transfer(const Transfer& call) {
  const OpenFile* file = open_file(call.descriptor);
  if (file == nullptr) return attempt_as_program(call, 0);
  // The copy keeps the pipe alive, though another thread may close it meanwhile.
  if (const std::shared_ptr<Pipe> pipe = file->pipe) return transfer_on_pipe(call, *pipe);
  if (call.direction == Direction::kIn) {
    prepare_to_read(call.descriptor);
    return attempt_as_program(call, 0);
  }
  return file->kind == FileKind::kStored ? write_to_stored_file(call) : write_outside(call);
}

int poll_descriptors(std::span<pollfd> requests, Time deadline) {
  for (const pollfd& request : requests) prepare_to_poll(request);
  state<DescriptorWaits>().has_any_waited = true;
  scheduler().point(descriptor_step("poll descriptors"));
  const auto is_ready = [&] { return count_ready(requests) != 0; };
  if (!is_ready()) {
    for (const pollfd& request : requests) require_waitable(request);
    const auto explain = [&] {
      return requests.size() == 1
                 ? fmt::format("for descriptor {} to be ready", requests[0].fd)
                 : fmt::format("for one of {} descriptors to be ready", requests.size());
    };
    if (!wait_for_descriptor(is_ready, explain, deadline)) return 0;
  }
  for (const pollfd& request : requests) {
    const OpenFile* file = known_open_file(request.fd);
    if (request.revents != 0 && file != nullptr && file->pipe) acquire_from(*file->pipe);
  }
  return static_cast<int>(with_errno(count_ready(requests)));
}

void begin_descriptor_step() {
  const Step step = descriptor_step("use a pipe or file lock");
  const bool is_point = state<DescriptorWaits>().has_any_waited || are_file_calls_steps();
  is_point ? scheduler().point(step) : scheduler().touch(step);
}

bool are_file_calls_steps() {
  std::optional<bool>& chosen = state<DescriptorWaits>().are_calls_steps;
  if (!chosen && threads().size() > 1) chosen = scheduler().choose(Choice::kFileSteps, 2) == 1;
  return chosen.value_or(false);
}

void begin_path_step() {
  if (are_file_calls_steps()) scheduler().point(descriptor_step("use a path"));
}

void begin_stored_file_step(int descriptor) {
  const OpenFile* file = descriptor > STDERR_FILENO ? open_file(descriptor) : nullptr;
  if (file != nullptr && file->kind == FileKind::kStored && are_file_calls_steps()) {
    scheduler().point(descriptor_step("read or write a file"));
  }
}

bool wait_for_descriptor(const std::function<bool()>& is_ready, const Explanation& explanation,
                         Time deadline) {
  DescriptorWaits& waits = state<DescriptorWaits>();
  waits.has_any_waited = true;
  Thread* thread = &self();
  while (!is_ready()) {
    if (deadline <= scheduler().now()) {
      scheduler().polled();
      return false;
    }
    waits.waiters.push_back({thread, &is_ready});
    block(descriptor_step("go on after waiting for a descriptor"), explanation, deadline);
    std::erase_if(waits.waiters, [&](const auto& waiter) { return waiter.thread == thread; });
  }
  return true;
}

void note_fruitless_call() {
  constexpr uint64_t kMostInOneStep = 64;
  DescriptorWaits& waits = state<DescriptorWaits>();
  if (std::exchange(waits.fruitless_step, scheduler().steps()) != scheduler().steps()) {
    waits.fruitless_calls = 0;
  }
  if (++waits.fruitless_calls == kMostInOneStep) waits.has_any_waited = true;
  if (waits.has_any_waited) scheduler().polled();
}

void note_change_of(Pipe& pipe) {
  self().release(pipe.written);
  wake_descriptor_waiters();
}

void wake_descriptor_waiters() {
  scheduler().progress();
  scheduler().touch(descriptor_step("use a pipe or file lock"));
  for (const DescriptorWaits::Waiter& waiter : state<DescriptorWaits>().waiters) {
    if (!waiter.thread->runnable() && (*waiter.is_ready)()) scheduler().wake(*waiter.thread);
  }
}

}  // namespace heddle::sim::host
