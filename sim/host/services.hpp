// What the simulated host offers to the virtual device.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/core/agent.hpp"

namespace heddle::sim::host {

// Threads

// Completes "waits ...", as in "for stream 2 to finish". Called only for a report.
using Explanation = std::function<std::string()>;

// Blocks the running thread until `Scheduler::wake` or the deadline. Callers test their own
// condition in a loop.
void block(Step step, const Explanation& explanation, Time deadline = kNever);

// Starts a thread of the simulator's own, as a driver does. It is ordered after nothing. `body` may
// block, and may call the program inside a ProgramScope.
Agent& start_service_thread(std::string name, std::function<void()> body);
// Blocks a service thread that has nothing to do. Reports do not list it.
void idle();

// The process's end

// Runs as if the program had called atexit now.
void at_exit(std::function<void()> handler);
// Runs after all exit handlers, if the program exits with status 0.
void at_end(std::function<void()> check);

// Host memory

// A plain or atomic access by any agent, checked against the heap's blocks and for races.
void access(Agent& agent, Range range, Access access, SiteId site);

// The ordering that an atomic access or a fence gives, by the C++ rules. A read-modify-write both
// reads and writes.
void synchronize(Agent& agent, Address address, bool reads, bool writes, MemoryOrder order);
void fence(Agent& agent, MemoryOrder order);

// From now on streams may touch `range` while the host runs, so even a lone thread can race there.
void share_with_device(Range range);

// Races in `range` are intended, and are not reported.
void excuse_races(Range range);
// The same for memory that is recognised only once it races. There is one such test.
void excuse_races_where(bool (*is_intended)(Address));

// Calls `on_read` for every probed load of up to 16 bytes within the hull of all ranges given.
void watch_reads(Range range, void (*on_read)(Range, SiteId));

// A zeroed block of the program's heap, checked like any other, which `free` refuses to take.
// `noun` is static text for reports: "pinned block". Null if it is too large.
void* allocate_driver_block(uint64_t bytes, uint64_t alignment, const char* noun);
// Counts as a write by the running agent.
void release_driver_block(void* block);

// The live block of the program's heap that holds `address`, or an empty range.
Range heap_block_at(Address address);

// Leaks

struct LeakCandidate {
  Range range;     // A word that points into it, or just past it, keeps it alive.
  Range contents;  // Where its bytes are, to be searched in turn. Untouched pages are skipped.
  bool root = false;
};

// For each candidate, whether it can be reached from globals, thread-local storage or live frames,
// through live heap blocks and other candidates. Candidates must not overlap.
std::vector<bool> find_reachable(const std::vector<LeakCandidate>& candidates);

}  // namespace heddle::sim::host
