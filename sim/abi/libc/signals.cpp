// Signals; see sim/host/signals.hpp.
#include "sim/host/signals.hpp"

#include <unistd.h>

#include <csignal>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

namespace {

bool is_signal(int signal) {
  return signal > 0 && signal < NSIG;
}

int deliver(int signal) {
  if (!is_signal(signal)) return signal == 0 ? 0 : static_cast<int>(with_errno(-EINVAL));
  host::raise_signal(signal, "raises it");
  return 0;
}

// A signal that is pending can be taken, as programs do to be rid of a SIGPIPE. No other can come.
int take_signal(const char* call, const sigset_t& set, siginfo_t* info, const timespec* span) {
  const int signal = host::take_pending_signal(set);
  if (signal == 0 && (span == nullptr || span->tv_sec != 0 || span->tv_nsec != 0)) {
    refuse(Cause::kRefusedSignalCall, call);
  }
  if (signal == 0) return static_cast<int>(with_errno(-EAGAIN));
  if (info != nullptr) *info = {.si_signo = signal};
  return signal;
}

sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

}  // namespace

HEDDLE_EXPORT int sigaction(int signal, const struct sigaction* action,
                            struct sigaction* old) noexcept {
  SIMULATE(sigaction, signal, action, old);
  if (!is_signal(signal) || (action != nullptr && (signal == SIGKILL || signal == SIGSTOP))) {
    return static_cast<int>(with_errno(-EINVAL));
  }
  const struct sigaction previous = host::signal_action(signal);
  if (action != nullptr) host::signal_action(signal) = *action;
  if (old != nullptr) *old = previous;
  return 0;
}

HEDDLE_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return set_handler(number, handler, 0);
}

// What `signal` means in strict ISO C.
HEDDLE_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return set_handler(number, handler, SA_RESETHAND);
}

HEDDLE_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  SIMULATE(sigaltstack, stack, old);
  if (old != nullptr) *old = {.ss_flags = SS_DISABLE};
  return 0;
}

HEDDLE_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  SIMULATE(pthread_sigmask, how, set, old);
  sigset_t& mask = host::self().signal_mask;
  const sigset_t previous = mask;
  for (int signal = 1; set != nullptr && signal < NSIG; ++signal) {
    const bool named = sigismember(set, signal) == 1;
    if (named && how != SIG_UNBLOCK) sigaddset(&mask, signal);
    if (named ? how == SIG_UNBLOCK : how == SIG_SETMASK) sigdelset(&mask, signal);
  }
  if (old != nullptr) *old = previous;
  host::deliver_unblocked_signals();
  return 0;
}

HEDDLE_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return pthread_sigmask(how, set, old);
}

HEDDLE_EXPORT int sigpending(sigset_t* set) noexcept {
  SIMULATE(sigpending, set);
  *set = host::pending_signals();
  return 0;
}

HEDDLE_EXPORT int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* span) {
  SIMULATE(sigtimedwait, set, info, span);
  return take_signal("sigtimedwait", *set, info, span);
}

HEDDLE_EXPORT int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  SIMULATE(sigwaitinfo, set, info);
  return take_signal("sigwaitinfo", *set, info, nullptr);
}

HEDDLE_EXPORT int sigwait(const sigset_t* set, int* signal) {
  SIMULATE(sigwait, set, signal);
  *signal = take_signal("sigwait", *set, nullptr, nullptr);
  return 0;
}

HEDDLE_EXPORT int raise(int signal) noexcept {
  SIMULATE(raise, signal);
  return deliver(signal);
}

HEDDLE_EXPORT int kill(pid_t process, int signal) noexcept {
  SIMULATE(kill, process, signal);
  if (process != host::process_id()) refuse("kill, to signal another process");
  // Any other thread might take it.
  if (is_signal(signal) && sigismember(&host::self().signal_mask, signal) == 1) {
    refuse("kill, with a signal that the caller blocks");
  }
  return deliver(signal);
}

HEDDLE_EXPORT int pthread_kill(pthread_t handle, int signal) noexcept {
  const SimulatorScope simulator;
  if (host::thread_with(handle) == nullptr) return ESRCH;
  if (signal != 0 && handle != host::self().handle) {
    refuse("pthread_kill, to signal another thread");
  }
  return deliver(signal) == 0 ? 0 : EINVAL;
}
