// Tests that pass, though a call fails in each.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include "heddle/check.hpp"

TEST(Overlooked, InTheTest) {
  cudaSetDevice(5);
}

TEST(Overlooked, InTheBodyOfACheck) {
  cudaSetDevice(5);
  const heddle::Report report = heddle::check({.runs = 2}, [] { cudaMalloc(nullptr, 4); });
  ASSERT_EQ(report.unseen.failed_calls.size(), 1);
  EXPECT_EQ(report.unseen.failed_calls[0].call, "cudaMalloc");
}

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  return RUN_ALL_TESTS();
}
