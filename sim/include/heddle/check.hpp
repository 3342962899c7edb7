// heddle::check: explore one piece of a GoogleTest or RapidCheck test.
//
//   const heddle::Report report = heddle::check({.runs = 200}, [&] { ... });
//   ASSERT_TRUE(report.passed()) << report;
//
// Under `heddle test` the body runs once for each schedule, every time from the state at the call,
// and nothing that it changes survives: captures are inputs, and results come back in the report.
// Started directly, the body runs once on the real GPU; with no GPU the test is skipped.
#pragma once

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "heddle/report.hpp"

namespace heddle {

// What is left unset comes from the command line of `heddle test`.
struct Options {
  std::optional<uint64_t> runs;
  std::optional<double> seconds;
  std::optional<uint64_t> seed;
  std::optional<std::string> strategy;
  std::optional<uint64_t> device_memory;  // Bytes. Only before the process's first CUDA call.
  std::optional<int> devices;             // Likewise.
  std::optional<bool> fail_allocations;
  std::optional<bool> keep_going;
  std::optional<bool> shrink;
  std::vector<std::string> ignore;
  bool needs_gpu = true;  // If false, a body started directly runs even where there is no GPU.
};

// Inside a body: fails this execution with a `crash` finding. Simulated, it does not return.
void fail(const std::string& message, const char* file = __builtin_FILE(),
          int line = __builtin_LINE());

namespace detail {

Report explore(const Options& options, const std::function<void()>& body);
// Like `fail`, for a failed assertion or a GTEST_SKIP in the body.
void end_body(const testing::TestPartResult& result);
bool has_failed_assertion(const Report& report);

class AssertionCatcher : public testing::ScopedFakeTestPartResultReporter {
 public:
  AssertionCatcher() : ScopedFakeTestPartResultReporter(INTERCEPT_ALL_THREADS, nullptr) {}

  void ReportTestPartResult(const testing::TestPartResult& result) override {
    if (!result.passed()) end_body(result);
  }
};

inline void skip_test(const std::string& reason) {
  GTEST_SKIP() << reason;
}

}  // namespace detail

// A failed GoogleTest assertion in the body is a `crash` finding and also fails the calling test.
// Other findings are the caller's to judge, so that a test can expect one. GTEST_SKIP in the body
// skips the calling test.
[[nodiscard]] inline Report check(const Options& options, const std::function<void()>& body) {
  Report report = detail::explore(options, [&] {
    const detail::AssertionCatcher catcher;
    body();
  });
  if (testing::UnitTest::GetInstance()->current_test_info() == nullptr) return report;
  if (report.skipped()) detail::skip_test(report.notes.front());
  if (detail::has_failed_assertion(report)) ADD_FAILURE() << report;
  return report;
}

}  // namespace heddle
