// Programs that use Boost's shared libraries.
#define SCENARIO_MAIN
#include <boost/fiber/fiber.hpp>
#include <boost/thread/once.hpp>
#include <thread>

#include "tests/support/scenario.hpp"

CORRECT(call_once_orders_its_callers, "") {
  static boost::once_flag flag;
  static int value = 0;
  const auto use = [] {
    boost::call_once(flag, [] { ++value; });
    REQUIRE(value == 1);
  };
  const std::jthread other(use);
  use();
}

SCENARIO(a_fiber_is_refused, "not-modelled", "Boost.Fiber") {
  boost::fibers::fiber([] {}).join();
}
