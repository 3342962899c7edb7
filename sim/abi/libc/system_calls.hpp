// System calls that the program makes itself, through syscall() or with the instruction.
#pragma once

#include <array>

namespace heddle::sim::libc {

// A system_call_trap::Handler.
long serve_system_call(long number, const std::array<long, 6>& words, bool is_of_system);

}  // namespace heddle::sim::libc
