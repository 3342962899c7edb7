// Worlds that follow one another in one process share nothing.
#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "sim/host/clocks.hpp"
#include "sim/host/entropy.hpp"
#include "sim/host/heap.hpp"
#include "sim/host/locks.hpp"
#include "sim/host/mappings.hpp"
#include "sim/host/thread.hpp"
#include "tests/sim/support/test_world.hpp"

namespace heddle::sim {
namespace {

// All that a program can learn of its world. It leaves its mark on each thing that it looks at.
std::vector<uint64_t> look_around() {
  std::vector<uint64_t> seen;
  const auto look_at = [&](void* memory, size_t bytes) {
    auto* last = static_cast<uint8_t*>(memory) + bytes - 1;
    seen.push_back(reinterpret_cast<Address>(memory));
    seen.push_back(std::exchange(*last, 0xab));
  };
  const Execution execution = test::run([&] {
    const pthread_t thread = test::start_thread([&] { look_at(host::allocate(24, 16), 24); });
    test::join(thread);
    look_at(host::allocate(100, 16), 100);
    look_at(host::allocate(3 << 20, 16), 3 << 20);
    look_at(host::allocate_driver_block(4096, 4096, "pinned block"), 4096);
    look_at(host::map_anonymous(8192, host::PageState::kWritable), 8192);
    uint64_t random = 0;
    host::draw_entropy(std::as_writable_bytes(std::span(&random, 1)));
    seen.insert(seen.end(), {thread, random, scheduler().agents().size(), scheduler().now()});
  });
  EXPECT_TRUE(execution.findings.empty());
  seen.insert(seen.end(), {execution.trace_hash, execution.statistics.threads});
  return seen;
}

TEST(Worlds, LookAlikeToAProgram) {
  const std::vector<uint64_t> first = look_around();
  EXPECT_EQ(look_around(), first);
  EXPECT_EQ(look_around(), first);
}

TEST(Worlds, ForgetWhoHeldALock) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  for (int world = 0; world < 2; ++world) {
    int result = -1;
    test::run([&] { result = host::lock(mutex, 0); });
    EXPECT_EQ(result, 0);
  }
}

TEST(Worlds, ForgetWhoWroteAVariable) {
  int variable = 0;
  test::run([&] { test::join(test::start_thread([&] { test::store(variable, 1); })); });
  const Execution second = test::run([&] {
    const pthread_t thread = test::start_thread([] {});
    test::store(variable, 2);
    test::join(thread);
  });
  EXPECT_TRUE(second.findings.empty());
}

TEST(Worlds, ForgetFindingsSettingsAndExitHandlers) {
  int handlers_run = 0;
  const Execution first = test::run(
      [&] {
        host::at_exit([&] { ++handlers_run; });
        host::sleep_until(kNever);
      },
      {.settings = {.cpus = 7}});
  ASSERT_EQ(first.findings.size(), 1U);
  EXPECT_EQ(first.findings[0].cause, Cause::kAllBlocked);

  const Execution second = test::run([&] {
    EXPECT_EQ(settings().cpus, Settings().cpus);
    host::at_exit([&] { handlers_run += 10; });
  });
  EXPECT_TRUE(second.findings.empty());
  EXPECT_EQ(handlers_run, 10);
}

TEST(Worlds, CanBeAbandonedWithThreadsInAnyState) {
  for (int world = 0; world < 200; ++world) {
    const Execution execution = test::run([] {
      const std::vector<int> never_destroyed(100);
      host::start_service_thread("a service", [] { host::idle(); });
      test::start_thread([] { host::sleep_until(kNever); });
      test::join(test::start_thread([] {}));
      test::start_thread([] {});  // It takes the joined thread's slot, and never begins.
    });
    ASSERT_TRUE(execution.findings.empty());
    ASSERT_EQ(execution.statistics.threads, 4U);
  }
}

TEST(Worlds, NeedNotRunAnything) {
  for (int world = 0; world < 2; ++world) {
    const test::TestWorld unused;
    EXPECT_EQ(scheduler().agents().size(), 1U);
  }
}

}  // namespace
}  // namespace heddle::sim
