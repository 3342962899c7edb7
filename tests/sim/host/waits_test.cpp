// Condition variables, futexes, semaphores and barriers, and what a stuck execution says of them.
#include "sim/host/waits.hpp"

#include <array>
#include <set>

#include "sim/host/checks/deadlock.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/locks.hpp"
#include "sim/host/teams.hpp"
#include "sim/host/thread.hpp"
#include "tests/sim/host/schedules.hpp"

namespace heddle::sim::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;

constexpr Time kHour = 3'600'000'000'000;

// Returns once all other threads are blocked: time leaps so far only when nobody can move.
void let_others_block() {
  host::sleep_until(scheduler().now() + kHour);
}

struct Monitor {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  int tickets = 0;

  void take() {
    host::lock(mutex, kNever);
    while (load(tickets) == 0) host::wait(condition, mutex, kNever);
    store(tickets, tickets - 1);
    host::unlock(mutex);
  }
  void give(int count, bool notifies_all) {
    host::lock(mutex, kNever);
    store(tickets, load(tickets) + count);
    host::unlock(mutex);
    host::notify(condition, notifies_all);
  }
};

TEST(ConditionVariable, WakesAllWaitersUnderEverySchedule) {
  const auto body = [] {
    Monitor monitor;
    run_threads(4, [&](int number) { number == 3 ? monitor.give(3, true) : monitor.take(); });
    EXPECT_EQ(monitor.tickets, 0);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
}

TEST(ConditionVariable, WakesAnyOneWaiterAndNoMore) {
  std::set<int> woken;
  const auto body = [&] {
    Monitor monitor;
    for (int number = 0; number < 3; ++number) {
      start_thread([&, number] {
        monitor.take();
        woken.insert(number);
      });
    }
    let_others_block();
    monitor.give(3, false);
    let_others_block();
    EXPECT_EQ(monitor.tickets, 2);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
  EXPECT_THAT(woken, ElementsAre(0, 1, 2));
}

TEST(ConditionVariable, LosesANotificationThatComesFirst) {
  const std::vector<Execution> executions = run_schedules([] {
    Monitor monitor;
    const pthread_t notifier = start_thread([&] { host::notify(monitor.condition, false); });
    host::lock(monitor.mutex, kNever);
    host::wait(monitor.condition, monitor.mutex, kNever);
    join(notifier);
  });
  EXPECT_THAT(executions[0], finds());
  EXPECT_THAT(executions, Each(AnyOf(finds(), finds(Cause::kAllBlocked))));
  EXPECT_THAT(executions, Contains(finds(Cause::kAllBlocked)));
}

TEST(ConditionVariable, TimesOutOrWakesSpuriouslyAndHoldsTheMutexAgain) {
  std::set<int> results;
  const auto body = [&] {
    Monitor monitor;
    host::lock(monitor.mutex, kNever);
    const int result = host::wait(monitor.condition, monitor.mutex, kHour);
    EXPECT_EQ(scheduler().now() >= kHour, result == ETIMEDOUT);
    results.insert(result);
    host::unlock(monitor.mutex);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
  EXPECT_THAT(results, ElementsAre(0, ETIMEDOUT));
}

TEST(ConditionVariable, MustNotBeDestroyedUnderAWaiter) {
  const auto body = [] {
    Monitor monitor;
    start_thread([&] { monitor.take(); });
    let_others_block();
    host::destroy(monitor.condition);
  };
  EXPECT_THAT(run(body), finds(Cause::kConditionVariableInUse));
}

TEST(Futex, SleepsOnlyOnTheExpectedValueAndWakesByBitset) {
  const auto body = [] {
    const uint32_t word = 7;
    EXPECT_EQ(host::futex_wait(&word, 8, 0b01, kNever), EAGAIN);
    const pthread_t sleeper =
        start_thread([&] { EXPECT_EQ(host::futex_wait(&word, 7, 0b01, kNever), 0); });
    let_others_block();
    EXPECT_EQ(host::futex_wake(&word, 5, 0b10), 0);
    EXPECT_EQ(host::futex_wake(&word, 5, 0b11), 1);
    join(sleeper);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
}

TEST(Semaphore, AdmitsAsManyThreadsAsItsValue) {
  int most_inside = 0;
  const auto body = [&] {
    sem_t semaphore;
    host::initialize(semaphore, 2);
    int inside = 0;
    run_threads(4, [&](int /*number*/) {
      host::wait(semaphore, kNever);
      const int with_this_one = atomic_add(inside, 1) + 1;
      most_inside = std::max(most_inside, with_this_one);
      atomic_add(inside, -1);
      host::post(semaphore);
    });
    EXPECT_EQ(host::value_of(semaphore), 2);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
  EXPECT_EQ(most_inside, 2);
}

TEST(Semaphore, OrdersAPostBeforeTheWaitThatTakesIt) {
  const auto body = [] {
    sem_t semaphore;
    host::initialize(semaphore, 0);
    EXPECT_EQ(host::wait(semaphore, host::kOnlyTry), ETIMEDOUT);
    int message = 0;
    const pthread_t sender = start_thread([&] {
      store(message, 42);
      host::post(semaphore);
    });
    host::wait(semaphore, kNever);
    EXPECT_EQ(load(message), 42);
    join(sender);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
}

TEST(Barrier, OrdersEachRoundBeforeTheNextAndPicksOneThread) {
  const auto body = [] {
    pthread_barrier_t barrier;
    host::initialize(barrier, 3);
    std::array<int, 3> rounds{};
    int picked = 0;
    run_threads(3, [&](int number) {
      for (int round = 1; round <= 2; ++round) {
        store(rounds[number], round);
        if (host::wait(barrier)) ++picked;
        EXPECT_EQ(load(rounds[(number + 1) % 3]), round);
        host::wait(barrier);
      }
    });
    EXPECT_EQ(picked, 2);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
}

TEST(Stuck, AtABarrierThatLacksAThread) {
  const Execution execution = run([] {
    pthread_barrier_t barrier;
    host::initialize(barrier, 3);
    run_threads(2, [&](int /*number*/) { host::wait(barrier); });
  });
  ASSERT_THAT(execution, finds(Cause::kAllBlocked));
  EXPECT_THAT(parts_of(execution), ElementsAre(waits(0, {1}), waits(1), waits(2)));
}

TEST(Stuck, AtAnOpenMpBarrierAwaitsTheMembersThatAreMissing) {
  const auto body = [] {
    host::teams::run_parallel(3, [] {
      if (host::teams::member_number() == 1) host::sleep_until(kNever);
    });
  };
  for (const Execution& execution : run_schedules(body)) {
    ASSERT_THAT(execution, finds(Cause::kAllBlocked));
    EXPECT_THAT(parts_of(execution), ElementsAre(waits(0, {1}), waits(1), waits(2, {1})));
  }
}

TEST(Stuck, InBlockAwaitsWhomTheCallerNamesAndOmitsIdleServices) {
  const Execution execution = run([] {
    const Agent& service = host::start_service_thread("a service", [] { host::idle(); });
    host::block({"wait for the service"}, [&] { return host::Wait("for it", {service.id()}); });
  });
  ASSERT_THAT(execution, finds(Cause::kAllBlocked));
  EXPECT_THAT(parts_of(execution), ElementsAre(waits(0, {1})));
  EXPECT_EQ(execution.findings[0].parties[0].what, "waits for it");
}

TEST(Stuck, InALivelockListsWhoRunsWhatWasBegunAndWhoWaits) {
  const auto body = [] {
    const int flag = 0;
    checks::begin_task(1, "done");
    checks::complete_task(1);
    checks::begin_task(2, "never done");
    join(start_thread([&] {
      while (atomic_load(flag) == 0) host::yield();
    }));
  };
  const Execution execution = run(body, {.settings = {.max_polls = 1000}});
  ASSERT_THAT(execution, finds(Cause::kEndlessPolling));
  EXPECT_THAT(parts_of(execution),
              ElementsAre(Part{Role::kRuns, 1}, Part{Role::kCreated, 0}, waits(0, {1})));
}

}  // namespace
}  // namespace heddle::sim::test
