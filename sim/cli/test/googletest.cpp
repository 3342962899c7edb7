#include "sim/cli/test/googletest.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

#include "sim/protocol/causes.hpp"

namespace heddle::sim::googletest {
namespace {

const std::string kFilter = "--gtest_filter=";

// GoogleTest prints "file:line: Failure" or "file:line: Skipped", and then the message.
struct Remark {
  size_t start = 0;
  std::string file;
  int line = 0;
  std::string text;
};

std::optional<Remark> find_remark(const std::string& output, const std::string& word) {
  const std::string marker = ": " + word + "\n";
  const size_t found = output.find(marker);
  if (found == std::string::npos) return std::nullopt;
  Remark remark = {.start = output.rfind('\n', found) + 1};
  remark.file = output.substr(remark.start, found - remark.start);
  if (const size_t colon = remark.file.rfind(':'); colon != std::string::npos) {
    remark.line = std::atoi(&remark.file[colon + 1]);
    remark.file.erase(colon);
  }
  const size_t begin = found + marker.size();
  const size_t next_remark = output.rfind('\n', output.find(": Failure\n", begin));
  const size_t end = std::min({output.find("\n[  ", begin - 1), next_remark, output.size()});
  remark.text = output.substr(begin, std::max(end, begin) - begin);
  remark.text.erase(remark.text.find_last_not_of('\n') + 1);
  return remark;
}

}  // namespace

Command command_for(Command command, const std::string& test) {
  std::erase_if(command, [](const std::string& word) {
    return word.starts_with("--gtest_filter") || word.starts_with("--gtest_brief") ||
           word.starts_with("--gtest_color") || word.starts_with("--gtest_list_tests") ||
           word.starts_with("--gtest_repeat");
  });
  command.push_back(kFilter + test);
  return command;
}

std::string test_named_by(const Command& command) {
  return command.back().starts_with(kFilter) ? command.back().substr(kFilter.size()) : "";
}

void unset_variables() {
  for (const char* name :
       {"GTEST_BRIEF", "GTEST_COLOR", "GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"}) {
    unsetenv(name);
  }
}

void spoil_variables() {
  setenv("GTEST_SHARD_INDEX", "0", 1);  // With no total.
}

bool complains_of_variables(const std::string& output) {
  return output.find("Invalid environment variables") != std::string::npos;
}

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

std::string excuse_for(const std::string& test, const Command& command) {
  static const std::regex disabled("(^|[./])DISABLED_");
  static const std::regex dies("DeathTest(/[^.]*)?\\.");
  const bool runs_disabled = std::ranges::count(command, "--gtest_also_run_disabled_tests") > 0;
  if (!runs_disabled && std::regex_search(test, disabled)) return "it is disabled";
  return std::regex_search(test, dies) ? kDeathTestExcuse : "";
}

std::optional<Finding> Output::failure() const {
  const std::optional<Remark> remark = find_remark(text_, "Failure");
  if (!remark) return std::nullopt;
  std::string before = text_.substr(0, remark->start);
  const size_t start = before.find("[ RUN      ]");
  before.erase(0, start != std::string::npos ? before.find('\n', start) + 1 : 0);
  Finding finding = {.kind = std::string(name_of(Kind::kCrash)), .output = before};
  if (remark->line == 0) {  // An exception, whose place GoogleTest does not know.
    finding.message = "the test failed: " + remark->text;
  } else {
    finding.message = "a test assertion failed: " + remark->text;
    finding.sites = {
        {.who = "the test", .what = "fails", .file = remark->file, .line = remark->line}};
  }
  return finding;
}

std::optional<std::string> Output::reason_for_no_verdict() const {
  const std::optional<Remark> skip = find_remark(text_, "Skipped");
  if (skip && !skip->text.empty()) return skip->text.substr(0, skip->text.find('\n'));
  if (says_skipped()) return "it skipped itself";
  if (says("[ RUN      ] " + test_)) return "the program ended before the test did";
  if (says("[==========]")) return "GoogleTest did not run it";
  return std::nullopt;
}

}  // namespace heddle::sim::googletest
