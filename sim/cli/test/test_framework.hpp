// What `heddle test` needs of a test framework: to list tests, to select one, and to learn its
// outcome.
//
// A test may print anything, and `main` may return anything, so no verdict rests on either. Every
// execution asks the framework for its results, and so does every replay.
//
// To add a framework, implement TestFramework and add it to the list in test_framework.cpp.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/cli/run/program.hpp"
#include "sim/cli/run/query.hpp"

namespace heddle::sim {

using CommandLine = std::vector<std::string>;  // The binary and its arguments.

struct ListedTest {
  std::string name;     // No other test of the binary has it.
  CommandLine command;  // It runs this test.
  bool is_disabled = false;
};

// How one test fared in one execution.
struct TestOutcome {
  enum class State {
    kPassed,
    kFailed,   // `text` is the first failed assertion.
    kThrew,    // `text` describes the exception.
    kSkipped,  // It skipped itself, and `text` says why.
    kUnknown,  // It did not run to its end, or left no results. `text` says which.
  };

  State state = State::kUnknown;
  std::string text;
  // Where it failed, if that is known.
  std::string file;
  int line = 0;
};

// What a binary shows of its framework, even when it has been stripped.
struct FrameworkSigns {
  const ElfFile& elf;
  std::string constants;  // Its read-only data, which holds the framework's messages.

  bool has_text(std::string_view text) const;
  bool imports(std::string_view start_of_symbol) const;
};

class TestFramework {
 public:
  using Folder = std::filesystem::path;

  virtual ~TestFramework() = default;

  virtual std::string name() const = 0;
  virtual bool is_used_by(const FrameworkSigns& binary) const = 0;
  // Unsets this process's variables that would keep a selected test from running or reporting.
  virtual void clean_environment() const {}
  // Leaves out the user's arguments that would clash with those of the queries.
  virtual CommandLine clean_command(CommandLine command) const = 0;
  // The argument by which the user chose among the tests, or "".
  virtual std::string filter_in(const CommandLine& command) const = 0;

  // `folder` is an empty one for the files of that run, and `output` is what the run printed.
  virtual Query ask_for_tests(const Folder& folder) const = 0;
  virtual std::vector<ListedTest> read_tests(const CommandLine& command, const Folder& folder,
                                             const std::string& output) const = 0;

  // `results` has a text for each of the query's result sources.
  virtual Query ask_for_outcome() const = 0;
  virtual TestOutcome read_outcome(const std::string& test,
                                   const std::vector<std::string>& results) const = 0;
  // The part of a failing execution's output that is the test's own, and not the framework's.
  virtual std::string printed_by_test(std::string output, int /*failing_line*/) const {
    return output;
  }
};

// A binary that shows no framework is taken to use GoogleTest.
const TestFramework& framework_of(const Program& program);

}  // namespace heddle::sim
