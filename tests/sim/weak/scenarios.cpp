// Lock-free idioms with orders that are too weak and with right ones, and correct programs that a
// stale load could seem to break.
#include <immintrin.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <future>
#include <latch>
#include <memory>
#include <mutex>
#include <semaphore>
#include <thread>

#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;

std::atomic<int> first;
std::atomic<int> second;
std::atomic<int> flag;

void together(const std::function<void()>& one, const std::function<void()>& other) {
  std::thread thread(one);
  other();
  thread.join();
}

// Each of two threads raises its flag, and enters unless it sees the other's.
void exclude_each_other(void (*fence)()) {
  int inside = 0;
  const auto enter = [&](std::atomic<int>& own, std::atomic<int>& other) {
    own.store(1, kRelease);
    fence();
    if (other.load(kAcquire) == 0) ++inside;
  };
  together([&] { enter(first, second); }, [&] { enter(second, first); });
}

// The stores to `first` and `flag` are relaxed, so only `order` can make the first one seen.
void pass_message(const std::function<void()>& publish, const std::function<void()>& order) {
  together(
      [&] {
        first.store(1, kRelaxed);
        flag.store(1, kRelaxed);
        publish();
      },
      [&] {
        while (flag.load(kRelaxed) == 0) std::this_thread::yield();
        order();
        REQUIRE(first.load(kRelaxed) == 1);
      });
}

template <typename Value>
void wait_for_a_release() {
  std::atomic<Value> value = 0;
  together([&] { value.wait(0, kAcquire); },
           [&] {
             value.store(1, kRelease);
             value.notify_one();
           });
}

}  // namespace

BUGGY(relaxed_flag, "crash") {
  together(
      [&] {
        first.store(42, kRelaxed);  // the store that is missed
        flag.store(1, bug ? kRelaxed : kRelease);
      },
      [] {
        while (flag.load(kAcquire) == 0) std::this_thread::yield();
        REQUIRE(first.load(kRelaxed) == 42);  // the stale load
      });
}

BUGGY(seqlock, "crash") {
  together(
      [] {
        for (int round = 0; round < 3; ++round) {
          flag.store(2 * round + 1, kRelaxed);
          std::atomic_thread_fence(kRelease);
          first.store(round + 1, kRelaxed);
          second.store(round + 1, kRelaxed);
          flag.store(2 * round + 2, kRelease);
        }
      },
      [&] {
        const int before = flag.load(kAcquire);
        const int one = first.load(kRelaxed);
        const int other = second.load(kRelaxed);
        if (!bug) std::atomic_thread_fence(kAcquire);
        if (before % 2 == 0 && flag.load(kRelaxed) == before) REQUIRE(one == other);
      });
}

BUGGY(dekker, "race") {
  exclude_each_other(bug ? +[] { std::atomic_thread_fence(std::memory_order_acq_rel); }
                         : +[] { std::atomic_thread_fence(std::memory_order_seq_cst); });
}

BUGGY(late_reset_is_overwritten, "crash") {
  together(
      [&] {
        first.store(1, kRelaxed);
        flag.store(1, bug ? kRelaxed : kRelease);
      },
      [] {
        while (flag.load(kAcquire) == 0) std::this_thread::yield();
        first.store(0, kRelaxed);
      });
  REQUIRE(first == 0);
}

// The sleeper needs no fence, since the kernel has one before it compares the word.
BUGGY(futex_without_fence, "deadlock") {
  together(
      [] {
        first.store(1, kRelaxed);
        while (flag.load(kAcquire) == 0) syscall(SYS_futex, &flag, FUTEX_WAIT, 0, nullptr);
      },
      [&] {
        flag.store(1, bug ? kRelease : std::memory_order_seq_cst);
        if (first.load() != 0) syscall(SYS_futex, &flag, FUTEX_WAKE, 1);
      });
}

BUGGY(weak_swap_in_a_lone_thread, "crash") {
  int expected = 0;
  while (!flag.compare_exchange_weak(expected, 1)) REQUIRE(!bug && expected == 0);  // the weak swap
}

CORRECT(intrinsic_fence, "") {
  exclude_each_other([] { _mm_mfence(); });
}

CORRECT(polling_ends, "") {
  pass_message([] {},
               [] {
                 while (first.load(kRelaxed) == 0) continue;
               });
}

CORRECT(sleep_lets_a_store_arrive, "") {
  pass_message([] {}, [] { usleep(10'000); });
}

CORRECT(future_orders, "") {
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  pass_message([&] { promise.set_value(); }, [&] { future.wait(); });
}

CORRECT(latch_orders, "") {
  std::latch latch(1);
  pass_message([&] { latch.count_down(); }, [&] { latch.wait(); });
}

CORRECT(latch_wakes, "") {
  std::latch latch(2);
  together([&] { latch.arrive_and_wait(); }, [&] { latch.arrive_and_wait(); });
}

CORRECT(barrier_orders, "") {
  std::barrier barrier(2);
  const auto meet = [&] {
    for (int round = 0; round < 3; ++round) barrier.arrive_and_wait();
  };
  pass_message(meet, meet);
}

CORRECT(semaphore_orders, "") {
  std::binary_semaphore semaphore(0);
  pass_message([&] { semaphore.release(); }, [&] { semaphore.acquire(); });
}

CORRECT(atomic_wait_wakes, "") {
  wait_for_a_release<int>();
  wait_for_a_release<char>();
}

CORRECT(one_time_initialisation_orders, "") {
  std::once_flag once;
  const auto use = [&] {
    flag.fetch_add(1, kRelaxed);
    std::call_once(once, [] { first.store(1, kRelaxed); });
    static const int kValue = second.fetch_add(1, kRelaxed) + 1;
    flag.fetch_add(1, kRelaxed);
    REQUIRE(first.load(kRelaxed) == 1 && second.load(kRelaxed) == kValue);
  };
  together(use, use);
}

CORRECT(shared_pointers, "") {
  auto owner = std::make_shared<int>(7);
  const std::weak_ptr<int> observer = owner;
  std::atomic<std::shared_ptr<int>> slot;
  together([&] { slot.store(observer.lock()); },
           [&] {
             owner.reset();
             const std::shared_ptr<int> taken = slot.exchange(nullptr);
             REQUIRE(!taken || *taken == 7);
           });
}

CORRECT(stop_requests, "") {
  const std::jthread thread([](const std::stop_token& token) {
    const std::stop_callback callback(token, [] { first.store(1, kRelaxed); });
    while (!token.stop_requested()) std::this_thread::yield();
  });
}
