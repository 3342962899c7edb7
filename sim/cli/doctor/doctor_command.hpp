// `heddle doctor`: all that a program and its libraries use and Heddle does not model, at once.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

struct Diagnosis {
  std::vector<std::string> problems;
  std::vector<std::string> without_probes;  // Files, or the sources in them. These stop nothing.
};

// One line for each. It reads the files and runs none of their code, so it also lists what the
// program would never reach. Throws an InputError if there is no such program.
Diagnosis diagnose(const std::string& program);

}  // namespace heddle::sim
