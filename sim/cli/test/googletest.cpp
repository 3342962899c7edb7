// Results are read as XML. GoogleTest 1.12's JSON lacks the reason for a skip, and garbles UTF-8.
#include "sim/cli/test/googletest.hpp"

#include <algorithm>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "sim/protocol/finding.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Xml = boost::property_tree::ptree;

constexpr std::string_view kFilterFlag = "--gtest_filter=";
constexpr const char* kResultsFile = "results.xml";
constexpr const char* kStartedFile = "started";  // GoogleTest makes it in RUN_ALL_TESTS.
constexpr const char* kRunningFile = "running";  // Likewise, and removes it on the way out.

// A failure or a skip: where it happened, and its message.
struct Remark {
  std::string location;  // "file:line", or "unknown file" for an exception.
  std::string text;
};

std::string without_final_newlines(std::string text) {
  return text.erase(text.find_last_not_of('\n') + 1);
}

// A <failure> or <skipped> element has the location on its first line.
Remark remark_in(const Xml& element) {
  const std::string& detail = element.data();
  const size_t end = std::min(detail.find('\n'), detail.size());
  return {detail.substr(0, end),
          without_final_newlines(detail.substr(std::min(end + 1, detail.size())))};
}

// The last "file:line: Failure" or "file:line: Skipped" that was printed, as `label` says. It gives
// words to an outcome that is known already.
std::optional<Remark> last_printed_remark(const std::string& output, const std::string& label) {
  const std::string marker = ": " + label + "\n";
  const size_t found = output.rfind(marker);
  if (found == std::string::npos) return std::nullopt;
  const size_t line = output.rfind('\n', found) + 1;
  return Remark{output.substr(line, found - line),
                without_final_newlines(output.substr(found + marker.size()))};
}

// What the test itself printed before the failure.
std::string printed_before(const Remark& failure, std::string output) {
  output.erase(std::min(output.find(failure.location + ": Failure\n"), output.size()));
  const size_t start = output.find("[ RUN      ]");
  return output.erase(0, start != std::string::npos ? output.find('\n', start) + 1 : 0);
}

Finding finding_of(const Remark& failure, const std::string& output) {
  const size_t colon = failure.location.rfind(':');
  const int line = colon != std::string::npos ? std::atoi(&failure.location[colon + 1]) : 0;
  Finding finding =
      line == 0 ? make_finding(Cause::kTestException, "the test failed: " + failure.text)
                : make_finding(Cause::kTestAssertion, "a test assertion failed: " + failure.text);
  if (line != 0) {
    finding.sites = {{.who = "the test",
                      .what = "fails",
                      .file = failure.location.substr(0, colon),
                      .line = line}};
  }
  finding.output = printed_before(failure, output);
  return finding;
}

std::string first_line_or(const std::optional<Remark>& remark, const std::string& otherwise) {
  if (!remark || remark->text.empty()) return otherwise;
  return remark->text.substr(0, remark->text.find('\n'));
}

std::string attribute_of(const Xml& element, const std::string& name) {
  return element.get("<xmlattr>." + name, "");
}

// The <testcase> elements, each with its full name. Nothing if the file is missing or cut short.
std::optional<std::vector<std::pair<std::string, Xml>>> read_test_cases(const fs::path& folder) {
  std::vector<std::pair<std::string, Xml>> cases;
  try {
    Xml document;
    boost::property_tree::read_xml(folder / kResultsFile, document);
    for (const auto& [suite_tag, suite] : document.get_child("testsuites")) {
      if (suite_tag != "testsuite") continue;
      for (const auto& [tag, test] : suite) {
        if (tag != "testcase") continue;
        cases.emplace_back(attribute_of(suite, "name") + "." + attribute_of(test, "name"), test);
      }
    }
  } catch (const boost::property_tree::ptree_error&) {
    return std::nullopt;
  }
  return cases;
}

// When a global environment skips, GoogleTest calls every test "completed". Only its start time,
// which is then 0 in some time zone, shows that it never began.
bool was_started(const Xml& test) {
  const std::string time = attribute_of(test, "timestamp");
  return attribute_of(test, "status") == "run" && !time.starts_with("1970-01-01") &&
         !time.starts_with("1969-12-31");
}

// The printed listing has a line "Suite." and then "  Name" for each test. Either may have a
// comment.
std::vector<std::string> parse_printed_listing(const std::string& listing) {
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

// For a run that left no results. Printed words are enough to withhold a pass, never to give one.
std::string printed_reason_to_skip(const std::string& test, const std::string& output) {
  const auto says = [&](const std::string& words) {
    return output.find(words) != std::string::npos;
  };
  if (says("[  SKIPPED ] " + test)) return "it says that it skipped itself";
  return says("[==========] Running 0 tests") ? "GoogleTest did not run it" : "";
}

bool starts_death_test(const Frame& frame) {
  return frame.function.starts_with("testing::internal::NoExecDeathTest::AssumeRole(") ||
         frame.function.starts_with("testing::internal::ExecDeathTest::AssumeRole(");
}

class GoogleTest final : public TestFramework {
 public:
  std::string name() const override { return "GoogleTest"; }

  bool is_used_by(const ElfFile& binary) const override { return binary.has_googletest; }

  void clean_environment() const override {
    for (const char* variable :
         {"GTEST_BRIEF", "GTEST_COLOR", "GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"}) {
      unsetenv(variable);
    }
  }

  Query ask_for_tests(const Folder& folder) const override {
    return {.arguments = {"--gtest_list_tests", output_flag(folder)}, .folder = folder};
  }

  std::vector<std::string> read_tests(const Folder& folder,
                                      const std::string& output) const override {
    const auto cases = read_test_cases(folder);
    // There is no file if `main` sets the output flag itself. A false name in the printed listing
    // selects no test, and is then reported as not run.
    if (!cases) return parse_printed_listing(output);
    std::vector<std::string> names;
    for (const auto& test : *cases) names.push_back(test.first);
    return names;
  }

  std::string filter_in(const CommandLine& command) const override {
    const auto filter = std::ranges::find_if(
        command, [](const std::string& word) { return word.starts_with("--gtest_filter"); });
    return filter != command.end() ? *filter : "";
  }

  CommandLine select(CommandLine command, const std::string& test) const override {
    std::erase_if(command, [](const std::string& word) {
      return word.starts_with("--gtest_filter") || word.starts_with("--gtest_brief") ||
             word.starts_with("--gtest_color") || word.starts_with("--gtest_list_tests") ||
             word.starts_with("--gtest_repeat");
    });
    command.push_back(std::string(kFilterFlag) + test);
    return command;
  }

  std::string selected_test(const CommandLine& command) const override {
    return command.back().starts_with(kFilterFlag) ? command.back().substr(kFilterFlag.size()) : "";
  }

  // GoogleTest's own rule: the suite's name, the test's, or a part of either begins so.
  bool is_disabled(const std::string& test, const CommandLine& command) const override {
    if (std::ranges::count(command, "--gtest_also_run_disabled_tests") > 0) return false;
    return test.starts_with("DISABLED_") || test.find(".DISABLED_") != std::string::npos ||
           test.find("/DISABLED_") != std::string::npos;
  }

  Query ask_for_outcome(const Folder& folder) const override {
    return {.arguments = {output_flag(folder)},
            .variables = {{"GTEST_SHARD_STATUS_FILE", folder / kStartedFile},
                          {"TEST_PREMATURE_EXIT_FILE", folder / kRunningFile}},
            .folder = folder};
  }

  TestOutcome read_outcome(const Folder& folder, const std::string& test,
                           const std::string& output) const override {
    using State = TestOutcome::State;
    const auto cases = read_test_cases(folder);
    if (!cases) {
      if (fs::exists(folder / kRunningFile)) {
        return {.state = State::kUnfinished, .may_hide_failure = true};
      }
      if (fs::exists(folder / kStartedFile)) {
        return {.state = State::kUnknown,
                .reason = printed_reason_to_skip(test, output),
                .may_hide_failure = true};
      }
      return {.state = State::kNotRun,
              .reason = "the program ended before it called RUN_ALL_TESTS"};
    }
    // A failure outside any test, as in a global environment, has an element of its own.
    for (const auto& [name, element] : *cases) {
      if (const auto failure = element.get_child_optional("failure")) {
        return {State::kFailed, finding_of(remark_in(*failure), output)};
      }
    }
    const auto own = std::ranges::find(*cases, test, &std::pair<std::string, Xml>::first);
    if (own != cases->end() && attribute_of(own->second, "result") == "skipped") {
      const auto skip = own->second.get_child_optional("skipped");
      const auto remark = skip ? remark_in(*skip) : last_printed_remark(output, "Skipped");
      // A failure in SetUpTestSuite shows only as a skip with no reason.
      return {.state = State::kSkipped,
              .reason = first_line_or(remark, "it skipped itself"),
              .may_hide_failure = !skip || remark->text.empty()};
    }
    if (own != cases->end() && was_started(own->second)) return {State::kPassed};
    return {.state = State::kNotRun,
            .reason =
                first_line_or(last_printed_remark(output, "Skipped"), "GoogleTest did not run it")};
  }

  Query ask_for_trap() const override { return {.arguments = {"--gtest_break_on_failure"}}; }

  // GoogleTest prints the failure and then traps. It also traps at a failure that the test expects,
  // as with EXPECT_NONFATAL_FAILURE, and does not print that one.
  std::optional<Finding> read_trap(const std::string& output) const override {
    const std::optional<Remark> failure = last_printed_remark(output, "Failure");
    return failure ? std::optional(finding_of(*failure, output)) : std::nullopt;
  }

  bool is_death_test(const Finding& obstacle) const override {
    return has_cause(obstacle, Cause::kRefusedProcessCall) &&
           std::ranges::any_of(obstacle.sites, [](const Site& site) {
             return std::ranges::any_of(site.stack, starts_death_test);
           });
  }

 private:
  static std::string output_flag(const Folder& folder) {
    return "--gtest_output=xml:" + (folder / kResultsFile).string();
  }
};

}  // namespace

const TestFramework& googletest() {
  static const GoogleTest framework;
  return framework;
}

}  // namespace heddle::sim
