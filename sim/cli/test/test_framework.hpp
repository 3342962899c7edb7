// What `heddle test` needs of a test framework: to list tests, to select one, and to learn its
// outcome.
//
// A test may print anything, so no verdict rests on what the binary prints. The framework is asked
// to write its results to files, in a run of their own. Explored executions and replays are never
// asked anything: the extra work would move the program's heap, and its seeds would stop replaying.
//
// To add a framework, implement TestFramework and add it to the list in test_framework.cpp.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "heddle/report.hpp"
#include "sim/cli/run/program.hpp"
#include "sim/cli/run/query.hpp"

namespace heddle::sim {

// How one test fared in one execution.
struct TestOutcome {
  enum class State {
    kPassed,
    kFailed,      // `failure` is the first failed assertion.
    kSkipped,     // It skipped itself. `reason` says why.
    kNotRun,      // The framework was not started, or passed the test over. `reason` says which.
    kUnfinished,  // The program ended while the framework was running.
    kUnknown,     // The framework ran to its end, and left no results that can be read.
  };

  State state = State::kUnknown;
  std::optional<Finding> failure;
  std::string reason;
  bool may_hide_failure = false;  // Only a trap can tell whether an assertion failed.
};

class TestFramework {
 public:
  using CommandLine = std::vector<std::string>;  // The binary and its arguments.
  using Folder = std::filesystem::path;

  virtual ~TestFramework() = default;

  virtual std::string name() const = 0;
  virtual bool is_used_by(const ElfFile& binary) const = 0;
  // Unsets this process's variables that would keep a selected test from running.
  virtual void clean_environment() const = 0;

  // Each `ask` function has a `read` function for when that run has ended. `output` is what the run
  // printed, and `folder` is an empty one for its files.
  virtual Query ask_for_tests(const Folder& folder) const = 0;
  virtual std::vector<std::string> read_tests(const Folder& folder,
                                              const std::string& output) const = 0;
  // The argument by which the user chose among the tests, or "".
  virtual std::string filter_in(const CommandLine& command) const = 0;

  virtual CommandLine select(CommandLine command, const std::string& test) const = 0;
  // The reverse of `select`. Empty for any other command.
  virtual std::string selected_test(const CommandLine& command) const = 0;
  virtual bool is_disabled(const std::string& test, const CommandLine& command) const = 0;

  virtual Query ask_for_outcome(const Folder& folder) const = 0;
  virtual TestOutcome read_outcome(const Folder& folder, const std::string& test,
                                   const std::string& output) const = 0;

  // Results are written last, so they miss a failure if the program ends early. This query makes
  // the first failure crash the program instead. If it did crash, `read_trap` describes the
  // failure.
  virtual Query ask_for_trap() const = 0;
  virtual std::optional<Finding> read_trap(const std::string& output) const = 0;

  // Whether the obstacle is the framework's own attempt to start a process, to see it die.
  virtual bool is_death_test(const Finding& obstacle) const = 0;
};

// A stripped binary shows no framework, and is taken to use GoogleTest.
const TestFramework& framework_of(const Program& program);

}  // namespace heddle::sim
