// Ctrl-C, SIGTERM and SIGHUP end a search early in place of the process, so that it can report.
#pragma once

namespace heddle::sim {

void catch_interrupts();
bool was_interrupted();

}  // namespace heddle::sim
