// The program's threads, each a fiber with its own stack and thread-local storage.
#pragma once

#include <pthread.h>

#include <functional>
#include <span>
#include <vector>

#include "sim/core/world.hpp"
#include "sim/host/guarded_locals.hpp"
#include "sim/host/services.hpp"
#include "sim/process/fiber.hpp"

namespace heddle::sim::host {

class Thread final : public Agent {
 public:
  struct Destructor {
    void (*function)(void*);
    void* object;
  };

  explicit Thread(std::string name) : Agent(std::move(name)) { attach(fiber); }

  std::optional<Party> waiting_for() override;
  uint64_t private_state() const override { return guarded_locals.digest(); }
  using Agent::attach;

  Fiber fiber;
  size_t slot = 0;
  Range stack;
  pthread_t handle = 0;
  SiteId born = SiteId::kNone;
  std::string system_name;

  void* (*function)(void*) = nullptr;
  void* argument = nullptr;
  void* result = nullptr;
  std::function<void()> service;  // In place of `function`, for the simulator's own threads.

  bool detached = false;
  bool is_unseen = false;  // See order_if_unseen.
  Thread* joiner = nullptr;
  const Explanation* explanation = nullptr;  // While it waits for something.
  Thread* const* lock_holder = nullptr;      // In the lock that it waits for with no deadline.
  std::vector<Destructor> thread_local_destructors;

  SiteId frame = SiteId::kNone;  // The calls that probes have announced, in a detailed execution.
  Address live_frames = 0;       // Once it has begun to exit: frames below this are ours or dead.
  sigset_t signal_mask{};
  uint32_t clock_reads = 0;
  GuardedLocals guarded_locals;
};

inline Thread& self() {
  return static_cast<Thread&>(scheduler().running_thread());
}

// Makes the native stack the main thread. Libraries' constructors run on it.
void adopt_main_thread();
// Moves the main thread to a stack that can be rolled back, and runs `body` there.
[[noreturn]] void restart_main_thread(void (*body)(void*), void* argument);
// Runs the program's main function, or a thread's, so that pthread_exit can leave it.
// Returns false if it was left that way.
bool run_to_exit_or_return(const std::function<void()>& function);

// By slot; some have finished.
std::span<Thread* const> threads();
// Null if there is no such thread, or no longer.
Thread* thread_with(pthread_t handle);
int system_id_of(const Thread& thread);
// Above Linux's largest, 2^22, so that a call which we let through reaches no real process by it.
inline constexpr int kProcessId = 4'242'000;
// The thread-local storage of the main thread, which is the process's own.
std::span<const Range> main_thread_locals();
// The lowest address of a slot's stack that holds anything of value.
Address lowest_live_address(size_t slot);

// These return 0 or an error number, as pthreads do.
int create_thread(pthread_t& handle, void* (*function)(void*), void* argument, uint64_t stack_bytes,
                  bool detached);
int join_thread(pthread_t handle, void** result, Time deadline);
int detach_thread(pthread_t handle);

void set_key_destructor(pthread_key_t key, void (*destructor)(void*));
// A thread's last callbacks, such as that of promise::set_value_at_thread_exit, can lie in a
// library without probes and use atomics there. It is then ordered with all other threads.
void order_if_unseen();
void run_thread_local_destructors();
[[noreturn]] void finish_thread();

}  // namespace heddle::sim::host
