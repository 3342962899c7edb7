// getrlimit and setrlimit, for the limit of the stack. The other limits are the real process's.
#include "sim/abi/libc/accesses.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/stack_size.hpp"

using namespace heddle::sim;

namespace {

bool names_stack(const libc::Words& words) {
  return static_cast<int>(words[0]) == RLIMIT_STACK;
}

// The answer is copied, since the kernel may find the program's memory write-protected.
long get_limit(const libc::Words& words) {
  const SimulatorScope simulator;
  rlimit limit = {};
  if (names_stack(words)) {
    limit = host::stack_size::limit();
  } else if (const long error = system_call(SYS_getrlimit, words[0], &limit)) {
    return with_errno(error);
  }
  *libc::pointer<rlimit>(words[1]) = limit;
  return 0;
}

long set_stack_limit(const libc::Words& words) {
  const SimulatorScope simulator;
  return with_errno(-host::stack_size::set_limit(*libc::pointer<rlimit>(words[1])));
}

}  // namespace

// clang-format off
FORWARD(getrlimit, return get_limit(words))
FORWARD(getrlimit64, return get_limit(words))
FORWARD(setrlimit, return names_stack(words) ? set_stack_limit(words) : real())
FORWARD(setrlimit64, return names_stack(words) ? set_stack_limit(words) : real())
// clang-format on
