// The sizes of stacks that follow from `ulimit -s`. None is above stacks::kMaxBytes.
#pragma once

#include <cstdint>

namespace heddle::sim::stack_limit {

// Gives the process the limit that `heddle` was started with, and glibc the default for new threads
// that goes with it. A worker calls this once, before the program runs.
void settle();

uint64_t of_main_thread();
// The program can change this, with pthread_setattr_default_np.
uint64_t of_new_threads();

}  // namespace heddle::sim::stack_limit
