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
                  "{} lists no GoogleTest tests. Check its arguments, or for an ordinary program "
                  "use `heddle check`",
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

Finding finding_for(const Remark& failure) {
  return {
      .kind = std::string(name_of(Kind::kCrash)),
      .message = "a test assertion failed: " + failure.text,
      .sites = {{.who = "the test", .what = "fails", .file = failure.file, .line = failure.line}}};
}

void explain_exit(Finding& finding) {
  if (!finding.message.starts_with("The program exited")) return;
  const std::optional<Remark> failure = find_remark(finding.output, "Failure");
  if (!failure) return;
  finding.message = finding_for(*failure).message;
  finding.sites = finding_for(*failure).sites;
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

// Status 0 does not show that a test ran and held: GoogleTest's own words must. Gives the reason if
// the test is to count as skipped.
std::string judge_by_output(const std::string& name, const std::string& output, Report& report) {
  const auto says = [&](const std::string& words) { return output.find(words) != output.npos; };
  const bool forks = std::erase_if(report.obstacles, is_refused_fork) > 0;
  if (!forks && (!report.passed() || says("[       OK ] " + name))) return "";
  // A failure that a suppression hid has been judged already.
  const bool was_hidden =
      std::ranges::count(report.suppressed, name_of(Kind::kCrash), &Finding::kind);
  if (const std::optional<Remark> failure = find_remark(output, "Failure")) {
    if (was_hidden) return "";
    report.findings.push_back(finding_for(*failure));
    report.verdict = Verdict::kFail;
    return "";
  }
  if (forks) return "it is a death test, which needs another process";
  if (!report.suppressed.empty() && !says("[  SKIPPED ] " + name)) return "";
  const std::optional<Remark> skip = find_remark(output, "Skipped");
  if (skip && !skip->text.empty()) return skip->text.substr(0, skip->text.find('\n'));
  if (says("[  SKIPPED ] " + name)) return "it skipped itself";
  if (says("[ RUN      ] " + name)) return "the program ended before the test did";
  if (says("[==========]")) return "GoogleTest did not run it";
  report.notes.emplace_back(
      "GoogleTest's usual output is missing, so tests are judged by the exit status alone.");
  return "";
}

Report explore_test(Options options, const std::string& name, const Program& program,
                    Symbolizer& symbolizer, uint64_t seed) {
  TestResult result = {
      .name = name, .verdict = Verdict::kSkipped, .reason = excuse_for(name, options)};
  if (!result.reason.empty()) return {.tests = {result}};
  std::erase_if(options.program, [](const std::string& word) {
    return word.starts_with("--gtest_filter") || word.starts_with("--gtest_brief") ||
           word.starts_with("--gtest_color");
  });
  options.program.push_back("--gtest_filter=" + name);
  Session session(options, program, symbolizer);
  Report report = session.explore(seed, "[  SKIPPED ] " + name);
  result.reason = judge_by_output(name, session.output(), report);
  if (result.reason.empty()) result.verdict = report.verdict;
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
  // These would hide whether a test ran, or keep it from running alone.
  for (const char* name :
       {"GTEST_BRIEF", "GTEST_COLOR", "GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"}) {
    unsetenv(name);
  }
  const std::vector<std::string> names = list_tests(options, program, symbolizer, total);
  for (const Suppression& rule : options.suppressions.rules) {
    const auto is_covered = [&](const std::string& name) { return rule.covers_test(name); };
    if (rule.expected && std::ranges::none_of(names, is_covered)) {
      total.notes.push_back("No test that was run is named by the line: " + rule.text);
    }
  }
  for (const std::string& name : names) {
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
