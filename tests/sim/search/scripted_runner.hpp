// A Runner whose program is a function, run in a new world each time, and a search over one.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "sim/search/recorder.hpp"
#include "sim/search/runner.hpp"
#include "sim/search/strategy.hpp"
#include "tests/sim/support/test_world.hpp"

namespace heddle::sim::test {

class ScriptedRunner final : public Runner {
 public:
  explicit ScriptedRunner(std::function<void()> program, const Settings& settings = {})
      : program_(std::move(program)), settings_(settings) {}

  Execution& run(Chooser& chooser) override { return run(chooser, {}); }
  Execution& run(Chooser& chooser, Recorder::Mode mode) {
    recorder_.reset(chooser, std::move(mode));
    TestWorld world({.settings = settings_, .chooser = &recorder_});
    world.run(program_);
    execution_.collect();
    return execution_;
  }

  const Settings& settings() const { return settings_; }

 private:
  std::function<void()> program_;
  Settings settings_;
  Execution execution_;
  Recorder recorder_{execution_};
};

struct Search {
  std::string_view strategy;
  uint64_t runs = 300;
  uint64_t seed = 1;
  std::optional<uint64_t> preemption_bound;
};

struct SearchResult {
  std::vector<uint64_t> trace_hashes;  // Of the executions that count.
  std::optional<Execution> failing;    // The search stops at the first.
  std::optional<Conclusion> conclusion;
};

inline SearchResult search(ScriptedRunner& runner, const Search& how) {
  Job job;
  job.settings = runner.settings();
  job.strategy = how.strategy;
  job.preemption_bound = how.preemption_bound;
  const std::unique_ptr<Strategy> strategy = make_strategy(job);
  SearchResult result;
  while (result.trace_hashes.size() < how.runs && !result.failing) {
    const uint64_t index = result.trace_hashes.size();
    if (!strategy->begin(index, how.seed << 32 | index)) {
      result.conclusion = strategy->conclusion();
      break;
    }
    const Execution& execution = runner.run(*strategy);
    if (strategy->end()) result.trace_hashes.push_back(execution.trace_hash);
    if (!execution.findings.empty()) result.failing = execution;
  }
  return result;
}

// Runs `body(0)` to `body(count - 1)`, each in a thread, and waits for them.
inline void in_threads(int count, const std::function<void(int)>& body) {
  std::vector<pthread_t> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.push_back(start_thread([&body, index] { body(index); }));
  }
  for (const pthread_t thread : threads) join(thread);
}

// Fails the execution, as a program's own assertion would.
inline void require(bool holds, Cause cause = Cause::kExitStatus) {
  if (!holds) report({cause, "The program failed."});
}

// Two threads add to a counter with a load and a store, so one preemption can lose an update.
inline void lose_an_update(int rounds = 1) {
  int counter = 0;
  in_threads(2, [&](int /*index*/) {
    for (int round = 0; round < rounds; ++round) atomic_store(counter, atomic_load(counter) + 1);
  });
  require(counter == 2 * rounds);
}

}  // namespace heddle::sim::test
