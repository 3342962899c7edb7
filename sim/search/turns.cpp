// A few agents take turns in a regular pattern. Part of `auto`.
//
// A failure that needs two threads to alternate ten times needs ten preemptions in the right
// places, which random choices almost never make. Here one draw settles them all: who the players
// are, which step ends a turn, and whether each other agent runs before them or after them.
#include <algorithm>
#include <array>
#include <numeric>

#include "sim/core/world.hpp"
#include "sim/search/pickers.hpp"

namespace heddle::sim {
namespace {

class TurnPicker final : public Picker {
 public:
  void begin(bool learns, Random& random) override {
    learns_ = learns;
    seats_.clear();
    players_.clear();
    picks_ = turn_ = counted_ = 0;
    if (learns_) return usual_steps_.clear();
    boundary_ = kBoundaries[random.below(kBoundaries.size())];
    draw_players(random);
  }

  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/, Random& random) override {
    // Players that never stop must not starve the agent that would stop them.
    if (players_.empty() || ++picks_ > patience_)
      return *candidates[random.below(candidates.size())];
    const bool all_are_here = std::ranges::all_of(players_, [](const Player& player) {
      return index_of(player.id) < scheduler().agents().size();
    });
    if (Agent* other =
            find_other(candidates, all_are_here ? Seat::kBefore : Seat::kAfter, random)) {
      return *other;
    }
    if (Agent* player = find_player(candidates)) return *player;
    if (Agent* other = find_other(candidates, Seat::kAfter, random)) return *other;
    return *candidates[random.below(candidates.size())];
  }

  bool watches() const override { return true; }

  void on_step(const Agent& agent) override {
    if (learns_ && !agent.is_clock()) ++entry_for(usual_steps_, agent.id());
    if (players_.empty() || agent.id() != players_[turn_].id) return;
    if (counts(agent.next_step())) ++counted_;
    if (boundary_ != Boundary::kBeforeWrite && counted_ >= players_[turn_].length) pass_turn();
  }

 private:
  // What a turn's length counts.
  enum class Boundary : uint8_t { kStep, kAfterWrite, kBeforeWrite, kAfterRelease };
  static constexpr std::array kBoundaries = {Boundary::kStep,        Boundary::kStep,
                                             Boundary::kAfterWrite,  Boundary::kAfterWrite,
                                             Boundary::kBeforeWrite, Boundary::kAfterRelease};
  // When an agent moves, relative to the players.
  enum class Seat : uint8_t { kNotDrawn, kBefore, kAfter, kPlayer };

  struct Player {
    AgentId id;
    uint64_t length;  // Of its turns.
  };

  // The agents that take many steps are the ones with loops, and so the likely players.
  void draw_players(Random& random) {
    std::vector<uint64_t> odds = usual_steps_;
    uint64_t total = std::reduce(odds.begin(), odds.end());
    patience_ = 4 * total + 64;
    const uint64_t longest = boundary_ == Boundary::kStep ? 4 : 2;
    const uint64_t length = random.below(2) == 0 ? 1 : 1 + random.below(longest);
    const bool are_alike = random.below(4) != 0;
    const uint64_t wanted = random.below(4) != 0 ? 2 : 3 + random.below(6);
    while (players_.size() < wanted && total != 0) {
      size_t index = 0;
      for (uint64_t ticket = random.below(total); ticket >= odds[index];) ticket -= odds[index++];
      total -= std::exchange(odds[index], 0);
      const auto id = static_cast<AgentId>(index);
      players_.push_back({id, are_alike ? length : 1 + random.below(longest)});
      entry_for(seats_, id) = Seat::kPlayer;
    }
  }

  bool counts(const Step& step) const {
    if (step.object == Step::kPrivate) return false;
    if (boundary_ == Boundary::kAfterRelease) return step.role == Step::Role::kReleases;
    return boundary_ == Boundary::kStep || step.changes_object;
  }

  void pass_turn() {
    turn_ = (turn_ + 1) % players_.size();
    counted_ = 0;
  }

  static bool polls(const Agent& agent) { return scheduler().idle_steps(agent) >= kPollingSteps; }

  Agent* find_player(std::span<Agent* const> candidates) {
    for (size_t passes = 0; passes <= players_.size(); ++passes, pass_turn()) {
      const auto found = std::ranges::find(candidates, players_[turn_].id, &Agent::id);
      if (found == candidates.end() || polls(**found)) continue;
      const bool is_over = counted_ >= players_[turn_].length && counts((*found)->next_step());
      if (!is_over) return *found;
    }
    return nullptr;
  }

  // An agent that is no player, and whose seat is `latest` or an earlier one.
  Agent* find_other(std::span<Agent* const> candidates, Seat latest, Random& random) {
    Agent* chosen = nullptr;
    uint64_t ties = 0;
    for (Agent* agent : candidates) {
      Seat& seat = entry_for(seats_, agent->id());
      if (seat == Seat::kNotDrawn) {
        seat = !agent->is_clock() && random.below(3) == 0 ? Seat::kBefore : Seat::kAfter;
      }
      if (seat <= latest && !polls(*agent) && random.below(++ties) == 0) chosen = agent;
    }
    return chosen;
  }

  bool learns_ = false;
  std::vector<uint64_t> usual_steps_;  // By agent, in the execution that it last learnt from.
  Boundary boundary_ = Boundary::kStep;
  std::vector<Player> players_;
  std::vector<Seat> seats_;  // By agent.
  size_t turn_ = 0;
  uint64_t counted_ = 0;  // In this turn.
  uint64_t picks_ = 0;
  uint64_t patience_ = 0;  // After this many picks, all are random.
};

}  // namespace

std::unique_ptr<Picker> make_turn_picker() {
  return std::make_unique<TurnPicker>();
}

}  // namespace heddle::sim
