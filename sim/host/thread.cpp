#include "sim/host/thread.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <csetjmp>
#include <memory>

#include "sim/base/assert.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/host/exit.hpp"
#include "sim/host/locks.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/stack_size.hpp"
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

constexpr const char* kMainThreadName = "the main thread";

struct Threads {
  ~Threads() {
    for (Thread* thread : by_slot) thread->fiber.abandon();
  }

  std::vector<std::unique_ptr<Thread>> owned;
  std::vector<Thread*> by_slot;
  std::vector<size_t> free_slots;
  bool have_thread_locals = false;
  std::vector<Range> main_locals;
  std::vector<void (*)(void*)> key_destructors;  // By pthread key.
  int created = 0;                               // By the program.
  int alive = 1;                                 // Not counting service threads.
};

Address object_of(const Thread& thread) {
  return reinterpret_cast<Address>(&thread);
}

size_t take_slot(Threads& all) {
  // The running fiber may be a finished thread's, on whose stack streams still take their steps.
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
    report_and_stop(
        {Cause::kTooManyThreads,
         fmt::format("The program has more than {} threads at once, counting those "
                     "that have ended and were never joined. Heddle's limit is {}.",
                     stacks::kSlots, stacks::kSlots),
         {party(scheduler().current(), Role::kActs, "starts one more", sites().always_here())}});
  }
  all.by_slot.push_back(nullptr);
  return all.by_slot.size() - 1;
}

uint64_t thread_block_bytes() {
  return state<Threads>().have_thread_locals ? thread_block::size() : address_map::kPage;
}

void open_stack_of(Thread& thread) {
  // One more page allows for the frames of probes and of replaced functions, and for our own
  // thread-locals. All that the simulator does beyond that goes into the stack's reserve.
  uint64_t bytes = thread.stack_request.bytes + address_map::kPage;
  if (thread.slot == 0) bytes += thread_block_bytes();  // The main thread's block is extra.
  const Range space = stacks::open(thread.slot, bytes);
  thread.stack = {space.begin, space.end - thread_block_bytes()};
}

// A thread owns the memory that it was given for its stack, from its start to its end.
void use_given_stack(Thread& thread) {
  if (const Address top = thread.stack_request.given_top; top != 0) {
    access(thread, {top - sizeof(Address), top}, Access::kWrite, thread.next_site());
  }
}

// It starts blocked, with a slot, a stack and a handle.
Thread& add_thread(std::string name, const StackRequest& stack) {
  Threads& all = state<Threads>();
  Thread& thread = *all.owned.emplace_back(std::make_unique<Thread>(std::move(name)));
  scheduler().add(thread);
  thread.slot = take_slot(all);
  all.by_slot[thread.slot] = &thread;
  thread.stack_request = stack;
  open_stack_of(thread);
  thread.handle =
      all.have_thread_locals ? thread_block::make(stacks::top_of(thread.slot)) : thread.stack.end;
  return thread;
}

void free_slot_of(Thread& thread) {
  HEDDLE_ASSERT(thread.finished());
  thread.handle = 0;
  if (thread.slot != 0) state<Threads>().free_slots.push_back(thread.slot);
}

void run_thread(void* argument) {
  Thread& thread = *static_cast<Thread*>(argument);
  if (thread.service) {
    thread.service();
  } else {
    use_given_stack(thread);
    run_to_exit_or_return([&] { thread.result = thread.function(thread.argument); });
  }
  finish_thread();
}

Thread& start_thread(std::string name, const StackRequest& stack) {
  Thread& thread = add_thread(std::move(name), stack);
  const Address thread_pointer = state<Threads>().have_thread_locals ? thread.handle : 0;
  thread.fiber.start(thread.stack, thread_pointer, run_thread, &thread);
  thread.set_next_step({"start", Step::kPrivate}, SiteId::kNone);
  expect_several_threads();
  scheduler().wake(thread);
  scheduler().progress();
  return thread;
}

void run_key_destructors() {
  const Threads& all = state<Threads>();
  bool again = true;
  for (int round = 0; again && round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    again = false;
    for (pthread_key_t key = 0; key < all.key_destructors.size(); ++key) {
      void* value = all.key_destructors[key] != nullptr ? pthread_getspecific(key) : nullptr;
      if (value == nullptr) continue;
      pthread_setspecific(key, nullptr);
      self().ends_without_probes =
          !is_race_checked(reinterpret_cast<Address>(all.key_destructors[key]));
      order_if_ending_without_probes();
      const ProgramScope program;
      all.key_destructors[key](value);
      again = true;
    }
  }
}

}  // namespace

std::optional<Party> Thread::waiting_for() {
  if (finished() || explanation == nullptr) return std::nullopt;
  Wait wait = (*explanation)();
  Party waiter = party(*this, Role::kWaits, "waits " + wait.what, next_site());
  waiter.awaited = std::move(wait.awaited);
  return waiter;
}

void adopt_main_thread() {
  Threads& all = state<Threads>();
  HEDDLE_ASSERT(scheduler().agents().empty());
  Fiber& native = Fiber::native();  // This makes the thread-local storage that Boost must share.
  thread_block::capture_template(Fiber::library_code());
  all.have_thread_locals = true;
  Thread& main = add_thread(kMainThreadName, {stack_size::of_main_thread()});
  main.attach(native);
  for (const LoadedModule& module : loaded_modules()) {
    if (module.extent != own_module()) all.main_locals.push_back(module.thread_locals);
  }
  // The thread's record holds the values of pthread keys.
  all.main_locals.push_back(Range::at(__builtin_thread_pointer(), stacks::top_of(0) - main.handle));
}

void adopt_main_thread_without_thread_locals() {
  HEDDLE_ASSERT(scheduler().agents().empty());
  add_thread(kMainThreadName, {}).attach(Fiber::native());
}

void restart_main_thread(void (*body)(void*), void* argument) {
  Thread& main = self();
  main.fiber.start(main.stack, 0, body, argument);
  main.attach(main.fiber);
  main.fiber.resume();
}

void grow_main_stack(uint64_t bytes) {
  Thread& main = *threads()[0];
  main.stack_request.bytes = std::max(main.stack_request.bytes, bytes);
  open_stack_of(main);
}

// glibc's pthread_exit unwinds the stack, runs C clean-up handlers, and jumps to this record.
bool run_to_exit_or_return(const std::function<void()>& function) {
  if (!state<Threads>().have_thread_locals) {
    const ProgramScope program;  // glibc's list of records would be shared, so none is added.
    function();
    return true;
  }
  __pthread_unwind_buf_t record;
  if (__sigsetjmp_cancel(record.__cancel_jmp_buf, 0) != 0) {
    detail::on_program_side = false;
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
  return state<Threads>().by_slot;
}

Thread* thread_with(pthread_t handle) {
  if (!address_map::kStacks.contains(handle)) return nullptr;
  const size_t slot = stacks::slot_at(handle);
  const std::span<Thread* const> by_slot = threads();
  return slot < by_slot.size() && by_slot[slot]->handle == handle ? by_slot[slot] : nullptr;
}

int system_id_of(const Thread& thread) {
  return kProcessId + static_cast<int>(index_of(thread.id()));
}

std::span<const Range> main_thread_locals() {
  return state<Threads>().main_locals;
}

Address lowest_live_address(size_t slot) {
  const Thread& thread = *threads()[slot];
  // Boost keeps a fiber's record, and its first frame, at the top of the stack.
  return std::min(thread.fiber.stack_pointer(), thread.stack.end - 1024);
}

int create_thread(pthread_t& handle, void* (*function)(void*), void* argument,
                  const StackRequest& stack, bool detached) {
  if (stack.bytes > stacks::kMaxBytes) {
    refuse("a thread stack of more than 512 MiB", "Ask for a smaller one.");
  }
  if (stack.bytes < thread_block_bytes()) return EINVAL;
  Threads& all = state<Threads>();
  Thread& creator = self();
  Thread& thread = start_thread("thread " + std::to_string(++all.created), stack);
  thread.function = function;
  thread.set_place(reinterpret_cast<Address>(function));
  thread.argument = argument;
  thread.detached = detached;
  thread.signal_mask = creator.signal_mask;
  thread.set_next_step(thread.next_step(), sites().here());
  handle = thread.handle;
  ++all.alive;
  statistics().threads = all.created + 1;

  order::VectorClock start;
  creator.release(start);
  thread.acquire(start);
  scheduler().point({"go on after starting a thread", Step::kPrivate});
  return 0;
}

Agent& start_service_thread(std::string name, std::function<void()> body) {
  return start_service_thread(std::move(name), std::move(body), stack_size::of_new_threads());
}

Agent& start_service_thread(std::string name, std::function<void()> body, uint64_t stack_bytes) {
  Thread& thread = start_thread(
      std::move(name), {std::max(std::min(stack_bytes, stacks::kMaxBytes), thread_block_bytes())});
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
    const auto explain = [&] {
      return Wait(fmt::format("for {} to end", target->name()), {target->id()});
    };
    block(step, explain, deadline);
  }
  target->joiner = nullptr;
  if (!target->finished()) return ETIMEDOUT;
  self().acquire(target->clock());
  if (result != nullptr) *result = target->result;
  free_slot_of(*target);
  return 0;
}

int detach_thread(pthread_t handle) {
  Thread* target = thread_with(handle);
  if (target == nullptr) return ESRCH;
  if (target->detached) return EINVAL;
  target->detached = true;
  if (target->finished()) free_slot_of(*target);
  return 0;
}

void set_key_destructor(pthread_key_t key, void (*destructor)(void*)) {
  Threads& all = state<Threads>();
  if (key >= all.key_destructors.size()) all.key_destructors.resize(key + 1);
  all.key_destructors[key] = destructor;
}

void order_if_ending_without_probes() {
  if (!self().ends_without_probes) return;
  for (Thread* other : threads()) {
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
  abandon_robust_mutexes();
  use_given_stack(thread);
  if (!thread.service && --state<Threads>().alive == 0) {
    // The process exits on its last thread, which is ordered after all the others.
    for (const Agent* agent : scheduler().agents()) {
      if (agent->is_thread() && agent->finished()) thread.acquire(agent->clock());
    }
    exit_process(0, thread.stack.end);
  }
  scheduler().touch({"end", object_of(thread), true, Step::Role::kReleases});
  scheduler().finish(thread);
  if (thread.joiner != nullptr) scheduler().wake(*thread.joiner);
  if (thread.detached) free_slot_of(thread);
  scheduler().leave();
}

void block(Step step, const Explanation& explanation, Time deadline) {
  Thread& thread = self();
  HEDDLE_ASSERT(thread.explanation == nullptr);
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
