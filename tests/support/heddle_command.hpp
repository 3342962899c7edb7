// Runs commands as a user would, and reads what `heddle` reports.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "heddle/report.hpp"

namespace heddle::test {

using Words = std::vector<std::string>;

struct Result {
  int status = 0;      // 128 plus the signal's number, if a signal ended the command.
  std::string output;  // Standard output and error together.
  Report report;       // Empty unless run_heddle ran a command that wrote a report.
};

Result run_command(const Words& command, const std::string& input = "");
// run_heddle({"check", "--runs", "100", "--", test_program("locks")}). Commands that search get
// `--seed 1` and `--jobs 1` unless they say otherwise.
Result run_heddle(Words arguments, const std::string& input = "");
// Runs a finding's replay command.
Result replay(const Finding& finding);

std::string built(const std::string& path);         // built("bin/heddle-workloads")
std::string test_program(const std::string& name);  // Built by heddle_test_program.
std::string source_file(const std::string& path);

// A folder that lasts as long as this process.
std::filesystem::path scratch_folder();
std::string write_scratch_file(const std::string& name, const std::string& contents);
std::string read_file(const std::filesystem::path& path);

}  // namespace heddle::test
