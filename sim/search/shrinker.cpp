// A script is brittle: remove one choice and all later ones mean something else. So the shrinker
// edits an outline, which says "this agent moves until it has taken so many steps" and survives
// edits. Dropping a turn puts its steps off until that agent's next turn; stretching one brings
// them forward. When no edit helps, schedules with fewer preemptions are tried at random.
#include "sim/search/shrinker.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <sstream>
#include <tuple>

#include "sim/base/random.hpp"
#include "sim/core/world.hpp"
#include "sim/search/player.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kMaxAttempts = 4000;
constexpr uint64_t kMaxSteps = 15'000'000;  // In all attempts. A livelock takes millions.
constexpr uint64_t kMaxRandomAttempts = 1000;

struct Turn {
  AgentId agent;
  uint64_t until;
};

// Which choice of its kind; or for racy accesses, the place.
using Question = std::pair<Choice, uint64_t>;

struct Outline {
  std::vector<Turn> turns;
  std::map<Question, uint32_t> answers;  // Those that are not 0.
};

class Questions {
 public:
  Question next(Choice choice, Address subject) {
    return {choice,
            choice == Choice::kRacyAccess ? subject : asked_[static_cast<size_t>(choice)]++};
  }

 private:
  std::array<uint64_t, static_cast<size_t>(Choice::kCount)> asked_{};
};

// Follows an outline as far as the program lets it. Past its end it goes on in the ordinary way;
// or, given a seed, preempts at the given choices and is otherwise random only where that is free.
class Follower final : public Chooser {
 public:
  explicit Follower(Outline outline) : outline_(std::move(outline)) {}

  void improvise(uint64_t seed, uint64_t preemptions, uint64_t choices) {
    random_.emplace(seed);
    while (preemptions-- > 0) preempt_at_.push_back(random_->below(choices));
  }

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    for (; next_ < outline_.turns.size(); ++next_) {
      const Turn& turn = outline_.turns[next_];
      const auto found = std::ranges::find(candidates, turn.agent, &Agent::id);
      if (found != candidates.end() && (*found)->steps_taken() < turn.until) return **found;
    }
    Agent& ordinary = scheduler().ordinary_pick(candidates, last);
    if (!random_) return ordinary;
    const bool preempts = std::ranges::find(preempt_at_, picks_++) != preempt_at_.end();
    Agent& other = *candidates[random_->below(candidates.size())];
    if (preempts) return &other != &ordinary ? other : *candidates[candidates[0] == &other ? 1 : 0];
    return is_preemption(other, ordinary, last) ? ordinary : other;
  }

  uint32_t choose(Choice choice, uint32_t options, Address subject) override {
    const auto found = outline_.answers.find(questions_.next(choice, subject));
    return found != outline_.answers.end() && found->second < options ? found->second : 0;
  }

 private:
  Outline outline_;
  size_t next_ = 0;
  Questions questions_;
  std::optional<Random> random_;
  std::vector<uint64_t> preempt_at_;
  uint64_t picks_ = 0;
};

// Writes down the outline of what another chooser does.
class Outliner final : public Chooser {
 public:
  explicit Outliner(std::unique_ptr<Chooser> chooser) : chooser_(std::move(chooser)) {}

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    Agent& agent = chooser_->pick(candidates, last);
    if (outline.turns.empty() || outline.turns.back().agent != agent.id()) {
      outline.turns.push_back({agent.id(), 0});
    }
    outline.turns.back().until = agent.steps_taken() + 1;
    ++picks;
    return agent;
  }

  uint32_t choose(Choice choice, uint32_t options, Address subject) override {
    const Question question = questions_.next(choice, subject);
    const uint32_t option = chooser_->choose(choice, options, subject);
    if (option == 0) return 0;
    outline.answers[question] = option;
    faults += choice == Choice::kSpuriousWakeUp || choice == Choice::kFailAllocation ? 1 : 0;
    return option;
  }

  Outline outline;
  uint64_t picks = 0;
  uint64_t faults = 0;

 private:
  std::unique_ptr<Chooser> chooser_;
  Questions questions_;
};

// Sites are unknown here. Another schedule may name other threads, or name them in another order.
std::vector<std::string> gist_of(const RawFinding& finding) {
  std::string text = std::string(name_of(finding.kind())) + " " + finding.message;
  std::erase_if(text, [](char letter) { return letter != ' ' && letter < 'A'; });
  std::istringstream in(text);
  std::vector<std::string> words(std::istream_iterator<std::string>(in), {});
  std::ranges::sort(words);
  return words;
}

class Shrinker {
 public:
  Shrinker(Runner& executor, Failure& failure, const std::function<bool()>& out_of_time)
      : executor_(executor),
        failure_(failure),
        out_of_time_(out_of_time),
        gist_(gist_of(failure.findings.front())) {}

  void run() {
    if (executor_.steps() > kMaxSteps / 4) return cut_script();
    if (!attempt(std::make_unique<Player>(failure_.script))) return;
    follow({.answers = best_.answers});
    for (bool improved = true; improved && !failure_.script.deviations.empty();) {
      const Cost before = cost_;
      drop_answers();
      drop_turns();
      stretch_turns();
      swap_turns();
      improved = cost_ < before || try_fewer_preemptions();
    }
  }

 private:
  using Cost = std::tuple<uint64_t, uint64_t, uint64_t>;

  bool spent() const { return attempts_ >= kMaxAttempts || steps_ >= kMaxSteps || out_of_time_(); }

  bool attempt(std::unique_ptr<Chooser> chooser) {
    if (spent()) return false;
    ++attempts_;
    const auto outliner = std::make_unique<Outliner>(std::move(chooser));
    Execution& execution = executor_.run(*outliner);
    steps_ += execution.statistics.steps;
    if (execution.findings.empty() || gist_of(execution.findings.front()) != gist_) return false;
    const Recorder& recorder = executor_.recorder();
    const Cost cost = {recorder.preemptions() + outliner->faults, recorder.deviations().size(),
                       execution.statistics.steps};
    if (cost >= cost_) return false;
    cost_ = cost;
    best_ = std::move(outliner->outline);
    picks_ = outliner->picks;
    failure_.findings = std::move(execution.findings);
    failure_.script = executor_.script();
    failure_.preemptions = recorder.preemptions();
    return true;
  }

  // For an execution too long to repeat often. If it is a livelock, its first choices decided it.
  void cut_script() {
    constexpr size_t kShortEnough = 16;  // Every success costs a whole execution.
    const std::vector<Deviation> all = failure_.script.deviations;
    if (all.size() <= kShortEnough) return;
    for (size_t kept = 0; kept < all.size() && !spent(); kept = 4 * kept + 1) {
      const std::span<const Deviation> start = std::span(all).first(kept);
      if (attempt(std::make_unique<Player>(Script{{start.begin(), start.end()}}))) return;
    }
  }

  bool follow(Outline outline) { return attempt(std::make_unique<Follower>(std::move(outline))); }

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
    // Racy accesses come last in the map. Without them the turns would count other steps.
    const auto droppable = [&] {
      return std::distance(best_.answers.begin(),
                           best_.answers.lower_bound({Choice::kRacyAccess, 0}));
    };
    drop_pieces([&] { return static_cast<size_t>(droppable()); },
                [](Outline& outline, size_t begin, size_t end) {
                  outline.answers.erase(std::next(outline.answers.begin(), begin),
                                        std::next(outline.answers.begin(), end));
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
      Turn& turn = outline.turns[index];
      const auto next = std::ranges::find(outline.turns.begin() + index + 1, outline.turns.end(),
                                          turn.agent, &Turn::agent);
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
    while (failure_.preemptions > 0 && random_attempts_ < kMaxRandomAttempts && !spent()) {
      auto follower = std::make_unique<Follower>(Outline{.answers = best_.answers});
      ++random_attempts_;
      follower->improvise(scramble(random_attempts_),
                          random_attempts_ % std::min<uint64_t>(failure_.preemptions, 4),
                          picks_ + 1);
      if (attempt(std::move(follower))) return true;
    }
    return false;
  }

  Runner& executor_;
  Failure& failure_;
  const std::function<bool()>& out_of_time_;
  std::vector<std::string> gist_;
  Outline best_;
  Cost cost_ = {UINT64_MAX, 0, 0};
  uint64_t picks_ = 0;
  uint64_t attempts_ = 0;
  uint64_t steps_ = 0;
  uint64_t random_attempts_ = 0;
};

}  // namespace

void shrink(Runner& executor, Failure& failure, const std::function<bool()>& out_of_time) {
  if (!failure.script.deviations.empty()) Shrinker(executor, failure, out_of_time).run();
}

}  // namespace heddle::sim
