// All that the program's code on the running fiber remembers in registers and on its stack.
#pragma once

#include <cstdint>
#include <optional>

namespace heddle::sim {

// A hash of the registers and frames that the program will go on with when the simulator returns to
// it. If two calls give the same, the thread is in the same state. The converse does not hold,
// since dead values count too. Nothing if the stack has no frame of the program's. It unwinds the
// whole stack, which takes microseconds.
std::optional<uint64_t> hash_program_state();

}  // namespace heddle::sim
