#include "sim/search/reversible_races.hpp"

#include <algorithm>
#include <unordered_map>

namespace heddle::sim {
namespace {

bool touches_everything(const Effects& effects) {
  return std::ranges::find(effects, Address{0}, &Effect::object) != effects.end();
}

constexpr size_t kNone = SIZE_MAX;

class Analysis {
 public:
  Analysis(std::span<const Event* const> trace, size_t agents,
           const std::function<void(size_t, std::span<const AgentId>)>& reverse)
      : trace_(trace),
        agents_(agents),
        reverse_(reverse),
        clocks_((trace.size() + 1) * agents),
        last_of_(agents, kNone) {}

  // Works out the order of `event`, as the one at `place`.
  void examine(const Event& event, size_t place, bool is_new) {
    find_predecessors(event);
    std::fill_n(&clocks_[place * agents_], agents_, 0);
    for (const Edge& edge : edges_) {
      for (size_t agent = 0; agent < agents_; ++agent) {
        clock(place, agent) = std::max(clock(place, agent), clock(edge.from, agent));
      }
    }
    clock(place, index_of(event.agent)) = place + 1;
    if (!is_new) return;
    for (const Edge& edge : edges_) {
      if (edge.rival == kNone || trace_[edge.rival]->agent == event.agent) continue;
      const bool otherwise_ordered = std::ranges::any_of(edges_, [&](const Edge& other) {
        return (other.from != edge.from || other.rival == kNone) &&
               happens_before(edge.rival, other.from);
      });
      if (!otherwise_ordered) reverse_race(edge.rival, event, place);
    }
  }

  void record(size_t place) {
    const Event& event = *trace_[place];
    last_of_[index_of(event.agent)] = place;
    for (const Effect& effect : event.effects) {
      if (effect.object == 0) last_global_ = place;
      History& history = histories_[effect.object];
      if (!effect.changes) {
        history.reads.push_back(place);
        continue;
      }
      history.reads.clear();
      history.write = place;
      history.write_releases = effect.releases;
      if (effect.acquires) history.acquisition = place;
    }
  }

 private:
  struct History {
    size_t write = kNone;
    bool write_releases = false;
    size_t acquisition = kNone;
    std::vector<size_t> reads;  // Since the write.
  };
  // The event comes after `from`. To undo that, it must come before `rival`, if that can be.
  struct Edge {
    size_t from;
    size_t rival;
  };

  uint32_t& clock(size_t place, size_t agent) { return clocks_[place * agents_ + agent]; }

  // An event counts as happening before itself.
  bool happens_before(size_t earlier, size_t later) {
    return clock(later, index_of(trace_[earlier]->agent)) > earlier;
  }

  void add_edge(size_t from, size_t rival) {
    if (from != kNone) edges_.push_back({from, rival});
  }

  void find_predecessors(const Event& event) {
    edges_.clear();
    add_edge(last_of_[index_of(event.agent)], kNone);
    for (const size_t cause : event.causes) add_edge(cause, kNone);
    add_edge(last_global_, last_global_);
    for (const Effect& effect : event.effects) {
      if (effect.object == 0) {
        for (const size_t last : last_of_) add_edge(last, last);
        continue;
      }
      const auto found = histories_.find(effect.object);
      if (found == histories_.end()) continue;
      const History& history = found->second;
      if (effect.waits && history.write_releases) {
        add_edge(history.write, history.acquisition);
        for (const size_t read : history.reads) add_edge(read, read);
      } else if (effect.waits && history.acquisition != kNone) {
        add_edge(history.write, history.acquisition);
      } else {
        add_edge(history.write, history.write);
        if (!effect.changes) continue;
        for (const size_t read : history.reads) add_edge(read, read);
      }
    }
  }

  // The new schedule is what follows `first` and does not depend on it, and then `second`. It can
  // begin with any agent whose first event in it follows no other.
  void reverse_race(size_t first, const Event& second, size_t place) {
    openings_.clear();
    initials_.clear();
    for (size_t index = first + 1; index <= place; ++index) {
      if (index < place && happens_before(first, index)) continue;
      const AgentId agent = index < place ? trace_[index]->agent : second.agent;
      if (std::ranges::any_of(openings_,
                              [&](size_t opening) { return trace_[opening]->agent == agent; })) {
        continue;
      }
      if (std::ranges::none_of(openings_,
                               [&](size_t opening) { return happens_before(opening, index); })) {
        initials_.push_back(agent);
      }
      openings_.push_back(index);
    }
    reverse_(first, initials_);
  }

  std::span<const Event* const> trace_;
  size_t agents_;
  const std::function<void(size_t, std::span<const AgentId>)>& reverse_;
  std::vector<uint32_t> clocks_;  // For each event and agent: the last place before it, plus 1.
  std::vector<size_t> last_of_;
  size_t last_global_ = kNone;
  std::unordered_map<Address, History> histories_;
  std::vector<Edge> edges_;
  std::vector<size_t> openings_;
  std::vector<AgentId> initials_;
};

}  // namespace

bool commute(const Effects& first, const Effects& second) {
  if (touches_everything(first) || touches_everything(second)) return false;
  for (const Effect& one : first) {
    for (const Effect& other : second) {
      if (one.object == other.object && (one.changes || other.changes)) return false;
    }
  }
  return true;
}

void find_races(std::span<const Event* const> trace, size_t first_new,
                std::span<const Event> pending,
                const std::function<void(size_t, std::span<const AgentId>)>& reverse) {
  size_t agents = 0;
  for (const Event* event : trace) agents = std::max(agents, index_of(event->agent) + 1);
  for (const Event& event : pending) agents = std::max(agents, index_of(event.agent) + 1);
  Analysis analysis(trace, agents, reverse);
  for (size_t place = 0; place < trace.size(); ++place) {
    // What never got its lock competes for it as things stood before the process ended.
    if (place + 1 == trace.size()) {
      for (const Event& event : pending) analysis.examine(event, place, true);
    }
    analysis.examine(*trace[place], place, place >= first_new);
    analysis.record(place);
  }
  for (const Event& event : pending) analysis.examine(event, trace.size(), true);
}

}  // namespace heddle::sim
