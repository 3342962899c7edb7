// OpenMP's teams and work sharing, on simulated threads.
//
// Each thread that starts a parallel region keeps its own pool of members, so that threadprivate
// data lasts from one region to the next. A nested region has a team of one, as by default in gcc.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace heddle::sim::host::teams {

// Runs `body` on every member, inside the simulator. A `size` of 0 is the default.
void run_parallel(unsigned size, const std::function<void()>& body);
void barrier();

int member_number();
int team_size();
int nesting_level();
int default_size();
void set_default_size(int size);

// Enters the member's next shared construct: `count` items, handed out `chunk` at a time.
void begin_sharing(uint64_t count, uint64_t chunk);
// The first item of the member's next share, and one past its last.
std::optional<std::pair<uint64_t, uint64_t>> next_share();

// The loop that the member is in. abi/openmp turns items back into its values with this.
struct Loop {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t step = 0;
  uint64_t count = 0;
};
Loop& current_loop();

}  // namespace heddle::sim::host::teams
