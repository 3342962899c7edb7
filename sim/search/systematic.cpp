#include "sim/search/systematic.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.hpp"
#include "sim/core/world.hpp"
#include "sim/search/pickers.hpp"

namespace heddle::sim {
namespace {

// An agent spins once it has taken the same idle step this often, in a loop no longer than this.
constexpr int64_t kSpinRounds = 2;
constexpr size_t kLongestSpin = 64;

}  // namespace

bool Systematic::begin(uint64_t /*index*/, uint64_t /*seed*/) {
  const bool has_new_points = racy_.update();  // They make a different tree.
  if (!std::exchange(started_, true) || has_new_points) {
    restart();
  } else if (!backtrack()) {
    return false;
  }
  faults_.clear();
  for (std::vector<IdleStep>& steps : idle_steps_) steps.clear();
  rewind();
  return true;
}

Conclusion Systematic::conclusion() const {
  if (!complete_) {
    return {.note = fmt::format("The search ended without covering everything: an execution had "
                                "more than {}, or the program did not repeat itself.",
                                format_count(kMaxDepth, "step"))};
  }
  std::vector<std::string> all = {
      "the program's input is this one, and the values that its clocks give do not steer it",
      "memory is sequentially consistent: a load sees the latest store"};
  all.insert(all.end(), assumptions_.begin(), assumptions_.end());
  return {.assumptions = std::move(all)};
}

uint32_t Systematic::choose(Choice choice, uint32_t options, Address subject) {
  switch (choice) {
    case Choice::kRacyAccess:
      return racy_.contains(subject) ? 1 : 0;
    case Choice::kEntropy:
      assumptions_.insert("the random numbers that it draws from the system do not matter");
      return 0;
    case Choice::kKernelOrder:
      assumptions_.insert("the order of the blocks and warps inside a kernel does not matter");
      return 0;
    case Choice::kSpuriousWakeUp:
    case Choice::kFailAllocation:
      assumptions_.insert(choice == Choice::kFailAllocation ? "at most one allocation fails"
                                                            : "at most one wake-up is spurious");
      if (faults_.contains(choice) || branch(options) == 0) return 0;
      faults_.insert(choice);
      return 1;
    case Choice::kLongStall:
      // Only a single long wait can ring early here. Its length is the subject.
      assumptions_.insert(fmt::format(
          "stalls add up to at most {} s, apart from one long time-out that rings early",
          static_cast<double>(Scheduler::kMaxStall) / kSecond));
      if (subject <= Scheduler::kMaxStall || faults_.contains(choice) || branch(2) == 0) return 0;
      faults_.insert(choice);
      return 1;
    default:
      return branch(options);
  }
}

void Systematic::on_step(const Agent& agent) {
  std::vector<IdleStep>& steps = entry_for(idle_steps_, agent.id());
  if (scheduler().idle_steps(agent) == 0 || steps.size() == kLongestSpin) steps.clear();
  steps.push_back(idle_step_of(agent));
  // The scheduler has its own rules of fairness, which take choices away.
  if (scheduler().has_held_back_any() && !std::exchange(assumes_fairness_, true)) {
    assumptions_.insert("no thread keeps the others waiting for hundreds of steps in a row");
  }
}

Systematic::IdleStep Systematic::idle_step_of(const Agent& agent) {
  return {agent.next_step().object, agent.next_step().action, agent.private_state()};
}

bool Systematic::spins(const Agent& agent) const {
  if (scheduler().idle_steps(agent) == 0 || index_of(agent.id()) >= idle_steps_.size()) {
    return false;
  }
  const Step& next = agent.next_step();
  // Without probes, taking a lock again may well be work.
  if (!scheduler().sees_host_atomics() && next.role != Step::Role::kPlain) return false;
  return next.action != Step::kAfterUnlocking &&
         std::ranges::count(idle_steps_[index_of(agent.id())], idle_step_of(agent)) >= kSpinRounds;
}

std::span<Agent* const> Systematic::eligible(std::span<Agent* const> candidates,
                                             const Agent& last) {
  if (!scheduler().sees_host_atomics()) {
    assumptions_.insert("threads share nothing except under locks: there are no probes to see it");
  }
  Agent& ordinary = scheduler().ordinary_pick(candidates, last);
  eligible_.clear();
  for (Agent* agent : candidates) {
    if (!agent->is_clock() && spins(*agent)) {
      assumptions_.insert(
          "a loop that has twice seen nothing change need not go round again until something does");
    } else {
      eligible_.insert(agent == &ordinary ? eligible_.begin() : eligible_.end(), agent);
    }
  }
  if (eligible_.empty()) eligible_.push_back(&ordinary);
  return eligible_;
}

}  // namespace heddle::sim
