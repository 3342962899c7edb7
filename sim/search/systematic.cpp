#include "sim/search/systematic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/units.hpp"
#include "sim/core/long_stalls.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim {
namespace {

struct Bounds {
  uint32_t rounds;  // Of a loop in which nothing changes.
  uint32_t faults;  // Of each kind, in one execution.
};

constexpr std::array<Bounds, 3> kBounds = {{{2, 1}, {8, 3}, {20, 9}}};
// Wider bounds get this many executions, or as many as the first search took if that is more.
constexpr uint64_t kExecutionsForWiderBounds = 10'000;

}  // namespace

bool Systematic::begin(uint64_t /*index*/, uint64_t /*seed*/) {
  const bool has_new_points = racy_.update();  // They make a different tree.
  if (!std::exchange(started_, true) || has_new_points) {
    restart();
  } else if (!backtrack() && !widen_bounds()) {
    return false;
  }
  if (++executions_ > last_execution_) return false;
  faults_.clear();
  idle_loops_.begin(kBounds[widenings_].rounds);
  rewind();
  return true;
}

// A search has ended. Returns whether another begins.
bool Systematic::widen_bounds() {
  beyond_last_bounds_ = std::exchange(beyond_bounds_, {});
  loop_was_cut_ = false;
  if (beyond_last_bounds_.empty() || !complete_ || widenings_ + 1 == kBounds.size()) return false;
  if (widenings_++ == 0) {
    last_execution_ = executions_ + std::max(executions_, kExecutionsForWiderBounds);
  }
  restart();
  return true;
}

Conclusion Systematic::conclusion() const {
  if (!complete_) {
    return {.note = fmt::format("The search ended without covering everything: an execution had "
                                "more than {}, or the program did not repeat itself.",
                                format_count(kMaxDepth, "step"))};
  }
  std::vector<std::string> missing(beyond_last_bounds_.begin(), beyond_last_bounds_.end());
  missing.insert(missing.end(), left_out_.begin(), left_out_.end());
  if (!missing.empty()) {
    return {.note = fmt::format("The search ended, but is not exhaustive. It left out {}.",
                                fmt::join(missing, "; "))};
  }
  return {
      .assumptions = {
          "the program's input is this one, and the values that its clocks give do not steer it"}};
}

uint32_t Systematic::choose(Choice choice, uint32_t options, Address subject) {
  switch (choice) {
    case Choice::kRacyAccess:
      return racy_.contains(subject) ? 1 : 0;
    case Choice::kFileSteps:
      return 1;
    case Choice::kEntropy:
      on_cut("other values of the random numbers that the program draws from the system");
      return 0;
    case Choice::kKernelOrder:
      if (subject != 0) on_cut("other orders of the blocks and warps inside a kernel");
      return 0;
    case Choice::kSpuriousWakeUp:
      return choose_retry(choice, "spurious wake-up");
    case Choice::kWeakFailure:
      return choose_retry(choice, "spuriously failed compare-and-swap");
    case Choice::kFailAllocation:
      return choose_fault(choice, "failed allocation");
    case Choice::kLongStall:
      // The subject is the length of a wait, and a short one can ring early without this choice.
      if (subject == kLongestLeap) return choose_fault(choice, "early time-out") * (options - 1);
      return subject > Scheduler::kMaxStall ? choose_fault(choice, "early time-out") : 0;
    default:
      return branch(options);
  }
}

uint32_t Systematic::choose_retry(Choice choice, const char* noun) {
  if (idle_loops_.repeats_spurious_event() || choose_fault(choice, noun) == 0) return 0;
  idle_loops_.note_spurious_event();
  return 1;
}

uint32_t Systematic::choose_fault(Choice choice, const char* noun) {
  const uint32_t most = kBounds[widenings_].faults;
  if (faults_[choice] == most) {
    beyond_bounds_.insert("executions with more than " + format_count(most, noun));
    return 0;
  }
  const uint32_t fails = branch(2);
  faults_[choice] += fails;
  return fails;
}

void Systematic::on_step(const Agent& agent) {
  idle_loops_.look_at_running_thread();
  idle_loops_.on_step(agent);
  constexpr std::string_view kStalls = "schedules in which short stalls add up to more than 0.9 s";
  // The scheduler has its own rules of fairness, which take choices away.
  constexpr std::string_view kUnfair =
      "schedules in which one thread keeps the others waiting long";
  if (scheduler().has_spent_stalls() && !left_out_.contains(kStalls)) on_cut(kStalls);
  if (scheduler().has_held_back_any() && !left_out_.contains(kUnfair)) on_cut(kUnfair);
}

std::span<Agent* const> Systematic::eligible(std::span<Agent* const> candidates,
                                             const Agent& last) {
  if (!scheduler().sees_host_atomics() &&
      std::ranges::count_if(candidates, &Agent::is_thread) > 1) {
    on_cut("switches at atomic operations, which only a build with probes shows");
  }
  idle_loops_.look_at_running_thread();
  Agent& ordinary = scheduler().ordinary_pick(candidates, last);
  eligible_.clear();
  for (Agent* agent : candidates) {
    using Spin = IdleLoops::Spin;
    const Spin spin = agent->is_clock() ? Spin::kNo : idle_loops_.spin_of(*agent);
    if (spin == Spin::kNo) {
      eligible_.insert(agent == &ordinary ? eligible_.begin() : eligible_.end(), agent);
    } else if (spin == Spin::kProbably && !std::exchange(loop_was_cut_, true)) {
      beyond_bounds_.insert(fmt::format(
          "executions in which a loop that may be counting goes round more than {} times while "
          "nothing changes",
          kBounds[widenings_].rounds));
    }
  }
  if (eligible_.empty()) eligible_.push_back(&ordinary);
  return eligible_;
}

}  // namespace heddle::sim
