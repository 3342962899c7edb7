// nvcc's host code races on variables of its own. Those are excused, and a program's never are,
// whatever they hold and wherever they are stored. Built stripped, with and without optimisation.
#include <thread>

#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

#ifdef UNOPTIMIZED
// A flag would not do: nvcc puts the build's own -O last. Its front end does not know the pragma.
#pragma nv_diag_suppress 1675
#pragma GCC optimize("O0")
#endif

int read_managed_variable_without_probes();

__managed__ int limit = 3;

__global__ void plain_kernel(const void* /*unused*/) {}

template <typename T>
__global__ void template_kernel(T /*unused*/) {}

// These are not static, so that the optimiser keeps every store.
const void* last_kernel = nullptr;
unsigned char flag = 0;

static void in_two_threads(void (*body)()) {
  std::thread other(body);
  body();
  other.join();
}

static void launch_both() {
  for (int round = 0; round < 2; ++round) {
    plain_kernel<<<1, 1>>>(nullptr);
    template_kernel<<<1, 1>>>(dim3());
  }
}

SCENARIO(threads_launch_the_same_kernels, "pass") {
  in_two_threads(launch_both);
}

static void read_limit() {
  REQUIRE(limit == 3);
}

SCENARIO(threads_make_the_first_use_of_a_managed_variable, "pass") {
  in_two_threads(read_limit);
}

// The store is made between <<<>>> and the kernel's host function.
static void remember_kernel_during_launch() {
  plain_kernel<<<1, 1>>>(last_kernel = reinterpret_cast<const void*>(plain_kernel));
}

SCENARIO(a_global_gets_a_kernels_address_during_a_launch, "race") {
  in_two_threads(remember_kernel_during_launch);
}

template <unsigned char kValue>
static void set_flag() {
  flag = kValue;
}

SCENARIO(a_flag_is_set_right_after_the_first_use_of_a_managed_variable, "race") {
  std::thread other(set_flag<1>);
  flag = limit == 3 ? 1 : 0;
  other.join();
}

SCENARIO(a_flag_holds_any_value_beside_a_managed_variable, "race") {
  read_limit();
  flag = 0xa7;
  in_two_threads(set_flag<0xa7>);
}

SCENARIO(a_flag_is_set_right_after_a_first_use_that_has_no_probes, "race") {
  flag = read_managed_variable_without_probes();
  in_two_threads(set_flag<1>);
}
