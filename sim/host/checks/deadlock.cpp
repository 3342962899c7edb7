#include "sim/host/checks/deadlock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "sim/base/address_table.hpp"
#include "sim/base/units.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::checks {
namespace {

struct Task {
  std::string name;
  const Agent* starter = nullptr;  // Null once it has completed.
  SiteId site = SiteId::kNone;
};

constinit AddressTable<Task> tasks;
constinit std::vector<const Task*> tasks_in_order;

std::vector<Party> unfinished_tasks() {
  constexpr size_t kMostListed = 12;
  std::vector<Party> parties;
  for (const Task* task : tasks_in_order) {
    if (task->starter == nullptr || parties.size() == kMostListed) continue;
    parties.push_back({fmt::format("task '{}'", task->name),
                       fmt::format("was begun by {} and never completed", task->starter->name()),
                       task->site});
  }
  return parties;
}

std::string headline(Kind kind) {
  if (kind == Kind::kDeadlock) return "Every thread waits for something that cannot happen.";
  if (kind == Kind::kLivelock) {
    return "The program only polls, sleeps and waits, and nothing that it waits for ever changes.";
  }
  return fmt::format("An execution took more than {}.", format_count(settings().max_steps, "step"));
}

}  // namespace

void report_stuck(Cause cause) {
  const Kind kind = kind_of(cause);
  RawFinding finding = {cause, headline(kind)};
  std::vector<Party> blocked;
  for (Agent* agent : scheduler().agents()) {
    if (agent->finished() || agent->is_clock()) continue;
    if (agent->runnable()) {
      finding.parties.push_back({agent->name(),
                                 fmt::format("keeps going: {}", agent->next_step().action),
                                 agent->next_site()});
    } else if (std::optional<Party> wait = agent->waiting_for()) {
      blocked.push_back(std::move(*wait));
    }
  }
  const auto moves = [](const Agent* agent) { return agent->runnable(); };
  if (kind == Kind::kDeadlock && std::ranges::any_of(scheduler().agents(), moves)) {
    finding.message =
        "A cycle of threads and locks can never be broken, though other threads go on.";
    std::swap(finding.parties, blocked);
  }
  const std::vector<Party> unfinished = unfinished_tasks();
  if (!unfinished.empty()) {
    finding.message += fmt::format(" The {} began and never completed.", unfinished[0].who);
  }
  finding.parties.insert(finding.parties.end(), unfinished.begin(), unfinished.end());
  finding.parties.insert(finding.parties.end(), blocked.begin(), blocked.end());
  report_and_stop(std::move(finding));
}

void begin_task(Address task, std::string name) {
  if (tasks.find(task) == nullptr) tasks_in_order.push_back(&tasks[task]);
  tasks[task] = {std::move(name), &scheduler().current(), sites().here()};
}

void complete_task(Address task) {
  if (Task* known = tasks.find(task)) known->starter = nullptr;
}

}  // namespace heddle::sim::checks
