#include "sim/host/waits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "sim/host/atomics.hpp"
#include "sim/host/lock_queue.hpp"
#include "sim/host/locks.hpp"
#include "sim/host/sync_object.hpp"

namespace heddle::sim::host {
namespace {

// Threads that sleep until another wakes them. As with a futex, a waker reaches only those sleepers
// whose `bitset` shares a bit with its own.
class Sleepers {
 public:
  // Says whether it was woken, as against timed out or woken for no reason.
  bool sleep(const void* object, uint32_t bitset, const Explanation& explanation, Time deadline) {
    Sleeper sleeper = {&self(), bitset};
    sleepers_.push_back(&sleeper);
    // Waking up commutes with all other steps, unless a timeout can come before the waker.
    block({"wake up", deadline == kNever ? Step::kPrivate : reinterpret_cast<Address>(object)},
          explanation, deadline);
    if (!sleeper.woken) {
      std::erase(sleepers_, &sleeper);
      scheduler().polled();
    }
    return sleeper.woken;
  }

  // Wakes up to `count`, and returns how many. Which ones is a choice.
  int wake(int count, uint32_t bitset) {
    const auto listens = [&](const Sleeper* sleeper) { return (sleeper->bitset & bitset) != 0; };
    auto left = static_cast<int>(std::ranges::count_if(sleepers_, listens));
    count = std::min(count, left);
    const bool all = count == left;
    for (int woken = 0; woken < count; ++woken, --left) {
      auto place = std::ranges::find_if(sleepers_, listens);
      for (uint32_t skip = all ? 0 : scheduler().choose(Choice::kWaiter, left); skip > 0; --skip) {
        place = std::find_if(place + 1, sleepers_.end(), listens);
      }
      Sleeper& sleeper = **place;
      sleepers_.erase(place);
      sleeper.woken = true;
      sleeper.thread->acquire(self().clock());
      scheduler().wake(*sleeper.thread);
    }
    if (count > 0) {
      order::VectorClock unused;  // What the waker does next must not count as before the waking.
      self().release(unused);
      scheduler().progress();
    }
    return count;
  }

  bool has_waiters() const { return !sleepers_.empty(); }
  const Thread& latest() const { return *sleepers_.back()->thread; }

 private:
  struct Sleeper {
    Thread* thread;
    uint32_t bitset;
    bool woken = false;
  };

  std::vector<Sleeper*> sleepers_;
};

constexpr uint32_t kAllBits = ~0U;

// Its attribute is the clock of its time-outs.
struct Condition : Sleepers {
  static constexpr std::string_view kNoun = "condition variable";
};
static_assert(CLOCK_REALTIME == 0, "A static initialiser gives no attributes.");

struct Semaphore {
  static constexpr std::string_view kNoun = "semaphore";

  unsigned value = 0;
  order::VectorClock posted;
  LockQueue queue;

  bool has_waiters() const { return !queue.empty(); }
};

struct Barrier {
  static constexpr std::string_view kNoun = "barrier";

  unsigned parties = 0;
  unsigned arrived = 0;
  order::VectorClock arrivals;
  Sleepers sleepers;

  bool has_waiters() const { return sleepers.has_waiters(); }
};

struct WaitObjects {
  AddressTable<Condition> conditions;
  AddressTable<Sleepers> futexes;
  AddressTable<Semaphore> semaphores;
  AddressTable<Barrier> barriers;
};

Sleepers& model_of(pthread_cond_t& condition) {
  return host::model_of(state<WaitObjects>().conditions, condition);
}

Semaphore& model_of(sem_t& semaphore) {
  return host::model_of(state<WaitObjects>().semaphores, semaphore);
}

Barrier& model_of(pthread_barrier_t& barrier) {
  return host::model_of(state<WaitObjects>().barriers, barrier);
}

}  // namespace

void initialize(pthread_cond_t& condition, clockid_t clock) {
  condition = PTHREAD_COND_INITIALIZER;
  make_object(state<WaitObjects>().conditions, condition, clock);
}

clockid_t clock_of(pthread_cond_t& condition) {
  return Mark(condition).attributes();
}

int wait(pthread_cond_t& condition, pthread_mutex_t& mutex, Time deadline) {
  scheduler().point(step_on("wait on a condition variable", &condition));
  Sleepers& sleepers = model_of(condition);
  if (deadline != kNever) self().guarded_locals.on_use_of_time();
  if (const int error = unlock_in_this_step(mutex); error != 0) return error;
  bool timed_out = false;
  if (scheduler().choose(Choice::kSpuriousWakeUp, 2) == 0) {
    timed_out = !sleepers.sleep(
        &condition, kAllBits, [] { return "on a condition variable"; }, deadline);
  }
  if (const int error = lock(mutex, kNever); error != 0) return error;
  return timed_out ? ETIMEDOUT : 0;
}

void notify(pthread_cond_t& condition, bool all) {
  scheduler().point(step_on(all ? "notify all" : "notify one", &condition));
  model_of(condition).wake(all ? INT_MAX : 1, kAllBits);
}

// glibc's pthread_cond_destroy waits for the waiters to leave, for ever if nobody wakes them. That
// is how a static condition variable hangs a program at exit.
void destroy(pthread_cond_t& condition) {
  const Sleepers& sleepers = model_of(condition);
  if (sleepers.has_waiters()) {
    report({Cause::kConditionVariableInUse,
            "A condition variable was destroyed while a thread waits on it. With glibc the "
            "destructor hangs until that thread wakes.",
            {party(self(), Role::kActs, "destroys it", sites().here())},
            {Object::Type::kHandle, reinterpret_cast<Address>(&condition)}});
  }
  replace_object(&condition);
  destroy_object(condition);
}

int futex_wait(const uint32_t* word, uint32_t expected, uint32_t bitset, Time deadline) {
  scheduler().point(step_on("wait on a futex", word));
  use_object(word);
  read_futex_word(word);
  if (*word != expected) return EAGAIN;
  const auto explain = [] { return "on a futex (a future, latch, semaphore or atomic wait)"; };
  Sleepers& sleepers = state<WaitObjects>().futexes[reinterpret_cast<Address>(word)];
  return sleepers.sleep(word, bitset, explain, deadline) ? 0 : ETIMEDOUT;
}

int futex_wake(const uint32_t* word, int count, uint32_t bitset) {
  scheduler().point(step_on("wake a futex", word));
  order_if_ending_without_probes();
  Sleepers* sleepers = state<WaitObjects>().futexes.find(reinterpret_cast<Address>(word));
  return sleepers != nullptr ? sleepers->wake(count, bitset) : 0;
}

void initialize(sem_t& semaphore, unsigned value) {
  replace_object(&semaphore);
  semaphore = {};
  make_object(state<WaitObjects>().semaphores, semaphore).value = value;
}

void destroy(sem_t& semaphore) {
  if (const Semaphore& counter = model_of(semaphore); counter.has_waiters()) {
    return report_destruction_in_use(&semaphore, Semaphore::kNoun,
                                     waiter_for_object(counter.queue.latest()));
  }
  destroy_object(semaphore);
}

int wait(sem_t& semaphore, Time deadline) {
  Semaphore& counter = model_of(semaphore);
  if (!counter.queue.wait(
          step_on("take from a semaphore", &semaphore), false, counter.value > 0,
          [] { return "on a semaphore"; }, deadline)) {
    return ETIMEDOUT;
  }
  counter.queue.set_available(--counter.value > 0);
  self().acquire(counter.posted);
  scheduler().progress();
  return 0;
}

int post(sem_t& semaphore) {
  scheduler().point(step_on("post to a semaphore", &semaphore, Step::Role::kReleases));
  Semaphore& counter = model_of(semaphore);
  if (counter.value == SEM_VALUE_MAX) return EOVERFLOW;
  ++counter.value;
  self().release(counter.posted);
  counter.queue.set_available(true);
  scheduler().progress();
  return 0;
}

int value_of(sem_t& semaphore) {
  scheduler().point({"read a semaphore", reinterpret_cast<Address>(&semaphore), false});
  return static_cast<int>(model_of(semaphore).value);
}

void initialize(pthread_barrier_t& barrier, unsigned parties) {
  replace_object(&barrier);
  barrier = {};
  make_object(state<WaitObjects>().barriers, barrier).parties = parties;
}

// Threads that the last round has released may still be on their way out. glibc waits for those.
void destroy(pthread_barrier_t& barrier) {
  if (const Barrier& meeting = model_of(barrier); meeting.has_waiters()) {
    return report_destruction_in_use(&barrier, Barrier::kNoun,
                                     waiter_for_object(meeting.sleepers.latest()));
  }
  destroy_object(barrier);
}

bool wait(pthread_barrier_t& barrier) {
  scheduler().point(step_on("arrive at a barrier", &barrier));
  Barrier& meeting = model_of(barrier);
  if (meeting.parties == 0) {
    report({Cause::kBarrierNotSetUp,
            "A barrier was used that pthread_barrier_init has not set up.",
            {party(self(), Role::kActs, "uses it", sites().here())}});
  }
  self().release(meeting.arrivals);
  scheduler().progress();
  if (++meeting.arrived < meeting.parties) {
    const auto explain = [&] {
      return fmt::format("at a barrier that {} of {} threads have reached", meeting.arrived,
                         meeting.parties);
    };
    meeting.sleepers.sleep(&barrier, kAllBits, explain, kNever);
    return false;
  }
  meeting.arrived = 0;
  self().acquire(meeting.arrivals);
  meeting.sleepers.wake(INT_MAX, kAllBits);
  return true;
}

}  // namespace heddle::sim::host
