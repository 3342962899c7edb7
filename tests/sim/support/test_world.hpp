// Runs a simulated program inside an ordinary test process, with nothing preloaded.
//
//   const Execution execution = test::run([] {
//     pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
//     const pthread_t other = test::start_thread([&] { host::lock(mutex, kNever); });
//     test::join(other);
//     host::lock(mutex, kNever);
//   });
//   EXPECT_EQ(execution.findings.at(0).cause, Cause::kAllBlocked);
//
// The body is the main thread. It calls host:: and device:: functions where a real program would
// call the C library or CUDA, and only those calls are simulated. So threads share `thread_local`
// variables and `errno`, a crash is a crash of the test, and sites have no frames. An execution
// abandons its threads where they stand: their locals are not destroyed, and no exception may
// leave a body. As in a real program, other threads go on while the main thread exits, so join
// those that use its locals.
#pragma once

#include <pthread.h>

#include <functional>
#include <memory>

#include "sim/core/execution.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::test {

struct WorldOptions {
  Settings settings;
  Chooser* chooser = nullptr;  // Null gives the ordinary schedule.
  // As for a program built with probes. Without them, any switch of threads orders the two.
  bool probes = true;
  bool detailed = false;  // Findings then list the last steps.
};

// One world, for one execution. Only one may exist at a time, and each begins afresh.
class TestWorld {
 public:
  explicit TestWorld(const WorldOptions& options = {});
  TestWorld(const TestWorld&) = delete;
  TestWorld& operator=(const TestWorld&) = delete;
  ~TestWorld();

  // Runs `body` and then exits as `main` does, unless a finding ends the execution sooner.
  // Afterwards the world can still be inspected, but nothing may move or report.
  Execution run(const std::function<void()>& body);

 private:
  std::unique_ptr<World> world_;
};

// One execution in a world of its own.
Execution run(const std::function<void()>& body, const WorldOptions& options = {});

// The rest is for bodies.

// As pthread_create and pthread_join. Starting a thread is a scheduling point of its creator.
pthread_t start_thread(std::function<void()> body);
void join(pthread_t thread);

// Accesses as probes would show them. The atomic ones are scheduling points.
int load(const int& variable);
void store(int& variable, int value);
int atomic_load(const int& variable, MemoryOrder order = MemoryOrder::kSequential);
void atomic_store(int& variable, int value, MemoryOrder order = MemoryOrder::kSequential);
// Returns the old value.
int atomic_add(int& variable, int amount, MemoryOrder order = MemoryOrder::kSequential);

}  // namespace heddle::sim::test
