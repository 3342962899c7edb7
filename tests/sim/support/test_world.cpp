#include "tests/sim/support/test_world.hpp"

#include <list>
#include <utility>
#include <vector>

#include "sim/base/assert.hpp"
#include "sim/host/checks/deadlock.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/region.hpp"
#include "sim/process/sanitizer.hpp"
#include "sim/process/stacks.hpp"

#ifdef HEDDLE_ADDRESS_SANITIZER
// The host model tells a thread's locals by their addresses, so they must be on its real stack.
const char* __asan_default_options() {
  return "detect_stack_use_after_return=0";
}
#endif

namespace heddle::sim::test {
namespace {

struct Bodies {
  const std::function<void()>* main = nullptr;
  std::list<std::function<void()>> threads;
};

#ifdef HEDDLE_ADDRESS_SANITIZER

// The persistent roots lie in memory that LeakSanitizer does not search by itself.
void show_persistent_roots() {
  static bool shown = false;
  if (!std::exchange(shown, true)) {
    __lsan_register_root_region(&persistent_root(PersistentRoot{}),
                                static_cast<size_t>(PersistentRoot::kCount) * sizeof(void*));
  }
}

// The locals of abandoned frames are never destroyed, so what they own is lost by design. This
// excuses what such frames point to, and so whatever that points to. It is called once the world
// has freed its own memory; any other leak is still reported.
[[gnu::no_sanitize_address]] void excuse_leaks_of(Range frames) {
  for (Address word = round_up(frames.begin, 8); word < frames.end; word += 8) {
    __lsan_ignore_object(*reinterpret_cast<void**>(word));
  }
}

#else

void show_persistent_roots() {}
void excuse_leaks_of(Range /*frames*/) {}

#endif

void return_to_test() {
  HEDDLE_ASSERT(&Fiber::running() != &Fiber::native());
  Fiber::native().resume();
}

void run_main_body(void* /*unused*/) {
  (*state<Bodies>().main)();
  host::exit_process(0, host::self().stack.end);
}

void* run_thread_body(void* body) {
  const SimulatorScope simulator;
  (*static_cast<std::function<void()>*>(body))();
  return nullptr;
}

Range range_of(const int& variable) {
  return Range::at(&variable, sizeof variable);
}

Address address_of(const void* code) {
  return reinterpret_cast<Address>(code);
}

}  // namespace

TestWorld::TestWorld(const WorldOptions& options) {
  HEDDLE_ASSERT(address_map::reserve());
  show_persistent_roots();
  world_ = std::make_unique<World>(checks::report_stuck, return_to_test);
  world_->settings = options.settings;
  sites().set_detailed(options.detailed);
  scheduler().set_chooser(options.chooser);
  if (options.probes) scheduler().set_sees_host_atomics();
  host::adopt_main_thread_without_thread_locals();
}

TestWorld::~TestWorld() {
  std::vector<Range> abandoned;
  for (const host::Thread* thread : host::threads()) {
    const Address lowest = thread->fiber.stack_pointer();
    if (lowest != 0) abandoned.push_back({lowest, thread->stack.end});
  }
  world_.reset();
  for (const Range frames : abandoned) excuse_leaks_of(frames);
  stacks::close_all();
  Region::close_all();
}

Execution TestWorld::run(const std::function<void()>& body) {
  HEDDLE_ASSERT(std::exchange(state<Bodies>().main, &body) == nullptr);
  {
    // These put back what the scopes on abandoned stacks cannot.
    const SimulatorScope simulator;
    const PersistentScope rolled_back(false);
    host::restart_main_thread(run_main_body, nullptr);
  }
  Execution execution;
  execution.collect();
  return execution;
}

Execution run(const std::function<void()>& body, const WorldOptions& options) {
  return TestWorld(options).run(body);
}

pthread_t start_thread(std::function<void()> body) {
  std::function<void()>& kept = state<Bodies>().threads.emplace_back(std::move(body));
  pthread_t thread = 0;
  HEDDLE_ASSERT(host::create_thread(thread, run_thread_body, &kept, {}, false) == 0);
  return thread;
}

void join(pthread_t thread) {
  HEDDLE_ASSERT(host::join_thread(thread, nullptr, kNever) == 0);
}

int load(const int& variable) {
  host::probed_read(range_of(variable), address_of(__builtin_return_address(0)));
  return variable;
}

void store(int& variable, int value) {
  host::probed_write(range_of(variable), address_of(__builtin_return_address(0)));
  variable = value;
}

int atomic_load(const int& variable, MemoryOrder order) {
  host::begin_atomic(range_of(variable), false, address_of(__builtin_return_address(0)));
  const int value = variable;
  host::end_atomic(range_of(variable), true, false, order, false);
  return value;
}

void atomic_store(int& variable, int value, MemoryOrder order) {
  host::begin_atomic(range_of(variable), true, address_of(__builtin_return_address(0)));
  const int old = std::exchange(variable, value);
  host::end_atomic(range_of(variable), false, true, order, old != value);
}

int atomic_add(int& variable, int amount, MemoryOrder order) {
  host::begin_atomic(range_of(variable), true, address_of(__builtin_return_address(0)));
  const int old = std::exchange(variable, variable + amount);
  host::end_atomic(range_of(variable), true, true, order, amount != 0);
  return old;
}

}  // namespace heddle::sim::test
