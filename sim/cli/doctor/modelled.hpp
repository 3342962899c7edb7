// What the installed simulator models, read from its own tables.
#pragma once

#include <set>
#include <string>

namespace heddle::sim {

// Every function that the simulator defines, those in `refused_host_calls` too.
std::set<std::string> simulated_calls();
// The functions of the C library that end a check as inconclusive.
std::set<std::string> refused_host_calls();

// The text of docs/modelled.md.
std::string describe_modelled();

}  // namespace heddle::sim
