// What the installed simulator models, read from its own tables.
#pragma once

#include <set>
#include <string>

namespace heddle::sim {

// Every function that it defines. That includes the calls of the C library that it refuses.
std::set<std::string> simulated_calls();
std::set<std::string> refused_host_calls();

// The text of docs/modelled.md.
std::string describe_modelled();

}  // namespace heddle::sim
