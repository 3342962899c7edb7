// Judges the executions of one test by the results that its framework left in each.
#pragma once

#include <optional>
#include <string>

#include "sim/cli/options.hpp"
#include "sim/cli/test/test_framework.hpp"

namespace heddle::sim {

// The test that these options run, or "" if they run no single one.
std::string test_named_by(const Options& options);

// Whether the finding is a test's verdict on itself.
bool is_test_failure(const Finding& finding);

class TestJudge {
 public:
  TestJudge(const TestFramework& framework, std::string test)
      : framework_(framework), test_(std::move(test)) {}

  Query query() const { return framework_.ask_for_outcome(); }

  // What is wrong with an execution that ended so, apart from its exit status.
  std::optional<RecordedFinding> judge(const Results& results);

  // Why the test skipped itself, if it did so in every execution.
  std::optional<std::string> reason_to_skip() const {
    return has_run_ ? std::nullopt : reason_to_skip_;
  }

 private:
  const TestFramework& framework_;
  std::string test_;
  bool has_run_ = false;  // It has passed or failed in some execution.
  std::optional<std::string> reason_to_skip_;
};

}  // namespace heddle::sim
