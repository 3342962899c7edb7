// The end of the process. Exit handlers run on the exiting thread while all others go on.
#pragma once

#include "sim/base/access.hpp"
#include "sim/base/ids.hpp"

namespace heddle::sim::host {

// `function` is called with the argument and the exit status. `module` is for finalize_module.
void add_exit_handler(void (*function)(void*, int), void* argument, void* module);
// Runs the handlers of a library that is being shut down; null means all.
void finalize_module(void* module);

// For quick_exit, which runs these handlers alone. Taking gives the latest, or null at the end.
using QuickExitHandler = void (*)();
void add_quick_exit_handler(QuickExitHandler handler);
QuickExitHandler take_quick_exit_handler();

// `judge` sees each exit of the first process before its status counts, and may report a finding.
void set_exit_judge(void (*judge)(int status, SiteId site));

// Runs the exit handlers and the checks at the end, and ends the execution.
// The running thread's frames at and above `live_frames` still count as roots in the leak check.
[[noreturn]] void exit_process(int status, Address live_frames);
// As _exit does: no handler runs, so what they would have freed is no leak.
[[noreturn]] void exit_at_once(int status);
// Ends the execution when the body of a heddle::check has returned. No exit handler runs.
[[noreturn]] void finish_body(Address live_frames);

}  // namespace heddle::sim::host
