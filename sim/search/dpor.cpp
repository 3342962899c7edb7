// `dpor`: dynamic partial-order reduction with source sets and sleep sets (Abdulla, Aronis, Jonsson
// and Sagonas, 2014). It completes one execution for each class of equivalent schedules.
//
// There are no wake-up trees, so some executions are begun and then dropped because all who could
// move are asleep; those are not counted. Departures: races are found after an execution, from what
// each step really did, so a failed compare-and-swap is a read; a lock races with the acquisition
// before it, not with the release; and the choices made inside a step are tried before its rivals.
#include <algorithm>

#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"
#include "sim/search/pickers.hpp"
#include "sim/search/reversible_races.hpp"
#include "sim/search/systematic.hpp"

namespace heddle::sim {
namespace {

Effect effect_of(const Step& step) {
  const bool acquires = step.role == Step::Role::kAcquires;
  return {step.object, step.changes_object, acquires, acquires, step.role == Step::Role::kReleases};
}

Effects effects_of(const Step& step) {
  return step.object == Step::kPrivate ? Effects() : Effects{effect_of(step)};
}

bool has(const std::vector<AgentId>& agents, AgentId agent) {
  return std::ranges::find(agents, agent) != agents.end();
}

class Dpor final : public Systematic {
 public:
  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    const std::span<Agent* const> agents = eligible(candidates, last);
    Agent& chosen = enter(agents);
    picked_ = true;
    return chosen;
  }

  // Until the first choice there is one way only, and not every execution shows us those steps.
  void on_step(const Agent& agent) override {
    if (depth_ == 0) return;
    Systematic::on_step(agent);
    has_streams_ = has_streams_ || agent.is_stream();
    Agent* only = &scheduler().agent(agent.id());
    if (!std::exchange(picked_, false)) enter({&only, 1});
    if (too_deep_) return;
    Event& event = path_[depth_ - 1].event;
    event.effects = effects_of(agent.next_step());
    event.causes = std::exchange(entry_for(causes_, agent.id()), {});
    pending_.clear();
    if (agent.next_step().object == 0) note_pending(&agent);
  }

  void on_touch(const Step& step) override {
    if (depth_ == 0 || too_deep_ || step.object == Step::kPrivate) return;
    Effects& effects = path_[depth_ - 1].event.effects;
    Effect effect = effect_of(step);
    effect.waits = false;
    const auto known = std::ranges::find(effects, step.object, &Effect::object);
    if (known == effects.end()) return effects.push_back(effect);
    known->changes = effect.changes || known->acquires || known->releases;
    known->acquires = known->acquires || effect.acquires;
    known->releases = effect.releases || (known->releases && !effect.acquires);
  }

  void on_cause(const Agent& agent) override {
    if (depth_ > 0 && !too_deep_) entry_for(causes_, agent.id()).push_back(depth_ - 1);
  }

  bool end() override {
    if (depth_ < path_.size()) give_up();
    path_.resize(depth_);
    trace_.clear();
    for (const Node& node : path_) trace_.push_back(&node.event);
    find_races(trace_, first_new_, pending_, [&](size_t place, std::span<const AgentId> initials) {
      plan(path_[place], initials);
    });
    return !dropped_;
  }

 private:
  // An agent whose next step has been tried already, and need not be until a conflicting one is.
  struct Sleeper {
    AgentId agent;
    Effects effects;
  };
  // A choice that is made inside a step.
  struct Branch {
    uint32_t taken;
    uint32_t options;
  };
  // The state before one step, and that step.
  struct Node {
    Event event;
    std::vector<AgentId> enabled;
    std::vector<AgentId> planned;  // To be tried from here, or tried already.
    std::vector<Sleeper> asleep;
    std::vector<Branch> branches;
    Effects all_effects;  // Of this agent's step, over its branches so far.

    bool sleeps(AgentId agent) const {
      return std::ranges::find(asleep, agent, &Sleeper::agent) != asleep.end();
    }
  };

  void restart() override {
    path_.clear();
    first_new_ = 0;
  }

  void rewind() override {
    depth_ = 0;
    picked_ = dropped_ = too_deep_ = false;
    pending_.clear();
    for (std::vector<size_t>& causes : causes_) causes.clear();
  }

  bool backtrack() override {
    for (; !path_.empty(); path_.pop_back()) {
      Node& node = path_.back();
      first_new_ = path_.size() - 1;
      node.all_effects.insert(node.all_effects.end(), node.event.effects.begin(),
                              node.event.effects.end());
      std::vector<Branch>& branches = node.branches;
      while (!branches.empty() && ++branches.back().taken == branches.back().options) {
        branches.pop_back();
      }
      if (!branches.empty()) return true;
      node.asleep.push_back({node.event.agent, std::exchange(node.all_effects, {})});
      const auto next =
          std::ranges::find_if(node.planned, [&](AgentId agent) { return !node.sleeps(agent); });
      if (next == node.planned.end()) continue;
      node.event.agent = *next;
      return true;
    }
    return false;
  }

  uint32_t branch(uint32_t options) override {
    if (depth_ == 0) {
      // The first choice falls inside a step, which then counts from here.
      Agent* running = &scheduler().current();
      enter({&running, 1});
      path_[0].event.effects = {Effect{.changes = true}};
    }
    if (too_deep_) return 0;
    std::vector<Branch>& branches = path_[depth_ - 1].branches;
    if (next_branch_ == branches.size()) branches.push_back({0, options});
    return std::min(branches[next_branch_++].taken, options - 1);
  }

  // Goes one node down the tree.
  Agent& enter(std::span<Agent* const> agents) {
    next_branch_ = 0;
    if (depth_ == kMaxDepth) {
      too_deep_ = true;
      give_up();
      return *agents[0];
    }
    if (depth_ < path_.size()) {
      const auto known = std::ranges::find(agents, path_[depth_].event.agent, &Agent::id);
      if (known != agents.end()) {
        ++depth_;
        return **known;
      }
      give_up();
      path_.resize(depth_);
    }
    Node node;
    if (depth_ > 0) {
      const Node& parent = path_.back();
      std::ranges::copy_if(
          parent.asleep, std::back_inserter(node.asleep),
          [&](const Sleeper& sleeper) { return commute(sleeper.effects, parent.event.effects); });
    }
    const auto awake =
        std::ranges::find_if(agents, [&](Agent* agent) { return !node.sleeps(agent->id()); });
    if (awake == agents.end()) {
      dropped_ = true;
      note_pending(nullptr);
      end_execution();
    }
    for (const Agent* agent : agents) node.enabled.push_back(agent->id());
    node.event.agent = (*awake)->id();
    node.planned = {node.event.agent};
    // A timer that is cancelled before it rings takes no step, and so is in no race.
    for (const Agent* agent : agents) {
      if (agent->is_clock() && agent != *awake) node.planned.push_back(agent->id());
    }
    path_.push_back(std::move(node));
    ++depth_;
    return **awake;
  }

  // The execution may end here, and the steps that others were about to take still race.
  void note_pending(const Agent* running) {
    pending_.clear();
    for (const Agent* agent : scheduler().agents()) {
      const bool contends = agent->next_step().role == Step::Role::kAcquires && !agent->finished();
      if (agent == running || !(agent->runnable() || contends)) continue;
      pending_.push_back(
          {agent->id(), effects_of(agent->next_step()), entry_for(causes_, agent->id())});
    }
  }

  void plan(Node& node, std::span<const AgentId> initials) const {
    // We are not told of every wait between streams, so some of these may be unable to begin the
    // reversal after all. Trying them all is sure to include one that can.
    if (has_streams_) {
      for (const AgentId agent : initials) {
        if (has(node.enabled, agent) && !has(node.planned, agent)) node.planned.push_back(agent);
      }
    }
    const auto is_covered = [&](AgentId agent) {
      return has(node.planned, agent) || node.sleeps(agent);
    };
    if (std::ranges::any_of(initials, is_covered)) return;
    // The last is the racing agent itself if it can go first, which is the shortest way there.
    for (auto agent = initials.rbegin(); agent != initials.rend(); ++agent) {
      if (has(node.enabled, *agent)) return node.planned.push_back(*agent);
    }
    // Nobody known can begin the reversal, and anybody might lead to it.
    for (const AgentId agent : node.enabled) {
      if (!has(node.planned, agent)) node.planned.push_back(agent);
    }
  }

  std::vector<Node> path_;
  size_t first_new_ = 0;  // The first node at which this execution differs from the last.
  size_t depth_ = 0;
  size_t next_branch_ = 0;
  bool picked_ = false;   // The coming step has its node already.
  bool dropped_ = false;  // This execution is equivalent to an earlier one.
  bool too_deep_ = false;
  bool has_streams_ = false;
  std::vector<std::vector<size_t>> causes_;  // For each agent, since its last step.
  std::vector<Event> pending_;
  std::vector<const Event*> trace_;  // Scratch.
};

}  // namespace

std::unique_ptr<Strategy> make_dpor_strategy(const Job& /*job*/) {
  return std::make_unique<Dpor>();
}

}  // namespace heddle::sim
