// What nvcc generates around launches and managed variables, as a build without -O has it.
#include <thread>

#include "tests/cases/scenarios/cuda_helpers.hpp"

// A flag would not do: nvcc puts the build's own -O last. Its front end does not know the pragma.
#pragma nv_diag_suppress 1675
#pragma GCC optimize("O0")

__global__ void do_nothing() {}

__managed__ int managed_limit = 3;
static int launches = 0;

static void launch_and_count(bool counts) {
  do_nothing<<<1, 1>>>();
  if (counts) ++launches;
}

BUGGY(threads_launch_the_same_kernel, "race", "the global variable") {
  std::thread other(launch_and_count, bug);
  launch_and_count(true);
  other.join();
}

static void read_limit() {
  REQUIRE(managed_limit >= 3);
}

BUGGY(threads_use_the_same_managed_variable, "race", "managed allocation") {
  std::thread other(read_limit);
  if (bug) managed_limit = 4;
  read_limit();
  other.join();
}
