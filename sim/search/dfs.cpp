// `dfs`: every schedule, depth first; with a bound, every schedule with at most that many
// preemptions (Musuvathi and Qadeer, 2007).
//
// The one reduction: where probes show that the running thread's next step is private, it goes on.
#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/core/world.hpp"
#include "sim/search/recorder.hpp"
#include "sim/search/systematic.hpp"

namespace heddle::sim {
namespace {

class Dfs final : public Systematic {
 public:
  explicit Dfs(std::optional<uint64_t> bound) : bound_(bound) {}

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    const std::span<Agent* const> agents = eligible(candidates, last);
    const Agent& first = *agents[0];
    if (&first == &last && last.next_step().object == Step::kPrivate &&
        scheduler().sees_host_atomics()) {
      return *agents[0];
    }
    options_.clear();
    for (Agent* agent : agents) {
      if (bound_ && preemptions_ == *bound_ && is_preemption(*agent, first, last)) {
        bound_mattered_ = true;
      } else {
        options_.push_back(agent);
      }
    }
    Agent& chosen = *options_[options_.size() > 1 ? branch(options_.size()) : 0];
    preemptions_ += is_preemption(chosen, first, last) ? 1 : 0;
    return chosen;
  }

  // A search that a bound has cut short did not cover everything.
  Conclusion conclusion() const override {
    if (!bound_mattered_) return Systematic::conclusion();
    return {.note = fmt::format("Every schedule with at most {} was tried; others were not.",
                                format_count(*bound_, "preemption"))};
  }

 private:
  struct Node {
    uint32_t taken;
    uint32_t options;
  };

  void restart() override { path_.clear(); }

  void rewind() override { depth_ = preemptions_ = 0; }

  bool backtrack() override {
    while (!path_.empty() && ++path_.back().taken == path_.back().options) path_.pop_back();
    return !path_.empty();
  }

  uint32_t branch(uint32_t options) override {
    if (depth_ == kMaxDepth) {
      give_up();
      return 0;
    }
    if (depth_ < path_.size() && path_[depth_].options != options) {
      give_up();
      path_.resize(depth_);
    }
    if (depth_ == path_.size()) path_.push_back({0, options});
    return path_[depth_++].taken;
  }

  std::optional<uint64_t> bound_;
  bool bound_mattered_ = false;
  std::vector<Node> path_;
  size_t depth_ = 0;
  uint64_t preemptions_ = 0;
  std::vector<Agent*> options_;  // Scratch.
};

}  // namespace

std::unique_ptr<Strategy> make_dfs_strategy(const Job& job) {
  return std::make_unique<Dfs>(job.preemption_bound);
}

}  // namespace heddle::sim
