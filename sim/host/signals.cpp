#include "sim/host/signals.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <set>

#include "sim/host/checks/crash.hpp"
#include "sim/host/processes.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

struct Signals {
  std::array<struct sigaction, NSIG> actions{};
  std::set<std::pair<AgentId, int>> pending;
};

}  // namespace

struct sigaction& signal_action(int signal) {
  return state<Signals>().actions[signal];
}

void raise_signal(int signal, const char* what) {
  if (sigismember(&self().signal_mask, signal) == 1) {
    state<Signals>().pending.emplace(self().id(), signal);
    return;
  }
  const struct sigaction action = signal_action(signal);
  if (action.sa_handler == SIG_IGN) return;
  if (action.sa_handler == SIG_DFL) {
    if (signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT) return;
    kill_if_child(signal);
    const char* name = sigabbrev_np(signal);
    checks::report_crash(Cause::kFatalSignal,
                         fmt::format("The program was stopped by SIG{}.",
                                     name != nullptr ? name : std::to_string(signal)),
                         what);
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) signal_action(signal) = {};
  siginfo_t info = {.si_signo = signal};
  const ProgramScope program;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, &info, nullptr);
  } else {
    action.sa_handler(signal);
  }
}

sigset_t pending_signals() {
  sigset_t set = {};
  for (const auto& [thread, signal] : state<Signals>().pending) {
    if (thread == self().id()) sigaddset(&set, signal);
  }
  return set;
}

int take_pending_signal(const sigset_t& set) {
  for (const auto& [thread, pending] : state<Signals>().pending) {
    const int signal = pending;
    if (thread != self().id() || sigismember(&set, signal) != 1) continue;
    state<Signals>().pending.erase({self().id(), signal});
    return signal;
  }
  return 0;
}

void deliver_unblocked_signals() {
  if (state<Signals>().pending.empty()) return;
  sigset_t unblocked = {};
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&self().signal_mask, signal) == 0) sigaddset(&unblocked, signal);
  }
  while (const int signal = take_pending_signal(unblocked)) raise_signal(signal, "unblocks it");
}

}  // namespace heddle::sim::host
