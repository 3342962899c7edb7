// `urw`: the selectively uniform random walk of SURW (Zhao, Wolff, Mathur and Roychoudhury, 2025).
//
// Each execution singles out the steps on one shared object, drawn by how often it is used, and
// makes every interleaving of those steps equally likely: it draws whose turn is next with the
// number of such steps that each agent has left as weights, and holds back all others who reach
// one. Departures: one execution in four singles out all shared objects; and the draw may fall on
// an agent that has not been started, in place of adding its weight to its parent's.
#include <algorithm>
#include <unordered_map>

#include "sim/core/world.hpp"
#include "sim/search/sampler.hpp"

namespace heddle::sim {
namespace {

// How each agent used each object in one execution.
class Profile {
 public:
  struct Object {
    Address address;
    bool changed = false;
    std::vector<std::pair<AgentId, uint64_t>> uses;
    uint64_t total = 0;

    bool is_shared() const { return changed && uses.size() > 1; }
  };

  void add(const Agent& agent) {
    constexpr size_t kMostObjects = 100'000;
    const Step& step = agent.next_step();
    if (step.object == Step::kPrivate || objects_.size() == kMostObjects) return;
    const auto [place, is_new] = places_.try_emplace(step.object, objects_.size());
    if (is_new) objects_.push_back({step.object});
    Object& object = objects_[place->second];
    auto use = std::ranges::find(object.uses, agent.id(), &std::pair<AgentId, uint64_t>::first);
    if (use == object.uses.end()) use = object.uses.insert(use, {agent.id(), 0});
    ++use->second;
    ++object.total;
    object.changed = object.changed || step.changes_object;
  }

  // In order of first use, so that no address decides which is drawn.
  std::span<const Object> objects() const { return objects_; }

  bool is_shared(Address address) const {
    const auto place = places_.find(address);
    return place != places_.end() && objects_[place->second].is_shared();
  }

 private:
  std::vector<Object> objects_;
  std::unordered_map<Address, size_t> places_;
};

class UrwPicker final : public Picker {
 public:
  bool needs_first_execution() const override { return true; }

  void begin(bool learns, Random& random) override {
    learns_ = learns;
    left_.clear();
    turn_.reset();
    uint64_t total = 0;
    for (const Profile::Object& object : profile_.objects()) {
      total += object.is_shared() ? object.total : 0;
    }
    takes_all_ = random.below(4) == 0;
    uint64_t draw = random.below(total);
    for (const Profile::Object& object : profile_.objects()) {
      if (!object.is_shared()) continue;
      const bool drawn = std::exchange(draw, draw - object.total) < object.total;
      if (drawn) object_ = object.address;
      if (!drawn && !takes_all_) continue;
      for (const auto& [agent, count] : object.uses) entry_for(left_, agent) += count;
    }
  }

  Agent& pick(std::span<Agent* const> candidates, const Agent& /*last*/, Random& random) override {
    if (!turn_) turn_ = draw_turn(random);
    free_.clear();
    for (Agent* agent : candidates) {
      const bool held = turn_ && agent->id() != *turn_ && is_singled_out(*agent);
      if (!held && scheduler().idle_steps(*agent) < kPollingSteps) free_.push_back(agent);
    }
    if (!free_.empty()) return *free_[random.below(free_.size())];
    // The one whose turn it is cannot get there without one of the others.
    uint64_t total = 0;
    Agent* chosen = nullptr;
    for (Agent* agent : candidates) {
      const uint64_t weight = std::max<uint64_t>(1, entry_for(left_, agent->id()));
      if (random.below(total += weight) < weight) chosen = agent;
    }
    if (turn_ && index_of(*turn_) < scheduler().agents().size() &&
        scheduler().agent(*turn_).finished()) {
      left_[index_of(*std::exchange(turn_, std::nullopt))] = 0;
    }
    return *chosen;
  }

  bool watches() const override { return true; }

  void on_step(const Agent& agent) override {
    if (learns_) next_profile_.add(agent);
    if (!is_singled_out(agent)) return;
    uint64_t& left = entry_for(left_, agent.id());
    left -= left > 0 ? 1 : 0;
    if (turn_ == agent.id()) turn_.reset();
  }

  void end(uint64_t /*picks*/) override {
    if (learns_) profile_ = std::exchange(next_profile_, {});
  }

 private:
  bool is_singled_out(const Agent& agent) const {
    const Address object = agent.next_step().object;
    return !left_.empty() && (takes_all_ ? profile_.is_shared(object) : object == object_);
  }

  std::optional<AgentId> draw_turn(Random& random) const {
    uint64_t total = 0;
    for (const uint64_t left : left_) total += left;
    uint64_t draw = random.below(total);
    for (size_t agent = 0; agent < left_.size(); draw -= left_[agent++]) {
      if (draw < left_[agent]) return static_cast<AgentId>(agent);
    }
    return std::nullopt;
  }

  Profile profile_;
  Profile next_profile_;
  bool learns_ = false;
  bool takes_all_ = false;
  Address object_ = 0;
  std::vector<uint64_t> left_;
  std::optional<AgentId> turn_;
  std::vector<Agent*> free_;  // Scratch.
};

}  // namespace

std::unique_ptr<Picker> make_urw_picker() {
  return std::make_unique<UrwPicker>();
}

std::unique_ptr<Strategy> make_urw_strategy(const Job& job) {
  return std::make_unique<Sampler>(make_urw_picker(), job.settings);
}

}  // namespace heddle::sim
