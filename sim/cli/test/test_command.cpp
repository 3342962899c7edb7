#include "sim/cli/test/test_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.hpp"
#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/run/session.hpp"
#include "sim/cli/test/googletest.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/fold.hpp"

namespace heddle::sim {
namespace {

// For a run that only asks the program a question.
Options plain(Options options) {
  options.suppressions = {};
  options.outputs = {};
  options.settings = {.device_memory = options.settings.device_memory,
                      .devices = options.settings.devices};
  return options;
}

// Tells a `main` that silences GoogleTest from one that leaves early.
bool reaches_the_tests(const Options& options, const Program& program, Symbolizer& symbolizer) {
  Session session(plain(options), program, symbolizer);
  googletest::spoil_variables();
  session.run_once({}, {});
  googletest::unset_variables();
  return googletest::complains_of_variables(session.output());
}

std::vector<std::string> list_tests(Options options, const Program& program, Symbolizer& symbolizer,
                                    Report& total) {
  options.program.emplace_back("--gtest_list_tests");
  Session session(plain(options), program, symbolizer);
  const Report listing = session.run_once({}, {});
  std::vector<std::string> names = googletest::parse_listing(session.output());
  if (names.empty() && !listing.obstacles.empty()) {
    total.obstacles = listing.obstacles;
  } else if (names.empty()) {
    const auto filter = std::ranges::find_if(options.program, [](const std::string& word) {
      return word.starts_with("--gtest_filter");
    });
    throw InputError(
        filter != options.program.end()
            ? fmt::format("{} matches no test", *filter)
            : fmt::format(
                  "{} lists no GoogleTest tests. Check its arguments, or for an ordinary program "
                  "use `heddle check`",
                  options.program[0]));
  }
  return names;
}

// A failed assertion says more than the exit status that it led to.
void explain_exit(Finding& finding) {
  if (!has_cause(finding, Cause::kExitStatus)) return;
  std::optional<Finding> failure = googletest::Output(finding.output, finding.test).failure();
  if (!failure) return;
  finding.message = std::move(failure->message);
  finding.sites = std::move(failure->sites);
  finding.output = std::move(failure->output);
}

bool is_refused_fork(const Finding& obstacle) {
  return std::ranges::any_of(obstacle.sites, [](const Site& site) {
    return std::ranges::any_of(site.stack, [](const Frame& frame) {
      return frame.function.find("DeathTest") != std::string::npos;
    });
  });
}

// Status 0 does not show that a test ran and held: GoogleTest's own words must.
void judge_by_output(const googletest::Output& output, Report& report,
                     const Suppressions& suppressions, const std::function<bool()>& reaches_tests) {
  TestResult& result = report.tests[0];
  const bool forks = std::erase_if(report.obstacles, is_refused_fork) > 0;
  if (!forks && (!report.passed() || output.says_passed())) return;
  const auto skip = [&](const std::string& reason) {
    result.verdict = Verdict::kSkipped;
    result.reason = reason;
  };
  if (std::optional<Finding> failure = output.failure()) {
    // One that a suppression hid has been judged already.
    if (std::ranges::count(report.suppressed, name_of(Kind::kCrash), &Finding::kind) > 0) return;
    if (SuppressionTally tally(suppressions, result.name); tally.hides(*failure)) {
      report.suppressed.push_back(tally.hidden()[0]);
      return;
    }
    report.findings.push_back(std::move(*failure));
    result.verdict = Verdict::kFail;
  } else if (forks) {
    skip(googletest::kDeathTestExcuse);
  } else if (!report.suppressed.empty() && !output.says_skipped()) {
    return;  // A hidden finding ended it.
  } else if (const std::optional<std::string> reason = output.reason_for_no_verdict()) {
    skip(*reason);
  } else if (!reaches_tests()) {
    skip("the program ended before it called RUN_ALL_TESTS");
  } else {
    report.notes.emplace_back(
        "GoogleTest's usual output is missing, so tests are judged by the exit status alone.");
  }
}

Report explore_test(Options options, const std::string& name, const Program& program,
                    Symbolizer& symbolizer, uint64_t seed) {
  std::string excuse = was_interrupted() ? "the search was interrupted"
                                         : googletest::excuse_for(name, options.program);
  if (!excuse.empty()) {
    return {.tests = {{.name = name, .verdict = Verdict::kSkipped, .reason = std::move(excuse)}}};
  }
  options.program = googletest::command_for(options.program, name);
  Session session(options, program, symbolizer);
  Report report;
  try {
    report = session.explore(seed, googletest::Output::words_of_skipping(name));
  } catch (const BadCheckOption& error) {
    report = {
        .verdict = Verdict::kFail,
        .findings = {{.kind = std::string(name_of(Kind::kApiMisuse)), .message = error.what()}}};
  }
  report.tests = {{.name = name,
                   .verdict = report.verdict,
                   .executions = report.executions,
                   .seconds = report.seconds}};
  judge_by_output({session.output(), name}, report, options.suppressions,
                  [&] { return reaches_the_tests(options, program, symbolizer); });
  for (Finding& finding : report.findings) {
    finding.test = name;
    explain_exit(finding);
  }
  for (Finding& obstacle : report.obstacles) obstacle.test = name;
  return report;
}

void print_result(const TestResult& result) {
  const std::string detail =
      result.verdict == Verdict::kSkipped
          ? printable_line(result.reason)
          : fmt::format("{}, {:.2f} s", format_count(result.executions, "execution"),
                        result.seconds);
  fmt::print("{:<12} {} ({})\n", name_of(result.verdict), printable_line(result.name), detail);
  std::fflush(stdout);
}

}  // namespace

Report explore_tests(Options options, const Program& program, uint64_t seed) {
  Symbolizer symbolizer(program.path());
  Report total = {.seed = std::to_string(seed)};
  googletest::unset_variables();
  const std::vector<std::string> names = list_tests(options, program, symbolizer, total);
  for (const Suppression& rule : options.suppressions.rules) {
    const auto is_covered = [&](const std::string& name) { return rule.covers_test(name); };
    if (rule.expected && std::ranges::none_of(names, is_covered)) {
      total.notes.push_back("No test that was run is named by the line: " + rule.text);
    }
  }
  for (const std::string& name : names) {
    Report report = explore_test(options, name, program, symbolizer, seed);
    print_result(report.tests[0]);
    const auto is_saved = [](const Finding& finding) { return !finding.replay_file.empty(); };
    if (std::ranges::any_of(report.findings, is_saved)) options.outputs.replay.clear();
    fold_into(total, std::move(report));
  }
  if (was_interrupted() && total.obstacles.empty()) total.obstacles = {interruption()};
  if (total.obstacles.empty() && std::ranges::all_of(total.tests, [](const TestResult& test) {
        return test.verdict == Verdict::kSkipped;
      })) {
    total.obstacles.push_back({.kind = std::string(name_of(Kind::kNotModelled)),
                               .message = "Every test was skipped, so nothing was checked."});
  }
  total.verdict = verdict_of(total);
  fmt::print("\n");
  return total;
}

}  // namespace heddle::sim
