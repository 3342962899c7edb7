// Has the command judge each execution by the results that the program left; see
// protocol/results.hpp.
#pragma once

#include <string_view>

#include "sim/worker/exploration.hpp"

namespace heddle::sim::worker {

// From now on an exit of the program is followed by the command's judgement.
void collect_results(Link& link, const ResultSources& sources);

// For a new child, whose framework would add its death to the results of its parent.
void detach_from_results();

bool is_result_host(std::string_view name);
// A new descriptor, which stands for the program's socket to that host. -1 if none is free.
int open_result_stream();

}  // namespace heddle::sim::worker
