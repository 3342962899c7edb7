// The shrinker edits the outline of the best execution so far, and keeps an edit if the result is
// cheaper and fails in the same way. When no edit helps, it tries schedules with fewer preemptions
// at random.
#include "sim/search/shrinker.hpp"

#include <algorithm>
#include <tuple>

#include "sim/search/outline.hpp"
#include "sim/search/player.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kMaxAttempts = 4000;
constexpr uint64_t kMaxSteps = 15'000'000;  // In all attempts. A livelock takes millions.
constexpr uint64_t kMaxRandomAttempts = 1000;

// The innermost frames of a crash, which are taken in every execution. They tell two assertions
// apart.
std::vector<std::pair<uint64_t, int>> frames_of_crash(const RawFinding& finding) {
  std::vector<std::pair<uint64_t, int>> frames;
  if (finding.kind() != Kind::kCrash || finding.parties.empty()) return frames;
  for (const Frame& frame : finding.parties[0].place.stack) {
    frames.emplace_back(frame.offset, frame.line);
  }
  return frames;
}

// Exploring takes no other sites, and another schedule may involve other agents and put a block at
// another address. So this is all that there is to compare.
bool is_same_fault(const RawFinding& first, const RawFinding& second) {
  const Object& object = first.object;
  return first.cause == second.cause && object.type == second.object.type &&
         (object.type != Object::Type::kGlobal || object.address == second.object.address) &&
         frames_of_crash(first) == frames_of_crash(second);
}

class Shrinker {
 public:
  Shrinker(Runner& runner, Execution& failing, const std::function<bool()>& out_of_time)
      : runner_(runner), failing_(failing), out_of_time_(out_of_time) {}

  void run() {
    if (failing_.statistics.steps > kMaxSteps / 4) return cut_script();
    if (failing_.statistics.steps > kMaxSteps / 32) cut_script();
    if (cost_ == kUnknownCost && !attempt(std::make_unique<Player>(failing_.script))) return;
    follow({.answers = best_.answers});
    for (bool improved = true; improved && !failing_.script.deviations.empty();) {
      const Cost before = cost_;
      drop_answers();
      drop_turns();
      stretch_turns();
      swap_turns();
      improved = cost_ < before || try_fewer_preemptions();
    }
  }

 private:
  // Preemptions and injected faults, then deviations from the ordinary schedule, then steps.
  using Cost = std::tuple<uint64_t, uint64_t, uint64_t>;
  static constexpr Cost kUnknownCost = {UINT64_MAX, 0, 0};

  bool spent() const {
    return failing_.script.deviations.empty() || attempts_ >= kMaxAttempts || steps_ >= kMaxSteps ||
           out_of_time_();
  }

  bool attempt(std::unique_ptr<Chooser> chooser) {
    if (spent()) return false;
    ++attempts_;
    const auto recorder = std::make_unique<OutlineRecorder>(std::move(chooser));
    const Execution& execution = runner_.run(*recorder);
    steps_ += execution.statistics.steps;
    if (execution.findings.empty() ||
        !is_same_fault(execution.findings.front(), failing_.findings.front())) {
      return false;
    }
    const Cost cost = {execution.preemptions + recorder->faults, execution.script.deviations.size(),
                       execution.statistics.steps};
    if (cost >= cost_) return false;
    cost_ = cost;
    best_ = std::move(recorder->outline);
    picks_ = recorder->picks;
    failing_ = execution;
    return true;
  }

  // For an execution too long to repeat often. If it is a livelock, its first choices decided it.
  void cut_script() {
    constexpr size_t kShortEnough = 16;  // Every success costs a whole execution.
    const std::vector<Deviation> all = failing_.script.deviations;
    if (all.size() <= kShortEnough) return;
    for (size_t kept = 0; kept < all.size() && !spent(); kept = 4 * kept + 1) {
      const std::span<const Deviation> start = std::span(all).first(kept);
      if (attempt(std::make_unique<Player>(Script{{start.begin(), start.end()}}))) return;
    }
  }

  bool follow(Outline outline) {
    return attempt(std::make_unique<OutlinePlayer>(std::move(outline)));
  }

  // Tries to remove ever smaller pieces of a list, last first. `remove` edits a copy of the
  // outline.
  template <typename Size, typename Remove>
  void drop_pieces(Size size, Remove remove) {
    for (size_t piece = size(); piece > 0; piece /= 2) {
      for (size_t end = size(); end > 0 && !spent();
           end = std::min(size(), end - std::min(end, piece))) {
        Outline outline = best_;
        remove(outline, end - std::min(end, piece), end);
        follow(std::move(outline));
      }
    }
  }

  void drop_answers() {
    // Racy accesses stay. Without them the turns would count other steps.
    const auto is_droppable = [](const auto& answer) {
      return answer.first.first != Choice::kRacyAccess;
    };
    drop_pieces(
        [&] { return static_cast<size_t>(std::ranges::count_if(best_.answers, is_droppable)); },
        [&](Outline& outline, size_t begin, size_t end) {
          size_t seen = 0;
          std::erase_if(outline.answers, [&](const auto& answer) {
            return is_droppable(answer) && ++seen > begin && seen <= end;
          });
        });
  }

  void drop_turns() {
    drop_pieces([&] { return best_.turns.size(); },
                [](Outline& outline, size_t begin, size_t end) {
                  outline.turns.erase(outline.turns.begin() + begin, outline.turns.begin() + end);
                });
  }

  void stretch_turns() {
    for (size_t index = 0; index < best_.turns.size() && !spent(); ++index) {
      Outline outline = best_;
      Outline::Turn& turn = outline.turns[index];
      const auto next = std::ranges::find(outline.turns.begin() + index + 1, outline.turns.end(),
                                          turn.agent, &Outline::Turn::agent);
      const uint64_t next_until = next != outline.turns.end() ? next->until : 0;
      turn.until = UINT64_MAX;
      if (follow(outline) || next_until == 0) continue;
      turn.until = next_until;
      follow(std::move(outline));
    }
  }

  void swap_turns() {
    for (size_t index = 0; index + 1 < best_.turns.size() && !spent(); ++index) {
      Outline outline = best_;
      std::swap(outline.turns[index], outline.turns[index + 1]);
      if (follow(outline)) continue;
      outline.turns[index].until = UINT64_MAX;
      follow(std::move(outline));
    }
  }

  bool try_fewer_preemptions() {
    while (failing_.preemptions > 0 && random_attempts_ < kMaxRandomAttempts && !spent()) {
      auto player = std::make_unique<OutlinePlayer>(Outline{.answers = best_.answers});
      ++random_attempts_;
      player->improvise(scramble(random_attempts_),
                        random_attempts_ % std::min<uint64_t>(failing_.preemptions, 4), picks_ + 1);
      if (attempt(std::move(player))) return true;
    }
    return false;
  }

  Runner& runner_;
  Execution& failing_;  // The best so far.
  const std::function<bool()>& out_of_time_;
  Outline best_;  // The outline of `failing_`.
  Cost cost_ = kUnknownCost;
  uint64_t picks_ = 0;
  uint64_t attempts_ = 0;
  uint64_t steps_ = 0;
  uint64_t random_attempts_ = 0;
};

}  // namespace

Execution shrink(Runner& runner, Execution failing, const std::function<bool()>& out_of_time) {
  if (!failing.script.deviations.empty()) Shrinker(runner, failing, out_of_time).run();
  return failing;
}

}  // namespace heddle::sim
