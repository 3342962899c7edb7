#include "sim/cli/test/test_judge.hpp"

#include "sim/cli/test/googletest.hpp"

namespace heddle::sim {
namespace {

using State = TestOutcome::State;

RecordedFinding finding_of(const TestOutcome& failure) {
  RecordedFinding finding = {
      failure.state == State::kFailed
          ? RawFinding{Cause::kTestAssertion, "a test assertion failed: " + failure.text}
          : RawFinding{Cause::kTestException, "the test failed: " + failure.text}};
  if (failure.line > 0) {
    finding.parties = {{.who = "the test",
                        .what = "fails",
                        .place = {.stack = {{.file = failure.file, .line = failure.line}}}}};
  }
  return finding;
}

}  // namespace

std::string test_named_by(const Options& options) {
  return !options.test.empty() ? options.test : googletest_named_by(options.program);
}

bool is_test_failure(const Finding& finding) {
  return has_cause(finding, Cause::kTestAssertion) || has_cause(finding, Cause::kTestException);
}

std::optional<RecordedFinding> TestJudge::judge(const Results& results) {
  const TestOutcome outcome = framework_.read_outcome(test_, results.texts);
  switch (outcome.state) {
    case State::kPassed:
      has_run_ = true;
      return std::nullopt;
    case State::kFailed:
    case State::kThrew:
      has_run_ = true;
      return finding_of(outcome);
    case State::kSkipped:
      if (!reason_to_skip_) {
        reason_to_skip_ = outcome.text.empty() ? "it skipped itself"
                                               : outcome.text.substr(0, outcome.text.find('\n'));
      }
      return std::nullopt;
    case State::kUnknown:
      break;
  }
  if (results.exit_status != 0) return std::nullopt;  // That is a finding by itself.
  return RecordedFinding{
      {Cause::kTestOutcomeUnknown, "The test's outcome is unknown: " + outcome.text + "."}};
}

}  // namespace heddle::sim
