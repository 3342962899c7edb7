#include "properties/programs/properties.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "properties/programs/pusher.hpp"

namespace heddle::programs {
namespace {

using namespace heddle::runtime;

constexpr size_t kScarceBytes = size_t{16} << 10;

class Violation : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Violation(const Parts&... parts) : std::runtime_error(text(parts...)) {}
};

bool has_user_code(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& step) {
    return step.verb == Verb::kCustom || (step.verb == Verb::kGradient && step.number % 3 == 1);
  });
}

bool may_run_out(const Program& program) {
  if (program.memory != Memory::kJustEnough) return program.memory != Memory::kAmple;
  return program.thread_count() > 1 || has_user_code(program);
}

class Trial {
 public:
  Trial(const Program& program, const Prediction& prediction, const RuntimeOptions& options,
        bool may_run_out)
      : program_(program), prediction_(prediction), may_run_out_(may_run_out), runtime_(options) {
    for (int thread = 0; thread < program.thread_count(); ++thread) pushers_.emplace_back(runtime_);
  }

  // Returns the most memory that was in use on one GPU.
  size_t run() {
    size_t live_after_first_step = 0;
    for (int step = 0; step < program_.steps; ++step) {
      run_step();
      if (program_.exits_early) return peak_in_use();
      wait_for_stragglers();
      const size_t live = total(&MemoryStatistics::live);
      if (step == 0) live_after_first_step = live;
      if (live > live_after_first_step && !may_run_out_) {
        throw Violation("live memory grew from ", live_after_first_step, " to ", live,
                        " bytes when the step was repeated");
      }
    }
    const size_t peak = peak_in_use();
    pushers_.clear();
    expect_all_memory_back();
    return peak;
  }

  void expect_to_work() {
    // The simulator may fail these allocations too, but not one after another for long.
    for (int attempts_left = program_.memory == Memory::kFailing ? 64 : 1;; --attempts_left) {
      try {
        if (full(runtime_, {1}, 7).to_vector() != std::vector<float>{7}) {
          throw Violation("after running out of memory, the runtime gives wrong values");
        }
        return;
      } catch (const OutOfMemory&) {
        if (attempts_left == 1) throw;
      }
    }
  }

 private:
  void run_step() {
    SharedArrays shared;
    for (size_t at = 0; at < shared.size() && program_.uses(Verb::kShare); ++at) {
      shared.at(at) = full(runtime_, {2}, kFirstSharedValues.at(at));
    }
    std::vector<std::exception_ptr> errors(pushers_.size());
    const auto push = [&](int thread) {
      try {
        run_thread(thread, shared);
      } catch (...) {
        errors[thread] = std::current_exception();
      }
    };
    std::vector<std::thread> threads;
    for (int thread = 1; thread < std::ssize(pushers_); ++thread) {
      threads.emplace_back(push, thread);
    }
    push(0);
    for (std::thread& thread : threads) thread.join();
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    if (shared[0].defined() && !program_.exits_early) expect_an_interleaving(shared);
  }

  void run_thread(int thread, const SharedArrays& shared) {
    for (int index = 0; index < std::ssize(prediction_.instructions); ++index) {
      const Instruction& step = prediction_.instructions[index];
      if (step.thread != thread) continue;
      const Observation& expected = prediction_.observations[index];
      // Which errors wait_all finds depends on the other threads, and on what had room to run.
      const bool exact = step.verb != Verb::kWaitAll || (pushers_.size() == 1 && !may_run_out_);
      try {
        const std::vector<float> values = pushers_[thread].run(step, index, shared);
        if (exact && !expected.errors.empty()) {
          throw Violation("instruction ", index, " did not throw the error of instruction ",
                          *expected.errors.begin());
        }
        if (step.verb == Verb::kRead) expect_values(index, values, expected.values);
      } catch (const UserError& error) {
        if (!exact || expected.errors.contains(error.instruction)) continue;
        throw Violation("instruction ", index, " threw the error of instruction ",
                        error.instruction, ", which it should not see");
      } catch (const OutOfMemory& error) {
        if (may_run_out_) continue;
        throw Violation("the program fits, but instruction ", index, " threw: ", error.what());
      }
    }
    pushers_[thread].drop_arrays();
  }

  static void expect_values(int index, const std::vector<float>& actual,
                            const std::vector<float>& expected) {
    if (actual.size() != expected.size()) {
      throw Violation("instruction ", index, " read ", actual.size(), " values, not ",
                      expected.size());
    }
    if (actual == expected) return;
    for (size_t at = 0; at < actual.size(); ++at) {
      if (std::abs(actual[at] - expected[at]) <= 1e-5F * expected[at]) continue;
      throw Violation("instruction ", index, " read ", actual[at], " at ", at, ", not ",
                      expected[at]);
    }
  }

  void expect_an_interleaving(const SharedArrays& shared) const {
    try {
      const SharedValues values = {shared[0].to_vector()[1], shared[1].to_vector()[1]};
      if (prediction_.shared.contains(values)) return;
      throw Violation("no order of the threads leaves the shared arrays at ", values[0], " and ",
                      values[1]);
    } catch (const OutOfMemory&) {
      if (!may_run_out_) throw;
    }
  }

  // Every thread has waited for all; only deletions, and a failure of the shared arrays, can
  // remain.
  void wait_for_stragglers() {
    try {
      runtime_.wait_all();
    } catch (const OutOfMemory&) {
      if (!may_run_out_) throw;
    }
  }

  void expect_all_memory_back() {
    runtime_.wait_all();
    for (const auto account : {&MemoryStatistics::live, &MemoryStatistics::waiting}) {
      if (total(account) == 0) continue;
      throw Violation(total(account), " bytes are still in use after every array was dropped");
    }
    runtime_.empty_cache();
    if (total(&MemoryStatistics::cached) + total(&MemoryStatistics::workspace) != 0) {
      throw Violation("the pool still holds memory after its cache was emptied");
    }
  }

  size_t total(size_t MemoryStatistics::*account) {
    size_t bytes = runtime_.memory(Device::host()).*account + runtime_.memory().*account;
    if (runtime_.gpu_count() > 1) bytes += runtime_.memory(last_gpu()).*account;
    return bytes;
  }

  size_t peak_in_use() {
    return std::max(runtime_.memory().peak_in_use, runtime_.memory(last_gpu()).peak_in_use);
  }

  Device last_gpu() const { return Device::gpu(runtime_.gpu_count() - 1); }

  const Program& program_;
  const Prediction& prediction_;
  bool may_run_out_;
  Runtime runtime_;
  std::vector<Pusher> pushers_;
};

void check_properties(const Program& program, const Prediction& prediction) {
  RuntimeOptions options{.engine = {.kind = program.engine,
                                    .compute_workers = program.workers,
                                    .copy_workers = program.workers,
                                    .max_pending = static_cast<size_t>(program.max_pending)},
                         .pool = {.kind = program.pool}};
  if (program.memory == Memory::kScarce) options.pool.limit = kScarceBytes;
  if (program.memory == Memory::kJustEnough || program.memory == Memory::kOneByteShort) {
    RuntimeOptions one_at_a_time = options;
    one_at_a_time.engine.kind = EngineKind::kNaive;
    options.pool.limit = Trial(program, prediction, one_at_a_time, false).run();
    if (program.memory == Memory::kOneByteShort && options.pool.limit > 0) --options.pool.limit;
  }
  Trial trial(program, prediction, options, may_run_out(program));
  trial.run();
  const bool has_room = options.pool.limit >= Pool::round_up(program.pool, sizeof(float));
  if (may_run_out(program) && !program.exits_early && has_room) trial.expect_to_work();
}

}  // namespace

std::optional<std::string> find_violation(const Program& program, const Prediction& prediction) {
  try {
    check_properties(program, prediction);
  } catch (const std::exception& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace heddle::programs
