// Outcomes are read from the events that GoogleTest streams to a host. Its XML and JSON files will
// not do: they lack a failure in TearDownTestSuite, and all that precedes an early exit.
#include "sim/cli/test/googletest.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <map>
#include <optional>
#include <sstream>

#include "sim/cli/test/xml.hpp"

namespace heddle::sim {
namespace {

using State = TestOutcome::State;

constexpr std::string_view kFilterFlag = "--gtest_filter=";
constexpr const char* kResultHost = "heddle.invalid";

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

std::vector<std::string> listed_names(const Xml& document) {
  std::vector<std::string> names;
  for (const Xml* suite : elements_named(document, "testsuite")) {
    for (const Xml* test : elements_named(*suite, "testcase")) {
      names.push_back(attribute_of(*suite, "name") + "." + attribute_of(*test, "name"));
    }
  }
  return names;
}

// GoogleTest's own rule: the suite's name, the test's, or a part of either begins so.
bool has_disabled_name(const std::string& test) {
  return test.starts_with("DISABLED_") || test.find(".DISABLED_") != std::string::npos ||
         test.find("/DISABLED_") != std::string::npos;
}

std::string url_decoded(std::string_view text) {
  std::string decoded;
  for (size_t index = 0; index < text.size(); ++index) {
    uint8_t byte = text[index];
    if (byte == '%' && index + 2 < text.size()) {
      std::from_chars(&text[index + 1], &text[index + 1] + 2, byte, 16);
      index += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

// An event is one line, such as "event=TestEnd&passed=1&elapsed_time=0ms".
std::map<std::string, std::string> parse_event(const std::string& line) {
  std::map<std::string, std::string> members;
  std::istringstream pairs(line);
  for (std::string pair; std::getline(pairs, pair, '&');) {
    const size_t equals = pair.find('=');
    members[pair.substr(0, equals)] = url_decoded(pair.substr(equals + 1));
  }
  return members;
}

// A failure or a skip. The stream does not say which.
struct Remark {
  std::string file;
  int line = 0;  // Not positive for an exception.
  std::string text;

  // Whether it opens as the messages of GoogleTest's own assertions do. A skip has only the user's
  // words. This picks the remark to quote, and turns an unknown outcome into a failure.
  bool is_surely_failure() const {
    const auto opens = [&](const char* words) { return text.starts_with(words); };
    return line <= 0 || opens("Expected equality") || opens("Expected: ") || opens("Value of: ") ||
           opens("The difference between ") || opens("Death test: ") || opens("Failed\n") ||
           text == "Failed";
  }
};

// What the stream tells of one run.
struct Events {
  std::vector<Remark> remarks;
  bool has_begun = false;
  bool has_ended = false;
  bool has_failure = false;  // In any test, suite or environment, and in any repetition.
  bool test_began = false;
  bool test_passed = false;
};

Events read_events(const std::string& stream, const std::string& test) {
  Events events;
  std::string suite;
  bool in_test = false;
  std::istringstream lines(stream);
  for (std::string line; std::getline(lines, line);) {
    auto event = parse_event(line);
    const std::string& type = event["event"];
    if (type == "TestProgramStart") {
      events.has_begun = true;
    } else if (type == "TestCaseStart") {
      suite = event["name"];
    } else if (type == "TestStart") {
      in_test = suite + "." + event["name"] == test;
      events.test_began |= in_test;
    } else if (type == "TestEnd") {
      events.test_passed |= in_test && event["passed"] == "1";
    } else if (type == "TestPartResult" && !event["message"].starts_with("Succeeded")) {
      events.remarks.push_back({event["file"], std::atoi(event["line"].c_str()),
                                boost::trim_right_copy(event["message"])});
    } else if (type == "TestIterationEnd" || type == "TestProgramEnd") {
      events.has_failure |= event["passed"] == "0";
      events.has_ended = type == "TestProgramEnd";
    }
  }
  return events;
}

TestOutcome failure_of(const Remark& remark) {
  return {remark.line > 0 ? State::kFailed : State::kThrew, remark.text, remark.file,
          std::max(remark.line, 0)};
}

class GoogleTest final : public TestFramework {
 public:
  std::string name() const override { return "GoogleTest"; }

  bool is_used_by(const FrameworkSigns& binary) const override { return binary.elf.has_googletest; }

  void clean_environment() const override {
    for (const char* variable :
         {"GTEST_BRIEF", "GTEST_COLOR", "GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"}) {
      unsetenv(variable);
    }
  }

  CommandLine clean_command(CommandLine command) const override {
    std::erase_if(command, [](const std::string& word) {
      return word.starts_with("--gtest_brief") || word.starts_with("--gtest_color") ||
             word.starts_with("--gtest_list_tests") || word.starts_with("--gtest_repeat") ||
             word.starts_with("--gtest_stream_result_to");
    });
    return command;
  }

  std::string filter_in(const CommandLine& command) const override {
    const auto filter = std::ranges::find_if(command, is_filter);
    return filter != command.end() ? *filter : "";
  }

  Query ask_for_tests(const Folder& folder) const override {
    return {.arguments = {"--gtest_list_tests",
                          "--gtest_output=xml:" + (folder / kListingFile).string()},
            .folder = folder};
  }

  std::vector<ListedTest> read_tests(const CommandLine& command, const Folder& folder,
                                     const std::string& output) const override {
    const bool runs_disabled = std::ranges::count(command, "--gtest_also_run_disabled_tests") > 0;
    // There is no file if `main` sets the output flag itself. A false name in the printed listing
    // selects no test, and is then reported as not run.
    const std::optional<Xml> document = read_xml_file(folder / kListingFile);
    std::vector<ListedTest> tests;
    for (const std::string& name :
         document ? listed_names(*document) : parse_printed_listing(output)) {
      CommandLine selecting = command;
      std::erase_if(selecting, is_filter);
      selecting.push_back(std::string(kFilterFlag) + name);
      tests.push_back({name, std::move(selecting), !runs_disabled && has_disabled_name(name)});
    }
    return tests;
  }

  Query ask_for_outcome() const override {
    return {.variables = {{"GTEST_STREAM_RESULT_TO", std::string(kResultHost) + ":1"}},
            .results = {.host = kResultHost}};
  }

  TestOutcome read_outcome(const std::string& test,
                           const std::vector<std::string>& results) const override {
    const Events events = read_events(results.at(0), test);
    const std::vector<Remark>& remarks = events.remarks;
    const auto failure = std::ranges::find_if(remarks, &Remark::is_surely_failure);
    if (failure != remarks.end() && (events.has_failure || !events.has_ended)) {
      return failure_of(*failure);
    }
    if (events.has_failure) {
      return failure_of(!remarks.empty() ? remarks[0] : Remark{.text = "GoogleTest says so"});
    }
    if (!events.has_begun) {
      return {State::kUnknown,
              "the program did not call RUN_ALL_TESTS, or overrides stream_result_to"};
    }
    if (!events.has_ended) return {State::kUnknown, "the program ended before the test did"};
    if (events.test_passed) return {State::kPassed};
    // Nothing failed, so a remark is a skip: the test's own, or a global environment's.
    if (!remarks.empty()) return {State::kSkipped, remarks[0].text};
    if (events.test_began) return {State::kSkipped};
    return {State::kUnknown,
            "GoogleTest did not run it. See whether `main` or a GTEST_ variable overrides the "
            "filter or the number of repeats"};
  }

  std::string printed_by_test(std::string output, int failing_line) const override {
    const std::string place = failing_line > 0 ? ":" + std::to_string(failing_line) : "";
    if (const size_t failure = output.find(place + ": Failure\n"); failure != std::string::npos) {
      output.erase(output.rfind('\n', failure) + 1);
    }
    const size_t start = output.find("[ RUN      ]");
    return output.erase(0, start != std::string::npos ? output.find('\n', start) + 1 : 0);
  }

 private:
  static bool is_filter(const std::string& word) { return word.starts_with("--gtest_filter"); }
};

}  // namespace

const TestFramework& googletest() {
  static const GoogleTest framework;
  return framework;
}

std::string googletest_named_by(const CommandLine& command) {
  return command.back().starts_with(kFilterFlag) ? command.back().substr(kFilterFlag.size()) : "";
}

}  // namespace heddle::sim
