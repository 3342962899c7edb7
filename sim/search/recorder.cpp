#include "sim/search/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/world.hpp"
#include "sim/process/heap.hpp"

namespace heddle::sim {
namespace {

// Past this many, an execution goes on in the ordinary way, so that its script stays bounded.
constexpr size_t kMaxDeviations = 4'000'000;
constexpr size_t kMaxLoggedRuns = 50'000;

// Nothing is learned by shuffling agents that have all polled for so long, and a livelock's script
// would grow by millions of choices.
bool all_poll_in_vain(std::span<Agent* const> candidates) {
  constexpr uint64_t kIdleSteps = 100'000;
  return std::ranges::all_of(candidates, [](const Agent* agent) {
    return agent->is_clock() || scheduler().idle_steps(*agent) > kIdleSteps;
  });
}

}  // namespace

void Recorder::reset(Chooser& chooser, Mode mode) {
  chooser_ = &chooser;
  watched_ = chooser.watches();
  mode_ = std::move(mode);
  expected_run_ = 0;
  positions_ = {};
  fill_deviations_ = 0;
  execution_.choices = 0;
  execution_.preemptions = 0;
  execution_.script.deviations.clear();
  execution_.steps.clear();
}

// A twin's fill does not count, since the twin must follow its original to the end.
bool Recorder::is_full() const {
  return execution_.script.deviations.size() - fill_deviations_ >= kMaxDeviations;
}

Agent& Recorder::pick(std::span<Agent* const> candidates, const Agent& last) {
  const PersistentScope persistent;
  Agent& ordinary = scheduler().ordinary_pick(candidates, last);
  Agent& chosen =
      is_full() || all_poll_in_vain(candidates) ? ordinary : chooser_->pick(candidates, last);
  if (&chosen != &ordinary) {
    execution_.script.deviations.push_back({positions_[0], static_cast<uint32_t>(chosen.id())});
    execution_.preemptions += is_preemption(chosen, ordinary, last) ? 1 : 0;
  }
  ++positions_[0];
  ++execution_.choices;
  return chosen;
}

uint32_t Recorder::choose(Choice choice, uint32_t options, Address subject) {
  const PersistentScope persistent;
  const uint32_t option = is_full() ? 0 : chooser_->choose(choice, options, subject);
  const uint8_t series = series_of(choice);
  if (option != 0) execution_.script.deviations.push_back({positions_[series], option, series});
  if (option != 0 && choice == Choice::kFill) ++fill_deviations_;
  ++positions_[series];
  ++execution_.choices;
  return option;
}

void Recorder::on_cut(std::string_view what) {
  const PersistentScope persistent;
  chooser_->on_cut(what);
}

void Recorder::on_race(Address place) {
  const PersistentScope persistent;
  chooser_->on_race(place);
}

void Recorder::on_step(const Agent& agent) {
  if (expected_run_ < mode_.expected_steps.size()) compare(agent);
  const PersistentScope persistent;
  if (mode_.log_steps && execution_.steps.size() < kMaxLoggedRuns) log(agent);
  const bool is_hidden = mode_.hide_shared_start && execution_.choices == 0;
  if (watched_ && !is_hidden) chooser_->on_step(agent);
}

void Recorder::on_touch(const Step& effect) {
  const PersistentScope persistent;
  if (watched_) chooser_->on_touch(effect);
}

void Recorder::on_cause(const Agent& agent) {
  const PersistentScope persistent;
  if (watched_) chooser_->on_cause(agent);
}

void Recorder::log(const Agent& agent) {
  const auto id = static_cast<uint32_t>(agent.id());
  const std::string_view action = agent.next_step().action;
  if (!execution_.steps.empty() && execution_.steps.back().agent == id &&
      execution_.steps.back().action == action) {
    ++execution_.steps.back().count;
  } else {
    execution_.steps.push_back({id, std::string(action)});
  }
}

void Recorder::compare(const Agent& agent) {
  StepRun& run = mode_.expected_steps[expected_run_];
  if (run.agent == index_of(agent.id()) && run.action == agent.next_step().action) {
    if (run.count-- <= 1) ++expected_run_;
    return;
  }
  const std::span<Agent* const> agents = scheduler().agents();
  report_and_stop(
      {Cause::kReplayDiverged,
       fmt::format(
           "The program diverged at step {}. The recorded step was '{}' by {}; now it is "
           "'{}' by {}.",
           scheduler().steps(), run.action,
           run.agent < agents.size() ? agents[run.agent]->name() : "one that does not exist",
           agent.next_step().action, agent.name()),
       {party(agent, Role::kActs, "takes the other step", agent.next_site())}});
}

}  // namespace heddle::sim
