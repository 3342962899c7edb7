// Shows a replayed program the paths that it saw when it was recorded.
//
// A program that keeps its own folder in a string allocates differently in a folder with a longer
// name. Its later blocks then have other addresses, and a container that hashes them has another
// order. So it is told the recorded paths, and those lead to the present ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/protocol/moved_path.hpp"

namespace heddle::sim::host {

// The earlier of two that fit a path is preferred.
void set_moved_paths(std::vector<MovedPath> moves);
bool has_moved_paths();

// What the program is to see in place of a path that the system gave.
std::string recorded_path(std::string_view present);
// What the system is to be given in place of a path that the program named. One that is relative
// starts from the working directory.
std::string present_path(const std::string& recorded);

}  // namespace heddle::sim::host
