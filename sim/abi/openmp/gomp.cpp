// The OpenMP calls that gcc emits. They replace libgomp, whose own code must not run: it makes its
// futex calls inline, where the simulator cannot see them.
#include <pthread.h>

#include "sim/abi/export.hpp"
#include "sim/host/locks.hpp"
#include "sim/host/teams.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;
namespace teams = host::teams;
using Body = void (*)(void*);
using Wide = unsigned long long;

namespace {

// Names the one lock of all the atomic constructs that the compiler could not inline.
constexpr char kAtomicLock = 0;

// Takes the lock that the address `name` stands for. Returns 1 if it did, as omp_test_lock does.
int enter(const void* name, Time deadline = kNever) {
  const SimulatorScope simulator;
  return host::lock_named(name, deadline) == 0 ? 1 : 0;
}

void leave(const void* name) {
  const SimulatorScope simulator;
  host::unlock_named(name);
}

// Steps downwards wrap round, which gives the right values in either signedness.
template <typename T>
void begin_loop(bool rises, T start, T end, T step, T chunk) {
  const SimulatorScope simulator;
  const bool is_empty = rises ? start >= end : start <= end;
  const uint64_t span = rises ? uint64_t(end) - uint64_t(start) : uint64_t(start) - uint64_t(end);
  const uint64_t count = is_empty ? 0 : (span - 1) / (rises ? uint64_t(step) : -uint64_t(step)) + 1;
  teams::current_loop() = {uint64_t(start), uint64_t(end), uint64_t(step), count};
  teams::begin_sharing(count, chunk);
}

template <typename T>
bool next_chunk(T* first, T* last) {
  const SimulatorScope simulator;
  const auto share = teams::next_share();
  if (!share) return false;
  const teams::Loop& loop = teams::current_loop();
  *first = loop.start + share->first * loop.step;
  *last = share->second == loop.count ? loop.end : loop.start + share->second * loop.step;
  return true;
}

void run_team(Body body, void* data, unsigned size, const std::function<void()>& prepare) {
  const SimulatorScope simulator;
  teams::run_parallel(size, [&] {
    prepare();
    const ProgramScope program;
    body(data);
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations.

// A guided or runtime schedule may hand out chunks of any size, so all are dynamic here.
#define SCHEDULE(name, CHUNK_PARAMETER, chunk)                                                     \
  HEDDLE_EXPORT bool GOMP_loop_##name##_start(long start, long end, long step,                     \
                                              CHUNK_PARAMETER(long) long* first, long* last) {     \
    begin_loop<long>(step > 0, start, end, step, chunk);                                           \
    return next_chunk(first, last);                                                                \
  }                                                                                                \
  HEDDLE_EXPORT bool GOMP_loop_ull_##name##_start(bool rises, Wide start, Wide end, Wide step,     \
                                                  CHUNK_PARAMETER(Wide) Wide* first, Wide* last) { \
    begin_loop<Wide>(rises, start, end, step, chunk);                                              \
    return next_chunk(first, last);                                                                \
  }                                                                                                \
  HEDDLE_EXPORT bool GOMP_loop_##name##_next(long* first, long* last) {                            \
    return next_chunk(first, last);                                                                \
  }                                                                                                \
  HEDDLE_EXPORT bool GOMP_loop_ull_##name##_next(Wide* first, Wide* last) {                        \
    return next_chunk(first, last);                                                                \
  }                                                                                                \
  HEDDLE_EXPORT void GOMP_parallel_loop_##name(Body body, void* data, unsigned size, long start,   \
                                               long end, long step,                                \
                                               CHUNK_PARAMETER(long) unsigned /*flags*/) {         \
    run_team(body, data, size, [&] { begin_loop<long>(step > 0, start, end, step, chunk); });      \
  }
#define WITH_CHUNK(type) type size_of_chunk,
#define WITHOUT_CHUNK(type)

#define ANSWER(name, value)         \
  HEDDLE_EXPORT int name() {        \
    const SimulatorScope simulator; \
    return value;                   \
  }

// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
SCHEDULE(dynamic, WITH_CHUNK, size_of_chunk)
SCHEDULE(guided, WITH_CHUNK, size_of_chunk)
SCHEDULE(nonmonotonic_dynamic, WITH_CHUNK, size_of_chunk)
SCHEDULE(nonmonotonic_guided, WITH_CHUNK, size_of_chunk)
SCHEDULE(runtime, WITHOUT_CHUNK, 1)
SCHEDULE(nonmonotonic_runtime, WITHOUT_CHUNK, 1)
SCHEDULE(maybe_nonmonotonic_runtime, WITHOUT_CHUNK, 1)

ANSWER(omp_get_thread_num, teams::member_number())
ANSWER(omp_get_num_threads, teams::team_size())
ANSWER(omp_get_max_threads, teams::default_size())
ANSWER(omp_get_num_procs, settings().cpus)
ANSWER(omp_get_level, teams::nesting_level())
ANSWER(omp_in_parallel, teams::team_size() > 1 || teams::nesting_level() > 1)
// clang-format on

HEDDLE_EXPORT void omp_set_num_threads(int size) {
  const SimulatorScope simulator;
  teams::set_default_size(size);
}

HEDDLE_EXPORT void GOMP_parallel(Body body, void* data, unsigned size, unsigned /*flags*/) {
  run_team(body, data, size, [] {});
}

HEDDLE_EXPORT void GOMP_barrier() {
  const SimulatorScope simulator;
  teams::barrier();
}

HEDDLE_EXPORT void GOMP_loop_end() {
  GOMP_barrier();
}

HEDDLE_EXPORT void GOMP_loop_end_nowait() {}

HEDDLE_EXPORT unsigned GOMP_sections_next() {
  long first = 0;
  long last = 0;
  return next_chunk(&first, &last) ? first : 0;
}

HEDDLE_EXPORT unsigned GOMP_sections_start(unsigned count) {
  begin_loop<long>(true, 1, count + 1, 1, 1);
  return GOMP_sections_next();
}

HEDDLE_EXPORT void GOMP_parallel_sections(Body body, void* data, unsigned size, unsigned count,
                                          unsigned /*flags*/) {
  run_team(body, data, size, [&] { begin_loop<long>(true, 1, count + 1, 1, 1); });
}

HEDDLE_EXPORT void GOMP_sections_end() {
  GOMP_barrier();
}

HEDDLE_EXPORT void GOMP_sections_end_nowait() {}

HEDDLE_EXPORT bool GOMP_single_start() {
  return GOMP_sections_start(1) != 0;
}

HEDDLE_EXPORT void GOMP_critical_start() {
  enter(nullptr);
}

HEDDLE_EXPORT void GOMP_critical_end() {
  leave(nullptr);
}

HEDDLE_EXPORT void GOMP_critical_name_start(void** name) {
  enter(name);
}

HEDDLE_EXPORT void GOMP_critical_name_end(void** name) {
  leave(name);
}

HEDDLE_EXPORT void GOMP_atomic_start() {
  enter(&kAtomicLock);
}

HEDDLE_EXPORT void GOMP_atomic_end() {
  leave(&kAtomicLock);
}

HEDDLE_EXPORT void omp_set_lock(void* lock) {
  enter(lock);
}

HEDDLE_EXPORT int omp_test_lock(void* lock) {
  return enter(lock, host::kOnlyTry);
}

HEDDLE_EXPORT void omp_unset_lock(void* lock) {
  leave(lock);
}
