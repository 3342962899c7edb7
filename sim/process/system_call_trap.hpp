// Catches the system calls that the program makes with an instruction of its own, and so with no
// function that the simulator could replace.
//
// This is Linux's syscall user dispatch, from version 5.11. The kernel reads the flag of side.hpp
// at each system call, so the simulator's own calls go straight through, and so do the C library's.
// Where the kernel refuses, nothing is caught.
#pragma once

#include <array>

#include "sim/base/access.hpp"

namespace heddle::sim::system_call_trap {

// Runs on the calling thread's stack and on the program's side, so it may block. `is_of_system`
// says that the C library, the loader or the simulator made the call. Returns what the kernel
// would.
using Handler = long (*)(long number, const std::array<long, 6>& words, bool is_of_system);

void install(Handler handler);
// A forked child must call this, since it does not inherit the trap.
void arm();
// Says whether the C library's own system calls are caught too. False if the kernel refuses.
bool catch_library_calls(bool catches);

}  // namespace heddle::sim::system_call_trap
