#include "sim/host/processes.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "sim/host/clocks.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

// The ids of a process's threads follow its own, so its children's begin beyond them.
constexpr int kIdsPerGeneration = 100'000;
static_assert(kIdsPerGeneration > Scheduler::kMaxAgents);

struct Processes {
  ProcessIdentity identity;
  bool has_shared_mapping = false;
};

}  // namespace

ProcessIdentity& process_identity() {
  return state<Processes>().identity;
}

int process_id() {
  return kProcessId + process_identity().id;
}

int parent_process_id() {
  return kProcessId + process_identity().parent_id;
}

bool is_child_process() {
  return process_identity().ending != nullptr;
}

void note_shared_mapping() {
  state<Processes>().has_shared_mapping = true;
}

bool has_shared_mapping() {
  return state<Processes>().has_shared_mapping;
}

int next_child_id() {
  return process_id() + kIdsPerGeneration + process_identity().children_started++;
}

void add_ended_child(int id, int wait_status, Time ended) {
  process_identity().children.push_back({id, wait_status, ended});
}

void become_child(int id, ChildEnding ending) {
  ProcessIdentity& identity = process_identity();
  identity = {.id = id - kProcessId, .parent_id = identity.id, .ending = ending};
  for (Thread* other : threads()) {
    if (other == &self() || other->service) continue;
    // The child has a copy of memory as it stood, so nothing that they did can race with it.
    self().acquire(other->clock());
    if (!other->finished()) scheduler().finish(*other);
  }
}

int wait_for_child(int id, int& wait_status, bool blocks) {
  std::vector<ProcessIdentity::Child>& children = process_identity().children;
  scheduler().point({"wait for a process"});
  for (;;) {
    const auto end_if_wanted = [&](const ProcessIdentity::Child& child) {
      return id <= 0 || child.id == id ? child.ended : kNever;
    };
    const auto first = std::ranges::min_element(children, {}, end_if_wanted);
    if (first == children.end() || end_if_wanted(*first) == kNever) return -ECHILD;
    const ProcessIdentity::Child child = *first;
    if (child.ended <= scheduler().now()) {
      children.erase(first);
      scheduler().progress();
      wait_status = child.wait_status;
      return child.id;
    }
    if (!blocks) {
      scheduler().polled();
      return 0;
    }
    sleep_until(child.ended);
  }
}

void end_if_child(int exit_status) {
  if (is_child_process()) process_identity().ending(W_EXITCODE(exit_status & 0xff, 0));
}

void kill_if_child(int signal) {
  if (is_child_process()) process_identity().ending(W_EXITCODE(0, signal));
}

void crash_if_child(int signal) {
  if (!is_child_process()) return;
  sigdelset(&self().signal_mask, signal);
  {
    const ProgramScope program;
    std::raise(signal);
  }
  kill_if_child(signal);
}

}  // namespace heddle::sim::host
