// GoogleTest tests that ask heddle::check for a machine, in time and too late.
#include <cuda_runtime_api.h>

#include "heddle/check.hpp"

namespace {

heddle::Report check_machine(int devices, size_t bytes) {
  return heddle::check({.runs = 1, .device_memory = bytes, .devices = devices}, [=] {
    int count = 0;
    size_t total = 0;
    cudaGetDeviceCount(&count);
    cudaMemGetInfo(nullptr, &total);
    EXPECT_EQ(count, devices);
    EXPECT_EQ(total, bytes);
  });
}

TEST(Machine, DiffersInEachCheck) {
  EXPECT_TRUE(check_machine(2, 4096).passed());
  EXPECT_TRUE(check_machine(3, 8192).passed());
}

TEST(Machine, ChangesAfterACall) {
  cudaFree(nullptr);
  EXPECT_FALSE(check_machine(1, 4096).passed());
}

}  // namespace
