// The signals that a program raises in itself. None ever arrives from outside.
//
// The process's real handlers are the simulator's. The program's are kept here, and are called on
// the thread that raised the signal.
#pragma once

#include <csignal>

namespace heddle::sim::host {

struct sigaction& signal_action(int signal);

// Runs the program's handler or the default action, or leaves the signal pending if the running
// thread blocks it. `what` is that thread's part in a crash, as in "raises it".
void raise_signal(int signal, const char* what);

// These three are about the running thread.
sigset_t pending_signals();
// Takes the lowest pending signal that is in the set. 0 if there is none.
int take_pending_signal(const sigset_t& set);
// After its mask has changed.
void deliver_unblocked_signals();

}  // namespace heddle::sim::host
