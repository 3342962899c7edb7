// Reads the command line into Options, by the rows of sim/protocol/options.hpp.
#pragma once

#include <string>
#include <vector>

#include "sim/cli/options.hpp"

namespace heddle::sim {

// Thrown to leave after printing help or the version.
struct Finished {};

// These throw an InputError for bad usage.
Options parse_command_line(const std::vector<std::string>& arguments);
// `base`, changed by more options of `heddle check`.
Options with_arguments(Options base, const std::vector<std::string>& arguments);

// The Markdown table of all options, as docs/command-line.md has it.
std::string manual_of_options();

}  // namespace heddle::sim
