// Outcomes are read from the line-based reporters, each writing to a file of its own. The XML
// reporters will not do: they point std::cout at a string, so that threads which print would race,
// and a replay would show no output.
#include "sim/cli/test/catch2.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <optional>
#include <sstream>

#include "sim/cli/test/catch2_arguments.hpp"
#include "sim/cli/test/xml.hpp"

namespace heddle::sim {
namespace {

using State = TestOutcome::State;

constexpr const char* kAssertionsFile = "/heddle-test-assertions.txt";
constexpr const char* kVerdictsFile = "/heddle-test-results.txt";
constexpr const char* kNotRun = "Catch2 did not run it. See whether `main` overrides the filter";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

// The compact reporter's line for a section or a test that has ended is "0.001 s: NAME".
std::optional<std::string> name_of_ended(const std::string& line) {
  const size_t end = line.find_first_not_of("0123456789.");
  if (end == 0 || end == std::string::npos || line.compare(end, 4, " s: ") != 0) {
    return std::nullopt;
  }
  return line.substr(end + 4);
}

// The compact reporter's first entry "FILE:LINE: LABEL: TEXT". A text may go on for more lines, up
// to the next entry.
std::optional<TestOutcome> first_entry(const std::string& report, const std::string& label) {
  const std::string marker = ": " + label + ":";
  const std::vector<std::string> lines = lines_of(report);
  auto line = std::ranges::find_if(
      lines, [&](const std::string& one) { return one.find(marker) != std::string::npos; });
  if (line == lines.end()) return std::nullopt;
  const std::string place = line->substr(0, line->find(marker));
  const size_t colon = place.rfind(':');
  TestOutcome entry = {.text = boost::trim_copy(line->substr(place.size() + marker.size())),
                       .file = place.substr(0, colon),
                       .line = std::atoi(&place[colon + 1])};
  while (++line != lines.end() && !name_of_ended(*line) && !line->starts_with(entry.file + ":")) {
    entry.text += "\n" + *line;
  }
  return entry;
}

TestOutcome failure_in(const std::string& report) {
  std::optional<TestOutcome> failure = first_entry(report, "failed");
  if (!failure) return {State::kThrew, "it was expected to fail, or to assert, and did not"};
  failure->state =
      failure->text.starts_with("unexpected exception") ? State::kThrew : State::kFailed;
  return *failure;
}

// A run that ended early has no totals. A test that may fail is then judged like any other.
TestOutcome outcome_of_unfinished(const std::string& report) {
  if (first_entry(report, "failed")) return failure_in(report);
  return {State::kUnknown, "the program ended before the test did, or overrides Catch2's reporter"};
}

class Catch2 : public TestFramework {
 public:
  std::string name() const override { return "Catch2"; }

  CommandLine clean_command(CommandLine command) const override {
    return catch2::without_reporting(command);
  }

  std::string filter_in(const CommandLine& command) const override {
    return catch2::first_specification(command);
  }
};

class Version2 final : public Catch2 {
 public:
  bool is_used_by(const FrameworkSigns& binary) const override {
    return binary.has_text("\nCatch v") || binary.imports("_ZN5Catch7AutoRegC1EP");
  }

  Query ask_for_tests(const Folder& /*folder*/) const override {
    return {.arguments = {"--list-test-names-only", "--verbosity=high"}};
  }

  // This version can only print its listing. A line "NAME\t@FILE:LINE" is not one of the program's.
  std::vector<ListedTest> read_tests(const CommandLine& command, const Folder& /*folder*/,
                                     const std::string& output) const override {
    std::vector<std::string> names;
    for (const std::string& line : lines_of(output)) {
      const size_t end = line.rfind("\t@");
      if (end == std::string::npos) continue;
      const bool is_quoted = line.starts_with("\"#") && line[end - 1] == '"';
      names.push_back(boost::trim_copy(is_quoted ? line.substr(1, end - 2) : line.substr(0, end)));
    }
    return catch2::select_each(command, names);
  }

  Query ask_for_outcome() const override {
    return {.arguments = {"--reporter=compact", std::string("--out=") + kAssertionsFile,
                          "--durations=yes", "--use-colour=no"},
            .results = {.files = {kAssertionsFile}}};
  }

  // The report's last line has the totals, which allow for [!mayfail] and [!shouldfail].
  TestOutcome read_outcome(const std::string& test,
                           const std::vector<std::string>& results) const override {
    const std::vector<std::string> lines = lines_of(results.at(0));
    const std::string totals = lines.empty() ? "" : lines.back();
    if (totals == "No tests ran.") return {State::kUnknown, kNotRun};
    const auto says = [&](const char* verdict) {
      return totals.starts_with(verdict) && boost::contains(totals, " test case");
    };
    if (says("Failed ")) return failure_in(results[0]);
    if (!says("Passed ")) return outcome_of_unfinished(results[0]);
    // Releases before 2.13 name no test in this report.
    std::vector<std::string> ended;
    for (const std::string& line : lines) {
      if (const auto name = name_of_ended(line)) ended.push_back(boost::trim_copy(*name));
    }
    if (!ended.empty() && std::ranges::count(ended, test) == 0) return {State::kUnknown, kNotRun};
    return {State::kPassed};
  }
};

class Version3 final : public Catch2 {
 public:
  bool is_used_by(const FrameworkSigns& binary) const override {
    return binary.has_text("\nCatch2 v") || binary.imports("_ZN5Catch7AutoRegC1ENS_6Detail");
  }

  // Bazel's variables, by which Catch2 chooses tests and adds a reporter.
  void clean_environment() const override {
    for (const char* variable : {"TESTBRIDGE_TEST_ONLY", "TEST_SHARD_INDEX", "TEST_TOTAL_SHARDS",
                                 "XML_OUTPUT_FILE", "BAZEL_TEST"}) {
      unsetenv(variable);
    }
  }

  Query ask_for_tests(const Folder& folder) const override {
    return {.arguments = {"--list-tests", "--order=decl",
                          "--reporter=xml::out=" + (folder / kListingFile).string()},
            .folder = folder};
  }

  std::vector<ListedTest> read_tests(const CommandLine& command, const Folder& folder,
                                     const std::string& /*output*/) const override {
    const Xml document = read_xml_file(folder / kListingFile).value_or(Xml());
    std::vector<std::string> names;
    for (const Xml* test : elements_named(document, "TestCase")) {
      names.push_back(boost::trim_copy(test->get("Name", "")));
    }
    return catch2::select_each(command, names);
  }

  // Without the last option, the exit status is 4 when the test skips itself.
  Query ask_for_outcome() const override {
    return {
        .arguments = {std::string("--reporter=automake::out=") + kVerdictsFile,
                      std::string("--reporter=compact::out=") + kAssertionsFile, "--durations=yes",
                      "--order=decl", "--colour-mode=none", "--allow-running-no-tests"},
        .results = {.files = {kVerdictsFile, kAssertionsFile}}};
  }

  // The Automake reporter has a line ":test-result: VERDICT NAME" for each test that has ended.
  TestOutcome read_outcome(const std::string& test,
                           const std::vector<std::string>& results) const override {
    const std::string& assertions = results.at(1);
    std::vector<std::string> verdicts;
    for (const std::string& line : lines_of(results[0])) {
      std::istringstream words(line);
      std::string label;
      std::string verdict;
      std::string name;
      std::getline(words >> label >> verdict, name);
      if (verdict == "FAIL") return failure_in(assertions);
      if (boost::trim_copy(name) == test) verdicts.push_back(verdict);
    }
    if (verdicts.empty()) {
      const bool has_ended = !results[0].empty() || boost::contains(assertions, "No tests ran");
      return has_ended ? TestOutcome{State::kUnknown, kNotRun} : outcome_of_unfinished(assertions);
    }
    if (std::ranges::count(verdicts, "SKIP") < std::ssize(verdicts)) return {State::kPassed};
    const std::string reason = first_entry(assertions, "skipped").value_or(TestOutcome()).text;
    return {State::kSkipped, boost::trim_copy_if(reason, boost::is_any_of("'"))};
  }
};

}  // namespace

const TestFramework& catch2_version_2() {
  static const Version2 framework;
  return framework;
}

const TestFramework& catch2_version_3() {
  static const Version3 framework;
  return framework;
}

}  // namespace heddle::sim
