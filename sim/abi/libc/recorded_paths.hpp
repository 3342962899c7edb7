// For the calls that tell the program a path. In a replay whose program has moved, they tell the
// recorded one. See sim/host/moved_paths.hpp.
#pragma once

#include <functional>

#include "sim/abi/libc/forward.hpp"

namespace heddle::sim::libc {

// Which of a call's words give the buffer for its answer, and that buffer's size. -1 if none does.
struct PathBuffer {
  int address = -1;
  int size = -1;
};

// `call` makes the call with `words`. This is for one that returns its buffer, or allocates one, as
// getcwd and realpath do.
long giving_recorded_path(Words& words, PathBuffer buffer, const std::function<long()>& call);
// For one that returns the answer's length, as readlink does.
long giving_recorded_link(Words& words, PathBuffer buffer, const std::function<long()>& call);

}  // namespace heddle::sim::libc
