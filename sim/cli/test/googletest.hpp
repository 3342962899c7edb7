// What Heddle knows of GoogleTest: its flags, and the words that it prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heddle/report.hpp"

namespace heddle::sim::googletest {

using Command = std::vector<std::string>;

inline constexpr const char* kDeathTestExcuse = "it is a death test, which needs another process";

// The command that runs one test, with the usual output; and the test of such a command, or "".
Command command_for(Command command, const std::string& test);
std::string test_named_by(const Command& command);
// Unsets the variables that would hide whether a test ran, or keep it from running alone.
void unset_variables();
// Sets them so that RUN_ALL_TESTS stops with a complaint, which no listener can silence.
void spoil_variables();
bool complains_of_variables(const std::string& output);

// The tests in the output of --gtest_list_tests.
std::vector<std::string> parse_listing(const std::string& listing);
// Why a test will not be run at all, or "".
std::string excuse_for(const std::string& test, const Command& command);

// The output of one test's run.
class Output {
 public:
  Output(std::string text, std::string test) : text_(std::move(text)), test_(std::move(test)) {}

  static std::string words_of_skipping(const std::string& test) { return "[  SKIPPED ] " + test; }

  bool says_passed() const { return says("[       OK ] " + test_); }
  bool says_skipped() const { return says(words_of_skipping(test_)); }
  // The first failed assertion, with what the test printed before it.
  std::optional<Finding> failure() const;
  // Why the test did not come to its end. Nothing if this is not GoogleTest's usual output.
  std::optional<std::string> reason_for_no_verdict() const;

 private:
  bool says(const std::string& words) const { return text_.find(words) != std::string::npos; }

  std::string text_;
  std::string test_;
};

}  // namespace heddle::sim::googletest
