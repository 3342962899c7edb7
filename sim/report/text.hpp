// The report for people: each finding first, then one line of verdict.
#pragma once

#include <string>

#include "heddle/report.hpp"

namespace heddle::sim {

struct TextStyle {
  bool colour = false;
  bool excerpts = false;  // Quote lines from the source files, where they can be read.
};

std::string to_text(const Finding& finding, TextStyle style);
std::string to_text(const Report& report, TextStyle style);

// "app.cu:12 in main"
std::string place_of(const std::string& function, const std::string& file, int line);
// Without its folder.
std::string program_name(const Report& report);

// The line of a source file, without its indentation; empty if it cannot be read.
std::string source_line(const std::string& file, int line);

}  // namespace heddle::sim
