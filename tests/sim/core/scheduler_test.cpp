// The scheduler by itself: agents with no fiber, beside a main thread that only lets them move.
#include "sim/core/scheduler.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "sim/core/outcome.hpp"
#include "tests/sim/support/test_world.hpp"

namespace heddle::sim {
namespace {

using testing::ElementsAre;

// Takes a number of steps, doing `work` in each, and then finishes.
class Walker final : public Agent {
 public:
  Walker(uint64_t steps, std::function<void()> work)
      : Agent("walker"), steps_(steps), work_(std::move(work)) {
    set_next_step({"walk"}, SiteId::kNone);
    scheduler().add(*this);
  }

  void advance() override {
    work_();
    if (steps_taken() == steps_) scheduler().finish(*this);
  }

 private:
  uint64_t steps_;
  std::function<void()> work_;
};

struct Walkers {
  std::vector<std::unique_ptr<Walker>> all;
};

Walker& add_walker(uint64_t steps, std::function<void()> work) {
  return *state<Walkers>().all.emplace_back(std::make_unique<Walker>(steps, std::move(work)));
}

// A walker that makes progress at each step, and writes its letter into `log`.
void start_writer(uint64_t steps, char letter, std::string& log) {
  scheduler().wake(add_walker(steps, [letter, &log] {
    log += letter;
    scheduler().progress();
  }));
}

void sleep_until(Time time) {
  scheduler().suspend(scheduler().current());
  scheduler().set_alarm(scheduler().current(), time);
  scheduler().point({"sleep"});
}

constexpr Time kHour = 3'600'000'000'000;

// Always picks the candidate with the highest id.
class Newest : public Chooser {
 public:
  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/) override {
    return *candidates.back();
  }
  uint32_t choose(Choice choice, uint32_t options, Address /*subject*/) override {
    return choice == Choice::kLongStall ? 0 : options - 1;
  }
};

std::string order_of_writers(Chooser* chooser, uint64_t* trace_hash = nullptr) {
  std::string log;
  const Execution execution = test::run(
      [&] {
        start_writer(3, 'a', log);
        start_writer(2, 'b', log);
        sleep_until(kHour);
      },
      {.chooser = chooser});
  if (trace_hash != nullptr) *trace_hash = execution.trace_hash;
  return log;
}

TEST(Scheduler, OrdinarilyRunsEachAgentUntilItStops) {
  EXPECT_EQ(order_of_writers(nullptr), "aaabb");
}

TEST(Scheduler, LetsTheChooserPick) {
  Newest newest;
  EXPECT_EQ(order_of_writers(&newest), "bbaaa");
}

TEST(Scheduler, HashesTheOrderOfSteps) {
  Newest newest;
  uint64_t first = 0;
  uint64_t again = 0;
  uint64_t other = 0;
  order_of_writers(nullptr, &first);
  order_of_writers(nullptr, &again);
  order_of_writers(&newest, &other);
  EXPECT_EQ(first, again);
  EXPECT_NE(first, other);
}

TEST(Scheduler, HashesChoicesAndAsksOnlyWhereThereIsOne) {
  const auto hash_after = [](uint32_t options, uint32_t expected, Chooser* chooser) {
    const auto body = [&] { EXPECT_EQ(scheduler().choose(Choice::kWaiter, options), expected); };
    return test::run(body, {.chooser = chooser}).trace_hash;
  };
  Newest newest;
  EXPECT_NE(hash_after(3, 2, &newest), hash_after(3, 0, nullptr));
  EXPECT_EQ(hash_after(1, 0, &newest), test::run([] {}).trace_hash);
}

TEST(Scheduler, RingsAlarmsInOrderAndJumpsToThem) {
  std::vector<Time> hours;
  test::run([&] {
    for (const Time hour : {3, 1, 4, 2}) {
      Walker& walker = add_walker(1, [&] { hours.push_back(scheduler().now() / kHour); });
      scheduler().set_alarm(walker, hour * kHour);
      if (hour == 4) scheduler().set_alarm(walker, kNever);
    }
    sleep_until(5 * kHour);
    hours.push_back(scheduler().now() / kHour);
  });
  EXPECT_THAT(hours, ElementsAre(1, 2, 3, 5));
}

TEST(Scheduler, RingsOnlyAShortAlarmWhileOthersCanMove) {
  const auto rings_first = [](Time delay) {
    bool has_rung = false;
    bool rang_first = false;
    Newest newest;  // The clock is the newest agent.
    test::run(
        [&] {
          scheduler().set_alarm(add_walker(1, [&] { has_rung = true; }), scheduler().now() + delay);
          scheduler().point({"go on"});
          rang_first = has_rung;
        },
        {.chooser = &newest});
    return rang_first;
  };
  EXPECT_TRUE(rings_first(Scheduler::kMaxStall / 2));
  EXPECT_FALSE(rings_first(Scheduler::kMaxStall * 2));
}

TEST(Scheduler, DoesNotLetAChooserStarveAnAgentForOneThatPolls) {
  Newest newest;
  uint64_t polls = 0;
  bool main_moved = false;
  const Execution execution = test::run(
      [&] {
        scheduler().wake(add_walker(1'000'000, [&] {
          polls += main_moved ? 0 : 1;
          scheduler().polled();
        }));
        scheduler().point({"go on"});
        main_moved = true;
        end_execution();
      },
      {.chooser = &newest});
  EXPECT_TRUE(main_moved);
  EXPECT_GT(polls, 1U);
  EXPECT_LT(polls, 100U);
}

TEST(Scheduler, CallsItADeadlockWhenNobodyCanMove) {
  const Execution execution = test::run([] { sleep_until(kNever); });
  EXPECT_EQ(execution.findings.at(0).cause, Cause::kAllBlocked);
}

Execution spin(bool makes_progress) {
  Settings settings;
  settings.max_polls = 500;
  settings.max_steps = 2000;
  return test::run(
      [&] {
        for (;;) {
          makes_progress ? scheduler().progress() : scheduler().polled();
          scheduler().point({"spin"});
        }
      },
      {.settings = settings});
}

TEST(Scheduler, CallsEndlessPollingALivelock) {
  const Execution execution = spin(false);
  EXPECT_EQ(execution.findings.at(0).cause, Cause::kEndlessPolling);
  EXPECT_LT(execution.statistics.steps, 600U);
}

TEST(Scheduler, StopsEndlessProgressAtTheLimitOfSteps) {
  const Execution execution = spin(true);
  EXPECT_EQ(execution.findings.at(0).cause, Cause::kTooManySteps);
  EXPECT_EQ(execution.statistics.steps, 2001U);
}

TEST(Scheduler, NeverWakesAnAgentThatHasFinished) {
  int steps = 0;
  test::run([&] {
    Walker& walker = add_walker(1, [&] { ++steps; });
    for (const Time hour : {1, 2}) {
      scheduler().wake(walker);
      sleep_until(hour * kHour);
    }
  });
  EXPECT_EQ(steps, 1);
}

}  // namespace
}  // namespace heddle::sim
