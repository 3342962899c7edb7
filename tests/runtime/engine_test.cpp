#include <future>
#include <latch>
#include <thread>

#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

void with_engine(const std::function<void(Engine&)>& body, const EngineOptions& options = {}) {
  explore({.runs = 100, .needs_gpu = false}, [&] {
    Engine engine(options);
    body(engine);
  });
}

Request touching(std::vector<Use> uses) {
  return {.uses = std::move(uses)};
}

void throw_boom(runtime::Run& /*run*/) {
  throw Error("boom");
}

TEST(Engine, OrdersWritesAndReadsAsPushed) {
  for (const EngineKind kind : {EngineKind::kThreaded, EngineKind::kNaive}) {
    with_engine(
        [](Engine& engine) {
          Variable variable;
          int value = 0;
          std::array<int, 3> seen{};
          for (int& slot : seen) {
            engine.push(touching({{&variable, Access::kWrite}}),
                        [&](runtime::Run&) { value = 2 * value + 1; });
            engine.push(touching({{&variable, Access::kRead}}),
                        [&](runtime::Run&) { slot = value; });
          }
          engine.wait_all();
          EXPECT_EQ(seen, (std::array{1, 3, 7}));
        },
        {.kind = kind});
  }
}

TEST(Engine, RunsReadersTogether) {
  with_engine([](Engine& engine) {
    Variable variable;
    std::latch both(2);
    std::atomic<int> met = 0;
    for (int reader = 0; reader < 2; ++reader) {
      engine.push(touching({{&variable, Access::kRead}}), [&](runtime::Run&) {
        both.arrive_and_wait();
        ++met;
      });
    }
    engine.wait_all();
    EXPECT_EQ(met, 2);
  });
}

TEST(Engine, PoisonTravelsUntilItIsOverwritten) {
  with_engine([](Engine& engine) {
    Variable source;
    Variable result;
    bool ran = false;
    engine.push(touching({{&source, Access::kWrite}}), throw_boom);
    engine.push(touching({{&source, Access::kRead}, {&result, Access::kOverwrite}}),
                [&](runtime::Run&) { ran = true; });
    EXPECT_EQ(error_of<Error>([&] { engine.wait(result); }), "boom");
    EXPECT_EQ(error_of<Error>([&] { engine.wait(source); }), "boom");
    EXPECT_FALSE(ran);
    engine.push(touching({{&result, Access::kOverwrite}}), [&](runtime::Run&) { ran = true; });
    engine.wait(result);
    EXPECT_TRUE(ran);
    EXPECT_EQ(error_of<Error>([&] { engine.wait_all(); }), "");
  });
}

TEST(Engine, WaitAllThrowsAnUnseenErrorOnce) {
  with_engine([](Engine& engine) {
    engine.push({}, throw_boom);
    EXPECT_EQ(error_of<Error>([&] { engine.wait_all(); }), "boom");
    EXPECT_EQ(error_of<Error>([&] { engine.wait_all(); }), "");
  });
}

TEST(Engine, DeletesAfterTheLastUseEvenIfPoisoned) {
  with_engine([](Engine& engine) {
    auto* variable = new Variable;
    std::vector<int> order;
    engine.push(touching({{variable, Access::kWrite}, {variable, Access::kRead}}),
                [&](runtime::Run& run) {
                  order.push_back(1);
                  throw_boom(run);
                });
    engine.retire(*variable, [&, variable](auto) {
      order.push_back(2);
      delete variable;
    });
    engine.drain();
    EXPECT_EQ(order, (std::vector{1, 2}));
  });
}

TEST(Engine, AnAsynchronousOperationLastsUntilItsCompletion) {
  with_engine([](Engine& engine) {
    Variable variable;
    std::promise<Completion> begun;
    int value = 0;
    engine.push({.uses = {{&variable, Access::kWrite}}, .asynchronous = true},
                [&](runtime::Run& run) { begun.set_value(run.completion); });
    engine.push(touching({{&variable, Access::kWrite}}), [&](runtime::Run&) { value *= 2; });
    const Completion done = begun.get_future().get();
    value = 21;
    done();
    engine.wait_all();
    EXPECT_EQ(value, 42);
  });
}

TEST(Engine, BoundsPendingWork) {
  with_engine(
      [](Engine& engine) {
        Variable variable;
        std::atomic<int> finished = 0;
        for (int pushed = 1; pushed <= 6; ++pushed) {
          engine.push(touching({{&variable, Access::kWrite}}), [&](runtime::Run&) { ++finished; });
          EXPECT_LE(pushed - finished, 2);
        }
        engine.wait_all();
      },
      {.max_pending = 2});
}

TEST(Engine, RefusesAWaitInsideABody) {
  with_engine([](Engine& engine) {
    engine.push({}, [&](runtime::Run&) { engine.wait_all(); });
    expect_text(error_of<Error>([&] { engine.wait_all(); }), "from an operation's body");
  });
}

TEST(Engine, FinishesItsWorkWhenDestroyed) {
  explore({.runs = 100, .needs_gpu = false}, [] {
    std::atomic<int> count = 0;
    {
      Engine engine;
      engine.push({}, [&](runtime::Run&) { engine.push({}, [&](runtime::Run&) { ++count; }); });
    }
    EXPECT_EQ(count, 1);
  });
}

}  // namespace
}  // namespace heddle::runtime
