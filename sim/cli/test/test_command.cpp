#include "sim/cli/test/test_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.hpp"
#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/run/session.hpp"
#include "sim/cli/test/test_run.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/fold.hpp"

namespace heddle::sim {
namespace {

// If the listing meets obstacles and names no test, they are added to `total`.
std::vector<ListedTest> list_tests(Options options, const TestFramework& framework,
                                   const Program& program, Symbolizer& symbolizer, Report& total) {
  options.program = framework.clean_command(std::move(options.program));
  const TemporaryFolder folder;
  Session session(options_for_listing(options), program, symbolizer,
                  framework.ask_for_tests(folder.path()));
  const Report listing = session.run_once({}, {});
  std::vector<ListedTest> tests =
      framework.read_tests(options.program, folder.path(), session.output());
  if (!tests.empty()) return tests;
  if (!listing.obstacles.empty()) {
    total.obstacles = listing.obstacles;
    return {};
  }
  const std::string filter = framework.filter_in(options.program);
  if (!filter.empty()) throw InputError(fmt::format("{} matches no test", filter));
  throw InputError(fmt::format(
      "{} lists no {} tests. Check its arguments, or for an ordinary program use `heddle check`",
      options.program[0], framework.name()));
}

Options selecting(Options options, const ListedTest& test) {
  options.test = test.name;
  options.program = test.command;
  return options;
}

Report skipped_test(const std::string& name, const std::string& reason) {
  return {.tests = {{.name = name, .verdict = Verdict::kSkipped, .reason = reason}}};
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

Options options_for_listing(Options options) {
  options.outputs = {};
  // A finding in a global's constructor is for the tests to report, and must not end the listing.
  options.settings.keep_going = true;
  return options;
}

Options options_for_test(Options options, const Program& program, const std::string& name) {
  Symbolizer symbolizer(program.path());
  Report unused;
  const std::vector<ListedTest> tests =
      list_tests(options, framework_of(program), program, symbolizer, unused);
  const auto test = std::ranges::find(tests, name, &ListedTest::name);
  return test != tests.end() ? selecting(std::move(options), *test) : options;
}

Report explore_tests(Options options, const Program& program, uint64_t seed) {
  Symbolizer symbolizer(program.path());
  Report total = {.seed = std::to_string(seed)};
  const TestFramework& framework = framework_of(program);
  framework.clean_environment();
  const std::vector<ListedTest> tests = list_tests(options, framework, program, symbolizer, total);
  for (const Suppression& rule : options.suppressions.rules) {
    const auto is_covered = [&](const ListedTest& test) { return rule.covers_test(test.name); };
    if (rule.expected && std::ranges::none_of(tests, is_covered)) {
      total.notes.push_back("No test that was run is named by the line: " + rule.text);
    }
  }
  for (const ListedTest& test : tests) {
    Report report;
    if (was_interrupted()) {
      report = skipped_test(test.name, "the search was interrupted");
    } else if (test.is_disabled) {
      report = skipped_test(test.name, "it is disabled");
    } else {
      report = explore_test(selecting(options, test), framework, program, symbolizer, seed);
    }
    print_result(report.tests[0]);
    // --save-replay names the file of the first finding only.
    const auto is_saved = [](const Finding& finding) { return !finding.replay_file.empty(); };
    if (std::ranges::any_of(report.findings, is_saved)) options.outputs.replay.clear();
    fold_into(total, std::move(report));
  }
  if (was_interrupted() && total.obstacles.empty()) total.obstacles = {interruption()};
  if (total.obstacles.empty() && std::ranges::all_of(total.tests, [](const TestResult& test) {
        return test.verdict == Verdict::kSkipped;
      })) {
    total.obstacles.push_back(
        make_finding(Cause::kAllTestsSkipped, "Every test was skipped, so nothing was checked."));
  }
  total.verdict = verdict_of(total);
  fmt::print("\n");
  return total;
}

}  // namespace heddle::sim
