// Places in the checked program, as every report names them.
#pragma once

#include <string>

#include "heddle/report.hpp"

namespace heddle::sim {

// "app.cu:12 in main"
std::string place_of(const std::string& function, const std::string& file, int line);
// The checked program's file name, without its folder.
std::string program_name(const Report& report);

// The line of a source file, without its indentation; empty if it cannot be read.
std::string source_line(const std::string& file, int line);

}  // namespace heddle::sim
