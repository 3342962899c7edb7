// The program's threads, each a fiber with its own stack and thread-local storage.
//
// Only one runs at a time, and it gives way only at a scheduling point. A Thread lives as long as
// the world, so that reports can name it after it has finished.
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

// The stack that a thread was asked to have.
struct StackRequest {
  uint64_t bytes = 8 << 20;  // As with glibc, the thread's thread-local storage comes out of these.
  uint64_t guard_bytes = 0;  // Only for pthread_getattr_np: an overflow of any size is found.
  Address given_top = 0;     // If the program gave memory for it. The thread does not run there.
};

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
  size_t slot = 0;  // Numbers its stack and its arena of the heap. A later thread may get it again.
  Range stack;      // What the program may use of it.
  StackRequest stack_request;
  pthread_t handle = 0;     // 0 once it has been joined, or has finished detached.
  std::string system_name;  // As pthread_setname_np gave it.

  void* (*function)(void*) = nullptr;
  void* argument = nullptr;
  void* result = nullptr;
  std::function<void()> service;  // In place of `function`, for the simulator's own threads.

  bool detached = false;
  bool ends_without_probes = false;  // See order_if_ending_without_probes.
  Thread* joiner = nullptr;
  const Explanation* explanation = nullptr;  // While it waits for something.
  // While it waits for a lock with no deadline: the member of that lock which names its holder.
  Thread* const* lock_holder = nullptr;
  std::vector<Destructor> thread_local_destructors;

  SiteId frame = SiteId::kNone;  // The calls that probes have announced, in a detailed execution.
  Address live_frames = 0;       // Once it has begun to exit: frames below this are ours or dead.
  sigset_t signal_mask{};
  uint32_t clock_reads = 0;
  GuardedLocals guarded_locals;

  // Its entry in the LockQueue in which it waits. Entries on the threads' own stacks would all fall
  // into one set of the processor's cache, and every lock and unlock walks them.
  struct LockWait {
    Thread* next = nullptr;
    Time deadline = kNever;
    bool shared = false;
    bool available = false;
  };
  LockWait lock_wait;
};

// The running thread. While a stream takes a step, it is the thread whose stack that step borrows.
inline Thread& self() {
  return static_cast<Thread&>(scheduler().running_thread());
}

// Makes the process's own stack the main thread. Libraries' constructors run on it.
void adopt_main_thread();
// The same for tests inside an ordinary process: all threads share its thread-local storage, and
// none may call pthread_exit.
void adopt_main_thread_without_thread_locals();
// Moves the main thread to a stack that can be rolled back, and runs `body` there. Returns only if
// something resumes Fiber::native().
void restart_main_thread(void (*body)(void*), void* argument);
// Lets the main thread's stack reach at least this size.
void grow_main_stack(uint64_t bytes);
// Runs the program's main function, or a thread's, so that pthread_exit can leave it.
// Returns false if it was left that way.
bool run_to_exit_or_return(const std::function<void()>& function);

// The latest thread in each slot. Some may have finished.
std::span<Thread* const> threads();
// Null if there is no such thread, or no longer.
Thread* thread_with(pthread_t handle);
// What gettid gives.
int system_id_of(const Thread& thread);
// What getpid gives. It is above Linux's largest, 2^22, so it can never name a real process.
inline constexpr int kProcessId = 4'242'000;
// The thread-local storage of the main thread, which is the process's own.
std::span<const Range> main_thread_locals();
// The lowest address of a slot's stack that holds anything of value.
Address lowest_live_address(size_t slot);

// These return 0 or an error number, as pthreads do.
int create_thread(pthread_t& handle, void* (*function)(void*), void* argument,
                  const StackRequest& stack, bool detached);
int join_thread(pthread_t handle, void** result, Time deadline);
int detach_thread(pthread_t handle);

// As in services.hpp, for a service thread whose stack the program can choose.
Agent& start_service_thread(std::string name, std::function<void()> body, uint64_t stack_bytes);

void set_key_destructor(pthread_key_t key, void (*destructor)(void*));
// A thread's last callbacks, such as that of promise::set_value_at_thread_exit, can lie in a
// library without probes and use atomics there. It is then ordered with all other threads.
void order_if_ending_without_probes();
void run_thread_local_destructors();
// Runs the thread's destructors and ends it. The last of the program's threads ends the process.
[[noreturn]] void finish_thread();

}  // namespace heddle::sim::host
