#include "sim/device/host_functions.hpp"

#include <map>

#include "sim/base/assert.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

// The thread that runs one stream's host functions.
struct HostFunctionThread {
  Agent* thread = nullptr;
  const std::function<void(cudaError_t)>* job = nullptr;  // Null while it is idle.
};

struct HostFunctions {
  std::map<AgentId, HostFunctionThread> by_stream;
  std::vector<AgentId> running;  // The threads that are inside a host function.
  std::vector<Agent*> waiting;   // The threads that wait for those to return.
};

void wait_for_turn() {
  HostFunctions& functions = state<HostFunctions>();
  if (functions.running.empty() || !optional_wait(true)) return;
  while (!functions.running.empty()) {
    functions.waiting.push_back(&scheduler().current());
    host::block({"host function", kDriverObject}, [&] {
      return host::Wait(
          "for another stream's host function to return, since CUDA may run one at a time",
          functions.running);
    });
  }
}

void serve(Stream& stream, HostFunctionThread& runner) {
  Agent& thread = scheduler().current();
  HostFunctions& functions = state<HostFunctions>();
  this_thread().runs_host_functions = true;
  while (true) {
    while (runner.job == nullptr) host::idle();
    scheduler().point({"host function", kDriverObject});
    wait_for_turn();
    functions.running.push_back(thread.id());
    order::VectorClock clock;
    stream.release(clock);
    thread.acquire(clock);
    if (!this_process().unloaded) (*runner.job)(stream.device().failure);

    scheduler().point({"return from a host function", kDriverObject});
    thread.release(clock);
    stream.acquire(clock);
    runner.job = nullptr;
    std::erase(functions.running, thread.id());
    for (Agent* waiter : std::exchange(functions.waiting, {})) scheduler().wake(*waiter);
    stream.finish_work();
  }
}

// `body` must call the program inside a ProgramScope.
Work work_on_host_thread(std::function<void(cudaError_t)> body) {
  Work work = work_of_call([body = std::move(body)](Stream& stream) {
    HostFunctionThread& runner = state<HostFunctions>().by_stream[stream.id()];
    HEDDLE_ASSERT(runner.job == nullptr);
    runner.job = &body;
    if (runner.thread == nullptr) {
      runner.thread = &host::start_service_thread("the host function of " + stream.name(),
                                                  [&] { serve(stream, runner); });
    }
    scheduler().wake(*runner.thread);
    return stream.hand_work_to(*runner.thread);
  });
  work.name = "a host function";
  return work;
}

}  // namespace

Work host_function_work(cudaHostFn_t function, void* argument) {
  require(function != nullptr);
  return work_on_host_thread([=](cudaError_t) {
    const ProgramScope scope;
    function(argument);
  });
}

void add_callback(Stream& stream, std::function<void(cudaError_t)> callback) {
  forbid_in_capture(stream);
  Work work = work_on_host_thread([callback = std::move(callback)](cudaError_t status) {
    const ProgramScope scope;
    callback(status);
  });
  work.survives_faults = true;
  enqueue(stream, std::move(work));
}

}  // namespace heddle::sim::device
