// Arguments and variables that make a program answer a question, as when a test binary lists its
// tests. They are added when a worker starts, and appear in no report and no replay command.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sim/protocol/results.hpp"

namespace heddle::sim {

using Variables = std::vector<std::pair<std::string, std::string>>;

struct Query {
  std::vector<std::string> arguments;
  Variables variables;
  // If not empty, this is the worker's private folder. The files that the program writes there are
  // real, and stay when the worker has ended. A job with such a query must have only one worker.
  std::string folder;
  ResultSources results;  // Where the arguments and variables make each execution put its answer.
};

}  // namespace heddle::sim
