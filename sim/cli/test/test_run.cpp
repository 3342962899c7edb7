#include "sim/cli/test/test_run.hpp"

#include <algorithm>

#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/run/session.hpp"
#include "sim/protocol/verdict.hpp"

namespace heddle::sim {
namespace {

bool is_crash(const Finding& finding) {
  return kind_of(finding) == Kind::kCrash;
}

bool is_crash_before_exit(const Finding& finding) {
  return is_crash(finding) && !has_cause(finding, Cause::kExitStatus);
}

class TestRun {
 public:
  TestRun(Options options, std::string name, const Program& program, Symbolizer& symbolizer,
          uint64_t seed)
      : options_(std::move(options)),
        name_(std::move(name)),
        program_(program),
        framework_(framework_of(program)),
        symbolizer_(symbolizer),
        seed_(seed) {
    options_.program = framework_.select(options_.program, name_);
  }

  Report run() {
    const Stopwatch stopwatch;
    Report report;
    try {
      report = search();
    } catch (const BadCheckOption& error) {
      report = {.findings = {make_finding(Cause::kBadCheckOption, error.what())}};
    }
    const std::string reason_to_skip = judge(report);
    for (Finding& finding : report.findings) finding.test = name_;
    for (Finding& obstacle : report.obstacles) obstacle.test = name_;
    report.verdict = verdict_of(report);
    report.seconds = stopwatch.seconds();
    report.tests = {{.name = name_,
                     .verdict = reason_to_skip.empty() ? report.verdict : Verdict::kSkipped,
                     .reason = reason_to_skip,
                     .executions = report.executions,
                     .seconds = report.seconds}};
    return report;
  }

 private:
  using State = TestOutcome::State;

  Report search() {
    const TemporaryFolder folder;
    Session trial(options_, program_, symbolizer_, framework_.ask_for_outcome(folder.path()));
    Report first = trial.try_first_execution(seed_);
    outcome_ = framework_.read_outcome(folder.path(), name_, trial.output());
    trial_output_ = trial.output();
    if (!first.findings.empty()) failing_trial_hash_ = first.findings[0].trace_hash;
    if (!leaves_nothing_to_search(trial, first)) {
      Session session(options_, program_, symbolizer_);
      Report report = session.explore(seed_);
      // A framework aborts if it cannot write its results, as after a test has dropped privileges.
      if (report.passed() && outcome_.state == State::kUnfinished && !first.findings.empty() &&
          has_cause(first.findings[0], Cause::kAbort)) {
        outcome_.state = State::kUnknown;
        return report;
      }
      // The trial was a true execution, so what it met stands even if the search misses it.
      if (!report.passed() || first.passed()) {
        explain_exits(report, session);
        return report;
      }
      if (!first.findings.empty()) first.notes.emplace_back(kUnconfirmedNote);
    }
    trial.save_replays(first);
    if (outcome_.state != State::kSkipped) trial.require_expected(first);
    explain_exits(first, trial);
    return first;
  }

  // A finding is searched for again without the query, so that its seed replays.
  bool leaves_nothing_to_search(const Session& trial, const Report& first) const {
    if (was_interrupted()) return true;
    if (!first.findings.empty()) return false;
    const auto ends_search = [](const Finding& obstacle) { return !obstacle.trace_hash.empty(); };
    return outcome_.state == State::kSkipped || trial.served_checks() ||
           job_for(options_, seed_).runs == 1 || std::ranges::any_of(first.obstacles, ends_search);
  }

  // A failed assertion says more than the exit status that it led to.
  void explain_exits(Report& report, const Session& session) const {
    for (Finding& finding : report.findings) {
      if (!has_cause(finding, Cause::kExitStatus)) continue;
      const std::optional<Script> script = session.script_of(finding);
      if (!script) continue;
      const bool is_trial = session.served_checks() || finding.trace_hash == failing_trial_hash_;
      std::optional<Finding> failure = is_trial ? first_failure() : failure_in(*script);
      if (!failure) continue;
      finding.cause = std::move(failure->cause);
      finding.message = std::move(failure->message);
      finding.sites = std::move(failure->sites);
      finding.output = std::move(failure->output);
    }
  }

  std::optional<Finding> first_failure() const {
    return outcome_.failure ? outcome_.failure : trapped_failure(std::nullopt);
  }

  std::optional<Finding> failure_in(const Script& script) const {
    if (was_interrupted()) return std::nullopt;
    const TemporaryFolder folder;
    Session session(options_, program_, symbolizer_, framework_.ask_for_outcome(folder.path()));
    session.run_once({.script = script}, {});
    TestOutcome outcome = framework_.read_outcome(folder.path(), name_, session.output());
    return outcome.failure ? std::move(outcome.failure) : trapped_failure(script);
  }

  // Of the script's execution, or else of the first. That execution is known not to crash.
  std::optional<Finding> trapped_failure(const std::optional<Script>& script) const {
    if (was_interrupted()) return std::nullopt;
    Options options = options_;
    options.settings.ignored_kinds &= ~bit_of(Kind::kCrash);
    Session session(options, program_, symbolizer_, framework_.ask_for_trap());
    const Report report =
        script ? session.run_once({.script = script}, {}) : session.try_first_execution(seed_);
    const bool trapped = std::ranges::any_of(report.findings, is_crash_before_exit) ||
                         std::ranges::any_of(report.suppressed, is_crash_before_exit);
    if (!trapped) return std::nullopt;
    std::optional<Finding> failure = framework_.read_trap(session.output());
    // A failure that the test expects springs the trap too, and hides any real one that follows.
    if (failure || script) return failure;
    return framework_.read_trap(trial_output_);
  }

  // Adds a failure that no exit status showed. Returns why the test counts as skipped, or "".
  std::string judge(Report& report) const {
    const auto is_death_test = [&](const Finding& obstacle) {
      return framework_.is_death_test(obstacle);
    };
    const bool met_death_test = std::erase_if(report.obstacles, is_death_test) > 0;
    if (verdict_of(report) != Verdict::kPass) return "";
    // A suppression has hidden the failure or the exit status that it led to.
    const bool hid_crash = std::ranges::any_of(report.suppressed, is_crash);
    if (!hid_crash && (outcome_.failure || outcome_.may_hide_failure)) {
      if (std::optional<Finding> failure = first_failure()) {
        SuppressionTally tally(options_.suppressions, name_);
        if (tally.hides(*failure)) {
          report.suppressed.push_back(tally.hidden()[0]);
        } else {
          report.findings.push_back(std::move(*failure));
        }
        return "";
      }
    }
    if (met_death_test) return "it is a death test, which needs another process";
    // What looks like a skip may be the failure that was suppressed.
    if (hid_crash && outcome_.may_hide_failure) return "";
    if (outcome_.state == State::kSkipped) return outcome_.reason;
    if (!report.suppressed.empty()) return "";  // A hidden finding may have ended the program.
    if (outcome_.state == State::kUnfinished) return "the program ended before the test did";
    if (outcome_.state == State::kUnknown) {
      report.notes.push_back(framework_.name() +
                             " left no results that can be read, so later executions are judged by "
                             "the exit status alone.");
    }
    return outcome_.reason;
  }

  Options options_;
  const std::string name_;
  const Program& program_;
  const TestFramework& framework_;
  Symbolizer& symbolizer_;
  const uint64_t seed_;
  TestOutcome outcome_;  // Of the trial.
  std::string trial_output_;
  std::string failing_trial_hash_;  // The trial's trace hash, if it had a finding.
};

}  // namespace

Report explore_test(Options options, const std::string& name, const Program& program,
                    Symbolizer& symbolizer, uint64_t seed) {
  return TestRun(std::move(options), name, program, symbolizer, seed).run();
}

}  // namespace heddle::sim
