// A fixture for a file of kernels/ whose kernels take (zeros, undefined, bool bug). Its parameter
// says which build of the file to run.
#pragma once

#include <gtest/gtest.h>

#include "tests/sim/ptx/bench.hpp"

namespace heddle::sim::ptx {

class BuggyKernels : public testing::TestWithParam<const char*> {
 protected:
  static constexpr uint32_t kOrdersTried = 5;

  explicit BuggyKernels(const std::string& source)
      : bench_(read_device_code(source + "." + GetParam() + ".ptx")) {}

  // The cause of the first finding, or "" if there is none.
  std::string finding_of(const char* kernel, bool bug, uint32_t order) {
    constexpr size_t kWords = 4096;
    bench_.faults.clear();
    bench_.config.order = order;
    const Slice end =
        bench_.run(kernel, 4, threads_, bench_.zeros(kWords), bench_.undefined<int>(kWords), bug);
    if (!bench_.faults.empty()) return std::string(name_of(bench_.faults[0].cause));
    return end.end == SliceEnd::kFinished ? "" : "no end";
  }

  void expect_clean(const char* kernel) {
    for (uint32_t order = 0; order < kOrdersTried; ++order) {
      EXPECT_EQ(finding_of(kernel, false, order), "") << kernel << "\n" << bench_.findings();
    }
  }

  void expect_found(const char* kernel, Cause cause) {
    expect_clean(kernel);
    for (uint32_t order = 0; order < kOrdersTried; ++order) {
      EXPECT_EQ(finding_of(kernel, true, order), name_of(cause)) << kernel << " in order " << order;
    }
  }

  Bench bench_;
  uint32_t threads_ = 128;
};

}  // namespace heddle::sim::ptx
