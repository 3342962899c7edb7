// Signals. The real handlers are the simulator's; the program's are called for what it raises.
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/checks/crash.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

namespace {

struct SignalActions {
  std::array<struct sigaction, NSIG> by_signal{};
};

struct sigaction& action_for(int signal) {
  return state<SignalActions>().by_signal[signal];
}

bool is_signal(int signal) {
  return signal > 0 && signal < NSIG;
}

// Runs the program's handler on the running thread, or else the signal's default action.
int deliver(int signal) {
  if (!is_signal(signal)) return signal == 0 ? 0 : static_cast<int>(with_errno(-EINVAL));
  if (sigismember(&host::self().signal_mask, signal) == 1) refuse("raising a blocked signal");
  const struct sigaction action = action_for(signal);
  if (action.sa_handler == SIG_IGN) return 0;
  if (action.sa_handler == SIG_DFL) {
    if (signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT) return 0;
    host::kill_if_child(signal);
    const char* name = sigabbrev_np(signal);
    checks::report_crash(Cause::kFatalSignal,
                         fmt::format("The program was stopped by SIG{}.",
                                     name != nullptr ? name : std::to_string(signal)),
                         "raises it");
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) action_for(signal) = {};
  siginfo_t info = {.si_signo = signal};
  const ProgramScope program;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, &info, nullptr);
  } else {
    action.sa_handler(signal);
  }
  return 0;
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
  const struct sigaction previous = action_for(signal);
  if (action != nullptr) action_for(signal) = *action;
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
  return 0;
}

HEDDLE_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return pthread_sigmask(how, set, old);
}

HEDDLE_EXPORT int raise(int signal) noexcept {
  SIMULATE(raise, signal);
  return deliver(signal);
}

HEDDLE_EXPORT int kill(pid_t process, int signal) noexcept {
  SIMULATE(kill, process, signal);
  if (process != host::process_id()) refuse("kill, to signal another process");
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
