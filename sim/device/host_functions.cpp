#include "sim/device/host_functions.hpp"

#include <map>

#include "sim/device/driver.hpp"
#include "sim/device/ordering.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

struct Runner {
  Agent* thread = nullptr;
  const std::function<void(cudaError_t)>* job = nullptr;
};

struct Runners {
  std::map<AgentId, Runner> by_stream;
  int running = 0;
  std::vector<Agent*> waiting;
};

Runners& runners() {
  static auto* const state = new Runners();
  return *state;
}

void wait_for_turn() {
  Runners& state = runners();
  if (state.running == 0 || !optional_wait(true)) return;
  while (state.running > 0) {
    state.waiting.push_back(&scheduler().current());
    host::block({"host function", kDriverObject}, [] {
      return "for another stream's host function to return, since CUDA may run one at a time";
    });
  }
}

void serve(Stream& stream, Runner& runner) {
  Agent& thread = scheduler().current();
  Runners& state = runners();
  this_thread().runs_host_functions = true;
  while (true) {
    while (runner.job == nullptr) host::idle();
    scheduler().point({"host function", kDriverObject});
    wait_for_turn();
    ++state.running;
    VectorClock clock;
    stream.release(clock);
    thread.acquire(clock);
    if (!driver().unloaded) (*runner.job)(stream.device().failure);

    scheduler().point({"return from a host function", kDriverObject});
    thread.release(clock);
    stream.acquire(clock);
    runner.job = nullptr;
    --state.running;
    for (Agent* waiter : std::exchange(state.waiting, {})) scheduler().wake(*waiter);
    stream.finish_work();
  }
}

}  // namespace

Work host_function_work(std::function<void(cudaError_t)> body, bool survives_faults) {
  Work work = work_of_call([body = std::move(body)](Stream& stream) {
    Runner& runner = runners().by_stream[stream.id()];
    runner.job = &body;
    if (runner.thread == nullptr) {
      runner.thread = &host::start_service_thread("the host function of " + stream.name(),
                                                  [&] { serve(stream, runner); });
    }
    scheduler().wake(*runner.thread);
    return Progress::kElsewhere;
  });
  work.name = "a host function";
  work.survives_faults = survives_faults;
  return work;
}

Work host_function_work(cudaHostFn_t function, void* argument) {
  require(function != nullptr);
  return host_function_work(
      [=](cudaError_t) {
        const ProgramScope scope;
        function(argument);
      },
      false);
}

}  // namespace heddle::sim::device
