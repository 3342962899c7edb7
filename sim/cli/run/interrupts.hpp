// Ctrl-C, SIGTERM and SIGHUP end a search early in place of the process, so that it can report.
#pragma once

#include "heddle/report.hpp"

namespace heddle::sim {

void catch_interrupts();
bool was_interrupted();
// The obstacle that keeps such a search from passing.
Finding interruption();

}  // namespace heddle::sim
