// The report as text for a terminal: each finding, what went unseen, what was covered, and then
// the verdict.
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

}  // namespace heddle::sim
