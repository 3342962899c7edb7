// The sizes of the stacks for which the program names none. They follow from `ulimit -s`, as with
// glibc, but none is above stacks::kMaxBytes.
#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace heddle::sim::host::stack_size {

// Gives the process the limit that `heddle` was started with, and glibc the default for new threads
// that goes with it. A worker calls this once, before there is a world.
void settle();

uint64_t of_main_thread();
// The program can change this, with pthread_setattr_default_np.
uint64_t of_new_threads();
// OMP_STACKSIZE comes first.
uint64_t of_openmp_threads();

// RLIMIT_STACK as the program sees it. The real limit stays, since no roll-back would restore it.
rlimit limit();
// Returns 0 or an error number. A higher limit lets the main thread's stack grow.
int set_limit(const rlimit& wanted);

}  // namespace heddle::sim::host::stack_size
