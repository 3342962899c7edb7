// `heddle doctor`: all that a program and its libraries use and Heddle does not model, at once.
#pragma once

#include <string>
#include <vector>

namespace heddle::sim {

struct Diagnosis {
  // One line for each thing that would make a check inconclusive.
  std::vector<std::string> problems;
  // One line for each file that has code without probes. A check runs it, and misses its races.
  std::vector<std::string> without_probes;
  // One line for each thing that may be such a problem, where the files cannot tell.
  std::vector<std::string> doubts;
};

// Reads the files and runs none of their code, so it also lists what no input leads to.
// Throws an InputError if there is no such program.
Diagnosis diagnose(const std::string& program);

std::string to_text(const Diagnosis& diagnosis);

}  // namespace heddle::sim
