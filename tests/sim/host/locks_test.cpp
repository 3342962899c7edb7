// Mutexes, reader-writer locks and one-time initialisation, and the deadlocks that they cause.
#include "sim/host/locks.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "sim/host/clocks.hpp"
#include "sim/host/once.hpp"
#include "sim/host/thread.hpp"
#include "tests/sim/host/schedules.hpp"

namespace heddle::sim::test {
namespace {

using host::kOnlyTry;
using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;

constexpr bool kForReading = true;
constexpr bool kForWriting = false;
constexpr Time kMinute = 60'000'000'000;

void increment_slowly(int& counter) {
  const int old = load(counter);
  host::yield();
  store(counter, old + 1);
}

// Returns once `count` threads have called it with this counter.
void meet(int& counter, int count) {
  atomic_add(counter, 1);
  while (atomic_load(counter) < count) host::yield();
}

TEST(Mutex, ExcludesAndOrdersItsHoldersInAnyOrder) {
  std::set<std::vector<int>> orders;
  EXPECT_THAT(run_schedules([&] {
                pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
                int counter = 0;
                std::vector<int> order;
                run_threads(3, [&](int number) {
                  EXPECT_EQ(host::lock(mutex, kNever), 0);
                  increment_slowly(counter);
                  order.push_back(number);
                  EXPECT_EQ(host::unlock(mutex), 0);
                });
                EXPECT_EQ(counter, 3);
                orders.insert(order);
              }),
              Each(finds()));
  EXPECT_GE(orders.size(), 4U);
}

TEST(Mutex, DoesNotOrderTheHoldersOfAnother) {
  const auto body = [] {
    std::array<pthread_mutex_t, 2> mutexes{};
    int counter = 0;
    run_threads(2, [&](int number) {
      host::lock(mutexes[number], kNever);
      increment_slowly(counter);
      host::unlock(mutexes[number]);
    });
  };
  for (const Execution& execution : run_schedules(body)) {
    ASSERT_EQ(execution.findings.size(), 1U);
    EXPECT_EQ(execution.findings[0].kind(), Kind::kRace);
  }
}

TEST(Mutex, ThatIsHeldCannotBeTriedAndTimesOut) {
  const auto body = [] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    host::lock(mutex, kNever);
    join(start_thread([&] {
      EXPECT_EQ(host::lock(mutex, kOnlyTry), ETIMEDOUT);
      EXPECT_LT(scheduler().now(), kMinute);
      EXPECT_EQ(host::lock(mutex, kMinute), ETIMEDOUT);
      EXPECT_GE(scheduler().now(), kMinute);
    }));
    host::unlock(mutex);
    EXPECT_EQ(host::destroy(mutex), 0);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
}

TEST(Mutex, ThatIsRecursiveIsFreeAfterAsManyUnlocks) {
  const auto body = [] {
    pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    host::lock(mutex, kNever);
    EXPECT_EQ(host::lock(mutex, kNever), 0);
    host::unlock(mutex);
    join(start_thread([&] { EXPECT_EQ(host::lock(mutex, kOnlyTry), ETIMEDOUT); }));
    host::unlock(mutex);
    join(start_thread([&] { EXPECT_EQ(host::lock(mutex, kOnlyTry), 0); }));
  };
  EXPECT_THAT(run(body), finds());
}

TEST(Mutex, ThatChecksErrorsReturnsThem) {
  const auto body = [] {
    pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    EXPECT_EQ(host::unlock(mutex), EPERM);
    host::lock(mutex, kNever);
    EXPECT_EQ(host::lock(mutex, kNever), EDEADLK);
  };
  EXPECT_THAT(run(body), finds());
}

TEST(Mutex, MustBeUnlockedByItsHolder) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  EXPECT_THAT(run([&] { host::unlock(mutex); }), finds(Cause::kMutexNotLocked));

  const Execution execution = run([&] {
    host::lock(mutex, kNever);
    join(start_thread([&] { host::unlock(mutex); }));
  });
  ASSERT_THAT(execution, finds(Cause::kLockNotHeld));
  EXPECT_THAT(parts_of(execution), ElementsAre(Part{Role::kActs, 1}));
  EXPECT_EQ(execution.findings[0].object.type, Object::Type::kHandle);
  EXPECT_EQ(execution.findings[0].object.address, reinterpret_cast<Address>(&mutex));
}

TEST(Mutex, IsNewOnceItsMemoryIsZeroed) {
  const auto body = [] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    host::lock(mutex, kNever);
    mutex = PTHREAD_MUTEX_INITIALIZER;
    EXPECT_EQ(host::lock(mutex, kOnlyTry), 0);
  };
  EXPECT_THAT(run(body), finds());
}

TEST(SharedLock, AdmitsAllReadersAtOnce) {
  const auto body = [] {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    int inside = 0;
    run_threads(3, [&](int /*number*/) {
      host::lock(lock, kForReading, kNever);
      meet(inside, 3);
      EXPECT_EQ(host::lock(lock, kForWriting, kOnlyTry), ETIMEDOUT);
      host::unlock(lock);
    });
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
}

TEST(SharedLock, KeepsWritersApartFromEveryone) {
  std::set<int> values_read;
  const auto body = [&] {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    int counter = 0;
    run_threads(4, [&](int number) {
      const bool reads = number % 2 == 0;
      host::lock(lock, reads, kNever);
      if (reads) {
        values_read.insert(load(counter));
      } else {
        increment_slowly(counter);
      }
      host::unlock(lock);
    });
    EXPECT_EQ(counter, 2);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
  EXPECT_THAT(values_read, ElementsAre(0, 1, 2));
}

TEST(SharedLock, DoesNotOrderItsReaders) {
  const auto body = [] {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    int counter = 0;
    run_threads(2, [&](int /*number*/) {
      host::lock(lock, kForReading, kNever);
      store(counter, 1);
      host::unlock(lock);
    });
  };
  for (const Execution& execution : run_schedules(body)) {
    ASSERT_EQ(execution.findings.size(), 1U);
    EXPECT_EQ(execution.findings[0].kind(), Kind::kRace);
  }
}

TEST(SharedLock, MustBeUnlockedByAHolder) {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  EXPECT_THAT(run([&] { host::unlock(lock); }), finds(Cause::kLockNotHeld));
}

TEST(Once, LetsOneThreadInitialiseAndOrdersTheOthersAfterIt) {
  const auto body = [] {
    int initialisations = 0;
    const auto flag = reinterpret_cast<Address>(&initialisations);
    run_threads(3, [&](int /*number*/) {
      host::begin_once(flag);
      if (load(initialisations) == 0) increment_slowly(initialisations);
      host::end_once(flag);
    });
    EXPECT_EQ(initialisations, 1);
  };
  EXPECT_THAT(run_schedules(body), Each(finds()));
}

TEST(Deadlock, OfOneThreadAwaitsThatThread) {
  const Execution relocks = run([] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    host::lock(mutex, kNever);
    host::lock(mutex, kNever);
  });
  const Execution reenters = run([] {
    host::begin_once(64);
    host::begin_once(64);
  });
  for (const Execution& execution : {relocks, reenters}) {
    ASSERT_THAT(execution, finds(Cause::kAllBlocked));
    EXPECT_THAT(parts_of(execution), ElementsAre(waits(0, {0})));
  }
}

TEST(Deadlock, AwaitsAHolderThatHasFinished) {
  const Execution execution = run([] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    join(start_thread([&] { host::lock(mutex, kNever); }));
    host::lock(mutex, kNever);
  });
  ASSERT_THAT(execution, finds(Cause::kAllBlocked));
  EXPECT_THAT(parts_of(execution), ElementsAre(waits(0, {1})));
}

TEST(Deadlock, OfWritersAwaitsEveryReader) {
  const auto body = [] {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    int readers = 0;
    run_threads(2, [&](int /*number*/) {
      host::lock(lock, kForReading, kNever);
      host::lock(lock, kForReading, kNever);
      meet(readers, 2);
      host::lock(lock, kForWriting, kNever);
    });
  };
  for (const Execution& execution : run_schedules(body)) {
    ASSERT_THAT(execution, finds(Cause::kAllBlocked));
    std::vector<Part> parts = parts_of(execution);
    for (Part& part : parts) std::ranges::sort(part.awaited);
    EXPECT_THAT(parts, ElementsAre(waits(0, {1}), waits(1, {1, 2}), waits(2, {1, 2})));
  }
}

TEST(Deadlock, OfTwoLocksNeedsAPreemption) {
  const std::vector<Execution> executions = run_schedules([] {
    std::array<pthread_mutex_t, 2> mutexes{};
    run_threads(2, [&](int number) {
      host::lock(mutexes[number], kNever);
      host::lock(mutexes[1 - number], kNever);
      for (pthread_mutex_t& mutex : mutexes) host::unlock(mutex);
    });
  });
  EXPECT_THAT(executions[0], finds());
  EXPECT_THAT(executions, Each(AnyOf(finds(), finds(Cause::kAllBlocked))));
  EXPECT_THAT(executions, Contains(finds(Cause::kAllBlocked)));
}

TEST(Deadlock, OfThreadsThatShareANameGivesTheTrueCycle) {
  const auto body = [] {
    std::array<pthread_mutex_t, 3> mutexes{};
    int holders = 0;
    run_threads(3, [&](int number) {
      host::self().rename("thread 'worker'");
      host::lock(mutexes[number], kNever);
      meet(holders, 3);
      host::lock(mutexes[(number + 2) % 3], kNever);
    });
  };
  for (const Execution& execution : run_schedules(body)) {
    ASSERT_THAT(execution, finds(Cause::kAllBlocked));
    EXPECT_THAT(parts_of(execution),
                ElementsAre(waits(0, {1}), waits(1, {3}), waits(2, {1}), waits(3, {2})));
  }
}

TEST(Deadlock, IsFoundBesideAThreadThatKeepsWorking) {
  const Execution execution = run([] {
    std::array<pthread_mutex_t, 2> mutexes{};
    int holders = 0;
    for (int number = 0; number < 2; ++number) {
      start_thread([&, number] {
        host::lock(mutexes[number], kNever);
        meet(holders, 2);
        host::lock(mutexes[1 - number], kNever);
      });
    }
    for (int work = 0;;) atomic_add(work, 1);
  });
  ASSERT_THAT(execution, finds(Cause::kLockCycle));
  EXPECT_THAT(parts_of(execution), ElementsAre(waits(1, {2}), waits(2, {1}), Part{Role::kRuns, 0}));
}

}  // namespace
}  // namespace heddle::sim::test
