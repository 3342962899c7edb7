#include "sim/cli/test_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "sim/base/units.hpp"
#include "sim/cli/session.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/fold.hpp"
#include "sim/report/verdict.hpp"

namespace heddle::sim {
namespace {

// The listing has a line "Suite." and then "  Name" for each test, either with a comment after it.
std::vector<std::string> parse_listing(const std::string& listing) {
  std::vector<std::string> names;
  std::string suite;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    line.erase(std::min(line.find("  # "), line.size()));
    if (line.ends_with('.') && line.find(' ') == std::string::npos) {
      suite = line;
    } else if (!suite.empty() && line.size() > 2 && line.rfind(' ') == 1 && line[0] == ' ') {
      names.push_back(suite + line.substr(2));
    }
  }
  return names;
}

std::vector<std::string> list_tests(Options options, const Program& program, Symbolizer& symbolizer,
                                    Report& total) {
  options.program.emplace_back("--gtest_list_tests");
  options.suppressions = {};
  options.settings = {.device_memory = options.settings.device_memory,
                      .devices = options.settings.devices};
  Session session(options, program, symbolizer);
  const Report listing = session.run_once({}, {});
  std::vector<std::string> names = parse_listing(session.output());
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
                  "{} lists no GoogleTest tests. For an ordinary program use `heddle check`",
                  options.program[0]));
  }
  return names;
}

// Why a test will not be run at all.
std::string excuse_for(const std::string& name, const Options& options) {
  const bool runs_disabled =
      std::ranges::find(options.program, "--gtest_also_run_disabled_tests") !=
      options.program.end();
  if (!runs_disabled && std::regex_search(name, std::regex("(^|[./])DISABLED_")))
    return "it is disabled";
  return std::regex_search(name, std::regex("DeathTest(/[^.]*)?\\."))
             ? "it is a death test, which needs another process"
             : "";
}

// GoogleTest prints "file:line: Failure" or "file:line: Skipped", and then the message.
struct Remark {
  std::string file;
  int line = 0;
  std::string text;
};

std::optional<Remark> find_remark(const std::string& output, const std::string& word) {
  const size_t marker = output.find(": " + word + "\n");
  if (marker == std::string::npos) return std::nullopt;
  const size_t start = output.rfind('\n', marker) + 1;
  const std::string place = output.substr(start, marker - start);
  const size_t colon = std::min(place.rfind(':'), place.size());
  const size_t begin = marker + word.size() + 3;
  const size_t end =
      std::min({output.find("\n[  ", begin - 1),
                output.rfind('\n', output.find(": Failure\n", begin)), output.size()});
  Remark remark = {place.substr(0, colon), colon < place.size() ? std::atoi(&place[colon + 1]) : 0,
                   output.substr(begin, std::max(end, begin) - begin)};
  remark.text.erase(remark.text.find_last_not_of('\n') + 1);
  return remark;
}

void explain_exit(Finding& finding) {
  if (!finding.message.starts_with("The program exited")) return;
  const std::optional<Remark> failure = find_remark(finding.output, "Failure");
  if (!failure) return;
  finding.message = "a test assertion failed: " + failure->text;
  finding.sites = {
      {.who = "the test", .what = "fails", .file = failure->file, .line = failure->line}};
  finding.output.erase(finding.output.find(failure->file + ":"));
  const size_t start = finding.output.find("[ RUN      ]");
  finding.output.erase(0, start != std::string::npos ? finding.output.find('\n', start) + 1 : 0);
}

bool is_refused_fork(const Finding& obstacle) {
  return std::ranges::any_of(obstacle.sites, [](const Site& site) {
    return std::ranges::any_of(site.stack, [](const Frame& frame) {
      return frame.function.find("DeathTest") != std::string::npos;
    });
  });
}

Report explore_test(Options options, const std::string& name, const Program& program,
                    Symbolizer& symbolizer, uint64_t seed) {
  TestResult result = {
      .name = name, .verdict = Verdict::kSkipped, .reason = excuse_for(name, options)};
  if (!result.reason.empty()) return {.tests = {result}};
  std::erase_if(options.program,
                [](const std::string& word) { return word.starts_with("--gtest_filter"); });
  options.program.push_back("--gtest_filter=" + name);
  Session session(options, program, symbolizer);
  Report report = session.explore(seed, "[  SKIPPED ] " + name);
  if (std::erase_if(report.obstacles, is_refused_fork) > 0) {
    result.reason = "it is a death test, which needs another process";
  } else if (report.passed() &&
             session.output().find("[  SKIPPED ] " + name) != std::string::npos) {
    const std::optional<Remark> skip = find_remark(session.output(), "Skipped");
    result.reason = skip && !skip->text.empty() ? skip->text : "it skipped itself";
  } else {
    result.verdict = report.verdict;
  }
  for (Finding& finding : report.findings) explain_exit(finding), finding.test = name;
  for (Finding& obstacle : report.obstacles) obstacle.test = name;
  result.executions = report.executions;
  result.seconds = report.seconds;
  report.tests = {result};
  return report;
}

}  // namespace

Report explore_tests(const Options& options, const Program& program, uint64_t seed) {
  Symbolizer symbolizer(program.path());
  Report total = {.seed = std::to_string(seed)};
  for (const std::string& name : list_tests(options, program, symbolizer, total)) {
    Report report = explore_test(options, name, program, symbolizer, seed);
    const TestResult& result = report.tests[0];
    fmt::print("{:<12} {} ({})\n", name_of(result.verdict), printable_line(name),
               result.verdict == Verdict::kSkipped
                   ? printable_line(result.reason)
                   : fmt::format("{}, {:.2f} s", format_count(result.executions, "execution"),
                                 result.seconds));
    std::fflush(stdout);
    fold_into(total, std::move(report));
    if (was_interrupted()) break;
  }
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
