// Crashes: fatal signals, aborts and failed assertions. Each ends the execution, not the process.
#pragma once

#include <string>

#include "sim/protocol/causes.hpp"

namespace heddle::sim::checks {

// Installs the process's real signal handlers, which also serve stack growth and the checkpoint.
void catch_fatal_signals();

// `what` is the running agent's part in it, as in "fails the assertion".
[[noreturn]] void report_crash(Cause cause, std::string message, std::string what);
// Names the exception, if one that nobody caught is the cause.
[[noreturn]] void report_abort();

}  // namespace heddle::sim::checks
