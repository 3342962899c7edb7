#include "sim/host/thread.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <csetjmp>

#include "sim/host/checks/races.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/memory.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/stacks.hpp"
#include "sim/process/thread_block.hpp"

// glibc's clean-up records, which <pthread.h> declares for C only.
extern "C" {
void __pthread_register_cancel(__pthread_unwind_buf_t* buffer);
void __pthread_unregister_cancel(__pthread_unwind_buf_t* buffer);
}

namespace heddle::sim::host {
namespace {

struct Threads {
  Fiber native;
  std::vector<Range> main_locals;
  std::vector<Thread*> by_slot;
  std::vector<size_t> free_slots;
  std::vector<void (*)(void*)> key_destructors;
  int made = 0;
  int alive = 1;  // Not counting service threads.
};

constinit Threads all;

Address object_of(const Thread& thread) {
  return reinterpret_cast<Address>(&thread);
}

size_t take_slot() {
  // A thread that has finished may still lend its stack to the streams.
  for (size_t& slot : all.free_slots) {
    Thread& previous = *all.by_slot[slot];
    if (&previous.fiber == &Fiber::running()) continue;
    previous.fiber.abandon();
    checks::forget_stack_accesses(slot);
    std::swap(slot, all.free_slots.back());
    all.free_slots.pop_back();
    return previous.slot;
  }
  if (all.by_slot.size() == stacks::kSlots) {
    report_and_stop({Cause::kUntypedLimit,
                     fmt::format("The program has more than {} threads at once, counting those "
                                 "that have ended and were never joined. Heddle's limit is {}.",
                                 stacks::kSlots, stacks::kSlots),
                     {{scheduler().current().name(), "starts one more", sites().always_here()}}});
  }
  all.by_slot.push_back(nullptr);
  return all.by_slot.size() - 1;
}

void give_slot(Thread& thread, uint64_t stack_bytes) {
  thread.slot = take_slot();
  all.by_slot[thread.slot] = &thread;
  const Range space = stacks::open(thread.slot, stack_bytes + thread_block::size());
  thread.stack = {space.begin, space.end - thread_block::size()};
  thread.handle = thread_block::make(space.end, system_id_of(thread));
}

void retire(Thread& thread) {
  thread.handle = 0;
  if (thread.slot != 0) all.free_slots.push_back(thread.slot);
}

void run_thread(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  if (thread.service) {
    thread.service();
  } else {
    run_to_exit_or_return([&] { thread.result = thread.function(thread.argument); });
  }
  finish_thread();
}

Thread& start_thread(std::string name, uint64_t stack_bytes) {
  Thread& thread = *new Thread(std::move(name));
  scheduler().add(thread);
  give_slot(thread, stack_bytes);
  thread.fiber.start(thread.stack, thread.handle, run_thread, &thread);
  thread.set_next_step({"start", Step::kPrivate}, SiteId::kNone);
  expect_several_threads();
  scheduler().wake(thread);
  scheduler().progress();
  return thread;
}

void run_key_destructors() {
  bool again = true;
  for (int round = 0; again && round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    again = false;
    for (pthread_key_t key = 0; key < all.key_destructors.size(); ++key) {
      void* value = all.key_destructors[key] != nullptr ? pthread_getspecific(key) : nullptr;
      if (value == nullptr) continue;
      pthread_setspecific(key, nullptr);
      self().is_unseen = !is_race_checked(reinterpret_cast<Address>(all.key_destructors[key]));
      order_if_unseen();
      const ProgramScope program;
      all.key_destructors[key](value);
      again = true;
    }
  }
}

}  // namespace

std::optional<Party> Thread::waiting_for() {
  if (finished() || explanation == nullptr) return std::nullopt;
  return Party{name(), "waits " + (*explanation)(), next_site()};
}

void adopt_main_thread() {
  all.native.adopt_native();
  thread_block::capture_template(Fiber::library_code());
  Thread& main = *new Thread("the main thread");
  main.attach(all.native);
  scheduler().add(main);
  give_slot(main, stacks::kDefaultBytes);
  for (const LoadedModule& module : loaded_modules()) {
    if (module.extent != own_module()) all.main_locals.push_back(module.thread_locals);
  }
  // The thread's record holds the values of pthread keys.
  all.main_locals.push_back(Range::at(__builtin_thread_pointer(), stacks::top_of(0) - main.handle));
}

void restart_main_thread(void (*body)(void*), void* argument) {
  Thread& main = self();
  main.fiber.start(main.stack, 0, body, argument);
  main.attach(main.fiber);
  main.fiber.resume();
  __builtin_unreachable();
}

// glibc's pthread_exit unwinds the stack, runs C clean-up handlers, and jumps to this record.
bool run_to_exit_or_return(const std::function<void()>& function) {
  __pthread_unwind_buf_t record;
  if (__sigsetjmp_cancel(record.__cancel_jmp_buf, 0) != 0) {
    detail::inside = true;
    return false;
  }
  __pthread_register_cancel(&record);
  {
    const ProgramScope program;
    function();
  }
  __pthread_unregister_cancel(&record);
  return true;
}

std::span<Thread* const> threads() {
  return all.by_slot;
}

Thread* thread_with(pthread_t handle) {
  if (!address_map::kStacks.contains(handle)) return nullptr;
  const size_t slot = stacks::slot_at(handle);
  return slot < all.by_slot.size() && all.by_slot[slot]->handle == handle ? all.by_slot[slot]
                                                                          : nullptr;
}

int system_id_of(const Thread& thread) {
  return kProcessId + static_cast<int>(index_of(thread.id()));
}

std::span<const Range> main_thread_locals() {
  return all.main_locals;
}

Address lowest_live_address(size_t slot) {
  const Thread& thread = *all.by_slot[slot];
  // Boost keeps a fiber's record, and its first frame, at the top of the stack.
  return std::min(thread.fiber.stack_pointer(), thread.stack.end - 1024);
}

int create_thread(pthread_t& handle, void* (*function)(void*), void* argument, uint64_t stack_bytes,
                  bool detached) {
  if (stack_bytes > stacks::kMaxBytes) {
    refuse("a thread stack of more than 512 MiB", "Ask for a smaller one.");
  }
  Thread& creator = self();
  // The simulator's own frames share the stack, so a small one would overflow where it does not.
  Thread& thread = start_thread("thread " + std::to_string(++all.made),
                                std::max(stack_bytes, stacks::kDefaultBytes));
  thread.function = function;
  thread.set_place(reinterpret_cast<Address>(function));
  thread.argument = argument;
  thread.detached = detached;
  thread.signal_mask = creator.signal_mask;
  thread.born = sites().here();
  thread.set_next_step(thread.next_step(), thread.born);
  handle = thread.handle;
  ++all.alive;
  statistics().threads = all.made + 1;

  VectorClock start;
  creator.release(start);
  thread.acquire(start);
  scheduler().point({"go on after starting a thread", Step::kPrivate});
  return 0;
}

Agent& start_service_thread(std::string name, std::function<void()> body) {
  Thread& thread = start_thread(std::move(name), stacks::kDefaultBytes);
  thread.service = std::move(body);
  thread.detached = true;
  return thread;
}

int join_thread(pthread_t handle, void** result, Time deadline) {
  Thread* target = thread_with(handle);
  if (target == nullptr) return ESRCH;
  if (target == &self()) return EDEADLK;
  if (target->detached || target->joiner != nullptr) return EINVAL;
  const Step step = {"join", object_of(*target), true,
                     deadline == kNever ? Step::Role::kAcquires : Step::Role::kPlain};
  target->joiner = &self();
  if (target->finished()) {
    scheduler().point(step);
  } else {
    block(
        step, [&] { return fmt::format("for {} to end", target->name()); }, deadline);
  }
  target->joiner = nullptr;
  if (!target->finished()) return ETIMEDOUT;
  self().acquire(target->clock());
  if (result != nullptr) *result = target->result;
  retire(*target);
  return 0;
}

int detach_thread(pthread_t handle) {
  Thread* target = thread_with(handle);
  if (target == nullptr) return ESRCH;
  if (target->detached) return EINVAL;
  target->detached = true;
  if (target->finished()) retire(*target);
  return 0;
}

void set_key_destructor(pthread_key_t key, void (*destructor)(void*)) {
  if (key >= all.key_destructors.size()) all.key_destructors.resize(key + 1);
  all.key_destructors[key] = destructor;
}

void order_if_unseen() {
  if (!self().is_unseen) return;
  for (Thread* other : all.by_slot) {
    self().acquire(other->clock());
    other->acquire(self().clock());
  }
}

void run_thread_local_destructors() {
  std::vector<Thread::Destructor>& pending = self().thread_local_destructors;
  while (!pending.empty()) {
    const Thread::Destructor destructor = pending.back();
    pending.pop_back();
    const ProgramScope program;
    destructor.function(destructor.object);
  }
}

void finish_thread() {
  Thread& thread = self();
  run_thread_local_destructors();
  run_key_destructors();
  if (!thread.service && --all.alive == 0) {
    // The process ends with its last thread, and so after all the others.
    for (const Agent* agent : scheduler().agents()) {
      if (agent->is_thread() && agent->finished()) thread.acquire(agent->clock());
    }
    exit_process(0, thread.stack.end);
  }
  scheduler().touch({"end", object_of(thread), true, Step::Role::kReleases});
  scheduler().finish(thread);
  if (thread.joiner != nullptr) scheduler().wake(*thread.joiner);
  if (thread.detached) retire(thread);
  scheduler().leave();
}

void block(Step step, const Explanation& explanation, Time deadline) {
  Thread& thread = self();
  thread.explanation = &explanation;
  scheduler().suspend(thread);
  if (deadline != kNever) scheduler().set_alarm(thread, deadline);
  scheduler().point(step);
  if (deadline != kNever) scheduler().set_alarm(thread, kNever);
  thread.explanation = nullptr;
}

void idle() {
  scheduler().suspend(self());
  scheduler().point({"wake", Step::kPrivate});
}

}  // namespace heddle::sim::host
