// The threading library. These are built both with and without probes.
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <random>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <utility>
#include <vector>

#define SCENARIO_MAIN
#include "heddle/annotate.h"
#include "tests/support/scenario.hpp"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

static void in_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
}

SCENARIO(opposite_locks, "deadlock") {
  std::mutex locks[2];
  in_threads(2, [&](int index) {
    const std::lock_guard first(locks[index]);
    const std::lock_guard second(locks[1 - index]);  // the second lock
  });
}

SCENARIO(opposite_locks_beside_a_heartbeat, "deadlock") {
  static int beats = 0;
  const std::jthread heart([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++beats) std::this_thread::sleep_for(std::chrono::seconds(1));
  });
  opposite_locks();
}

SCENARIO(a_rare_endless_loop, "") {
  static std::atomic<unsigned> turns = 0;
  const bool loops = std::random_device()() % 500 == 0;
  while (opaque(loops)) ++turns;
}

SCENARIO(scoped_lock_in_opposite_orders, "pass") {
  std::mutex locks[2];
  in_threads(2, [&](int index) { const std::scoped_lock both(locks[index], locks[1 - index]); });
}

SCENARIO(relocking, "deadlock") {
  std::mutex mutex;
  mutex.lock();
  mutex.lock();
}

SCENARIO(unlocking_twice, "api-misuse") {
  std::mutex mutex;
  mutex.lock();
  mutex.unlock();
  mutex.unlock();
}

SCENARIO(recursive_and_timed_mutexes, "pass") {
  std::recursive_timed_mutex mutex;
  const std::lock_guard outer(mutex);
  const std::lock_guard inner(mutex);
  in_threads(1, [&](int) {
    const auto start = Clock::now();
    REQUIRE(!mutex.try_lock() && !mutex.try_lock_for(2h) && Clock::now() - start >= 2h);
  });
}

SCENARIO(try_lock_can_fail, "crash") {
  std::mutex mutex;
  const std::jthread holder([&] { const std::lock_guard lock(mutex); });
  REQUIRE(mutex.try_lock());
  mutex.unlock();
}

SCENARIO(readers_and_writers, "pass") {
  std::shared_timed_mutex mutex;
  int pair[2] = {};
  in_threads(4, [&](int index) {
    if (index < 2) {
      const std::shared_lock lock(mutex);
      REQUIRE(pair[0] == pair[1]);
    } else {
      const std::unique_lock lock(mutex, 1min);
      REQUIRE(lock.owns_lock());
      ++pair[0];
      std::this_thread::yield();
      ++pair[1];
    }
  });
}

SCENARIO(upgrading_a_read_lock, "deadlock") {
  std::shared_mutex mutex;
  mutex.lock_shared();
  mutex.lock();
}

SCENARIO(lost_wake_up, "deadlock") {
  std::mutex mutex;
  std::condition_variable changed;
  const std::jthread waker([&] { changed.notify_one(); });
  std::unique_lock lock(mutex);
  changed.wait(lock);
}

SCENARIO(waiting_without_a_loop, "crash") {
  std::mutex mutex;
  std::condition_variable changed;
  bool ready = false;
  std::unique_lock lock(mutex);
  const std::jthread waker([&] {
    const std::lock_guard held(mutex);
    ready = true;
    changed.notify_one();
  });
  changed.wait(lock);
  REQUIRE(ready);
}

SCENARIO(stopping_a_waiter, "pass") {
  std::mutex mutex;
  std::condition_variable_any changed;
  const std::jthread waiter([&](const std::stop_token& token) {
    std::unique_lock lock(mutex);
    REQUIRE(!changed.wait(lock, token, [] { return false; }));
  });
}

SCENARIO(futures, "pass") {
  std::promise<std::vector<int>> promise;
  const std::shared_future<std::vector<int>> values = promise.get_future();
  auto sum = std::async(std::launch::async, [values] { return values.get()[0] + values.get()[1]; });
  REQUIRE(sum.wait_for(1ms) == std::future_status::timeout);
  promise.set_value({1, 2});
  REQUIRE(sum.wait_for(10s) == std::future_status::ready && sum.get() == 3);
}

SCENARIO(a_promise_kept_at_thread_exit, "pass") {
  std::promise<std::vector<int>> promise;
  auto values = promise.get_future();
  std::thread([kept = std::move(promise)]() mutable {
    kept.set_value_at_thread_exit({7});
  }).detach();
  REQUIRE(values.get()[0] == 7);
}

SCENARIO(a_promise_never_kept, "deadlock") {
  std::promise<void> promise;
  heddle_task_begin(&promise, "keep the promise");
  promise.get_future().wait();
}

SCENARIO(an_error_passed_by_a_future, "pass") {
  struct Error : std::runtime_error {
    using runtime_error::runtime_error;
    std::vector<int> details{1, 2, 3};
  };
  const std::shared_future<void> failed = std::async(std::launch::async, [] { throw Error("no"); });
  in_threads(2, [copy = failed](int) {
    try {
      copy.get();
      REQUIRE(false);
    } catch (const Error& error) {
      REQUIRE(error.details[2] == 3 && std::strlen(error.what()) == 2);
    }
  });
}

SCENARIO(latches_barriers_and_semaphores, "pass") {
  std::latch started(3);
  int phases = 0;
  std::barrier phase(3, [&]() noexcept { ++phases; });
  std::binary_semaphore token(1);
  int total = 0;
  in_threads(3, [&](int) {
    started.arrive_and_wait();
    for (int round = 1; round <= 2; ++round) {
      phase.arrive_and_wait();
      REQUIRE(phases == round);
    }
  });
  in_threads(2, [&](int) {
    token.acquire();
    ++total;
    token.release();
  });
  REQUIRE(total == 2);
}

SCENARIO(atomic_waits, "pass") {
  std::atomic<int> turn = 0;
  in_threads(3, [&](int index) {
    for (int seen = 0; (seen = turn) != index;) turn.wait(seen);
    ++turn;
    turn.notify_all();
  });
}

SCENARIO(posix_barriers_semaphores_and_spin_locks, "pass") {
  pthread_barrier_t barrier;
  sem_t arrived;
  pthread_spinlock_t lock;
  pthread_barrier_init(&barrier, nullptr, 3);
  sem_init(&arrived, 0, 0);
  pthread_spin_init(&lock, 0);
  int count = 0;
  in_threads(3, [&](int) {
    pthread_spin_lock(&lock);
    ++count;
    pthread_spin_unlock(&lock);
    sem_post(&arrived);
    if (pthread_barrier_wait(&barrier) == 0) return;
    for (int taken = 0; taken < count; ++taken) sem_wait(&arrived);
    REQUIRE(count == 3 && sem_trywait(&arrived) == -1 && errno == EAGAIN);
  });
}

SCENARIO(c11_threads, "pass") {
  static mtx_t mutex;
  static cnd_t changed;
  static once_flag once = ONCE_FLAG_INIT;
  static int count = 0;
  mtx_init(&mutex, mtx_plain);
  cnd_init(&changed);
  const auto add = [](void*) {
    call_once(&once, [] { count += 10; });
    mtx_lock(&mutex);
    ++count;
    cnd_signal(&changed);
    mtx_unlock(&mutex);
    return -7;
  };
  thrd_t other;
  REQUIRE(thrd_create(&other, add, nullptr) == thrd_success);
  add(nullptr);
  mtx_lock(&mutex);
  // NOLINTNEXTLINE(bugprone-infinite-loop): the other threads count.
  while (count != 12) cnd_wait(&changed, &mutex);
  REQUIRE(mtx_trylock(&mutex) == thrd_busy);
  mtx_unlock(&mutex);
  int result = 0;
  REQUIRE(thrd_join(other, &result) == thrd_success && result == -7);
}

SCENARIO(one_time_initialisation, "pass") {
  std::once_flag once;
  int attempts = 0;
  in_threads(3, [&](int) {
    static const std::vector<int> table = (std::this_thread::yield(), std::vector{4, 5});
    try {
      std::call_once(once, [&] {
        if (++attempts == 1) throw 1;
      });
    } catch (int) {
      REQUIRE(table[0] == 4);
    }
  });
  REQUIRE(attempts == 2);
}

SCENARIO(each_thread_has_its_own_state, "pass") {
  static std::atomic<int> destroyed = 0;
  struct Local {
    int value = 7;
    ~Local() { ++destroyed; }
  };
  for (int round = 0; round < 2; ++round) {
    in_threads(3, [](int index) {
      thread_local Local local;
      REQUIRE(std::exchange(local.value, index) == 7);
      errno = index;
      try {
        try {
          throw int{index};
        } catch (...) {
          std::this_thread::yield();
          throw;
        }
      } catch (int thrown) {
        REQUIRE(thrown == index && local.value == index && errno == index);
      }
    });
  }
  REQUIRE(destroyed == 6);
}

SCENARIO(pthread_exit_unwinds, "pass") {
  static pthread_key_t key;
  static int steps = 0;
  pthread_key_create(&key, [](void*) { steps *= 10; });
  const auto body = [](void*) -> void* {
    const std::shared_ptr<void> guard(nullptr, [](void*) { ++steps; });
    pthread_setspecific(key, &key);
    pthread_exit(&steps);
  };
  pthread_t thread;
  void* result = nullptr;
  pthread_create(&thread, nullptr, body, nullptr);
  pthread_join(thread, &result);
  REQUIRE(result == &steps && steps == 10);
}

SCENARIO(three_hundred_threads, "pass") {
  std::mutex mutex;
  int count = 0;
  std::latch all_here(300);
  in_threads(300, [&](int) {
    all_here.arrive_and_wait();
    const std::lock_guard lock(mutex);
    ++count;
  });
  REQUIRE(count == 300);
}

SCENARIO(too_many_threads, "limit") {
  for (;;) std::thread([] { std::this_thread::sleep_for(1000h); }).detach();
}

SCENARIO(time_is_virtual, "pass") {
  const auto start = Clock::now();
  std::this_thread::sleep_for(24h);
  while (Clock::now() - start < 24h + 1s) {
  }
  REQUIRE(Clock::now() - start < 24h + 2s);
}

SCENARIO(a_sleep_is_no_synchronisation, "crash") {
  std::atomic<bool> done = false;
  const std::jthread worker([&] { done = true; });
  std::this_thread::sleep_for(10ms);
  REQUIRE(done);
}

SCENARIO(polling_a_sleeper, "pass") {
  std::atomic<bool> done = false;
  const std::jthread worker([&] {
    std::this_thread::sleep_for(3s);
    done = true;
  });
  while (!done) std::this_thread::yield();
}

SCENARIO(polling_for_ever, "livelock") {
  std::mutex mutex;
  for (;; std::this_thread::sleep_for(1ms)) const std::lock_guard lock(mutex);
}

SCENARIO(idle_threads_at_exit, "pass") {
  std::thread([] { std::latch(1).wait(); }).detach();
  std::thread([] {
    for (;;) std::this_thread::sleep_for(1s);
  }).detach();
}
