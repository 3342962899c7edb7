// The parts of Boost's shared libraries that cannot simply run as they are.
#include "sim/abi/libc/forward.hpp"
#include "sim/core/world.hpp"
#include "sim/host/once.hpp"

using namespace heddle::sim;

namespace {

// The program would share the library's scheduler with the simulator, whose threads are its fibers.
[[noreturn]] void refuse_fiber() {
  const SimulatorScope simulator;
  refuse("Boost.Fiber as a shared library", "Link the program with libboost_fiber.a.");
}

// boost::call_once orders its callers by atomics in libboost_thread, which has no probes.
constexpr unsigned kOnceIsDone = 2;

bool enter_boost_once(const unsigned* flag) {
  const SimulatorScope simulator;
  host::begin_once(reinterpret_cast<Address>(flag));
  if (*flag != kOnceIsDone) return true;
  host::end_once(reinterpret_cast<Address>(flag));
  return false;
}

void leave_boost_once(unsigned* flag, unsigned value) {
  const SimulatorScope simulator;
  *flag = value;
  host::end_once(reinterpret_cast<Address>(flag));
}

}  // namespace

FORWARD(_ZN5boost6fibers5fiber6start_Ev, refuse_fiber())

namespace boost {
struct once_flag;

namespace thread_detail {

[[gnu::visibility("default")]] bool enter_once_region(once_flag& flag) noexcept {
  return enter_boost_once(reinterpret_cast<unsigned*>(&flag));
}

[[gnu::visibility("default")]] void commit_once_region(once_flag& flag) noexcept {
  leave_boost_once(reinterpret_cast<unsigned*>(&flag), kOnceIsDone);
}

[[gnu::visibility("default")]] void rollback_once_region(once_flag& flag) noexcept {
  leave_boost_once(reinterpret_cast<unsigned*>(&flag), 0);
}

}  // namespace thread_detail
}  // namespace boost
