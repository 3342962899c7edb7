// Crashes: fatal signals, aborts and failed assertions. Each ends the execution, not the process.
#pragma once

#include <string>

namespace heddle::sim::checks {

void catch_fatal_signals();

[[noreturn]] void report_crash(std::string message, std::string deed);
// Names the exception, if one that nobody caught is the cause.
[[noreturn]] void report_abort();

}  // namespace heddle::sim::checks
