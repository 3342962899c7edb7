// A worker is the checked program with the simulator beneath it. This is where it takes its job
// from the `heddle` command and starts the executions; see protocol/messages.hpp.
#pragma once

namespace heddle::sim::worker {

// Ends the process, with a message, if the address map cannot be had.
void require_address_space();

// Reads the job and applies its settings. Comes before any of the program's code.
void connect();

// On the main thread, before the executable's constructors. Returns once in every execution.
void begin();

// For heddle::check. Returns null once in each execution of the body, and at last the JSON report.
const char* explore_from_here(const char* options);

}  // namespace heddle::sim::worker
