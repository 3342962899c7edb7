#include "sim/core/timeline.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <unordered_set>

#include "sim/base/assert.hpp"

namespace heddle::sim::timeline {
namespace {

// Past these limits the oldest events are dropped, since an execution fails at its end.
constexpr size_t kMostEvents = 200'000;
constexpr size_t kMostClockEntries = 64 << 20;
constexpr size_t kMostMemoryChanges = 400'000;
// An agent that has changed nothing for this many steps is only polling.
constexpr uint64_t kMostIdleSteps = 256;

using Change = Timeline::MemoryChange;

// The agent whose lane shows the party. An act in the past lies with the agent that made it.
std::optional<AgentId> agent_of(const Party& party) {
  return party.when.tick != 0 ? party.when.agent : party.agent;
}

}  // namespace

// Gives each distinct value a number, from 0.
template <typename T>
struct Numbering {
  std::map<T, uint32_t, std::less<>> numbers;
  std::vector<T> values;

  uint32_t operator()(const auto& value) {
    if (const auto known = numbers.find(value); known != numbers.end()) return known->second;
    values.emplace_back(value);
    return numbers[values.back()] = values.size() - 1;
  }
};

class Recorder {
 public:
  Recorder() {
    site_numbers_(SiteId::kNone);
    on_step(scheduler().current());
  }

  void on_step(const Agent& agent) {
    close_step();
    open_ = {.agent = &agent,
             .tick = agent.epoch().tick,
             .is_shown = !agent.is_stream(),
             .releases = agent.next_step().role == Step::Role::kReleases};
    open_.event = {.lane = static_cast<uint32_t>(index_of(agent.id())),
                   .label = labels_(agent.next_step().action),
                   .site = site_numbers_(agent.next_site()),
                   .nanoseconds = scheduler().now()};
    lanes_.resize(scheduler().agents().size());
  }

  // A stream's arrows are found here and not when the step ends, because by then the stream has
  // already acquired the dependencies of its next piece of work.
  void on_work(std::string_view description, SiteId site) {
    open_.is_shown = true;
    open_.event.label = labels_(description);
    open_.event.site = site_numbers_(site);
    find_arrows();
  }

  void on_memory(Change change) {
    const Agent& agent = scheduler().current();
    change.site = site_numbers_(agent.is_thread() ? sites().here() : agent.next_site());
    open_.changed_memory = true;
    memory_.emplace_back(first_ + events_.size(), change);
    if (memory_.size() >= memory_limit_) forget_old_memory();
  }

  Timeline collect(const RawFinding* finding, const std::function<Place(SiteId)>& place_of) {
    close_step();
    lanes_.resize(scheduler().agents().size());
    Timeline result = {.labels = labels_.values, .dropped_events = first_};
    for (const Agent* agent : scheduler().agents()) {
      result.lanes.push_back({agent->name(), agent->is_stream()});
    }
    for (const Kept& kept : events_) {
      Timeline::Event& event = result.events.emplace_back(kept.event);
      for (const uint64_t source : kept.after) {
        if (source >= first_) event.after.push_back(source - first_);
      }
    }
    for (auto [event, change] : memory_) {
      change.event = event - std::min(event, first_);
      result.memory.push_back(change);
    }
    for (size_t index = 0; finding != nullptr && index < finding->parties.size(); ++index) {
      if (auto mark = mark_of(finding->parties[index], index == 0)) {
        result.marks.push_back(std::move(*mark));
      }
    }
    for (const SiteId site : site_numbers_.values) result.places.push_back(place_of(site));
    return result;
  }

 private:
  using Clock = std::shared_ptr<const order::VectorClock>;

  // An event, with what is needed to draw arrows to it and to find it again for a mark.
  struct Kept {
    const Agent* agent = nullptr;
    uint32_t tick = 0;      // The agent's tick when the event began.
    bool is_shown = false;  // False for a stream's step that did no work.
    bool releases = false;  // The event begins with a release, so the rest has a later tick.
    bool changed_memory = false;
    Timeline::Event event;
    std::vector<uint64_t> after;  // The numbers of the events that have an arrow to this one.
    Clock known;                  // Everything that happens before the event.
    size_t clock_entries = 0;     // The size of `known`, or 0 if an earlier event shares it.
  };
  struct Lane {
    std::deque<uint64_t> events;  // Numbered from the start of the execution.
    Clock known = std::make_shared<order::VectorClock>();
  };

  Kept& event(uint64_t number) { return events_[number - first_]; }

  // The last event that began by that moment.
  std::optional<uint64_t> event_at(Epoch epoch) {
    const std::deque<uint64_t>& numbers = lanes_[index_of(epoch.agent)].events;
    const auto after = std::ranges::upper_bound(
        numbers, epoch.tick, {}, [&](uint64_t number) { return event(number).tick; });
    return after == numbers.begin() ? std::nullopt : std::optional(*std::prev(after));
  }

  // Gives the open event an arrow from each event that it is newly ordered after, unless another
  // of its arrows implies that order.
  void find_arrows() {
    lanes_.resize(scheduler().agents().size());
    const Agent& agent = *open_.agent;
    Clock& known = lanes_[open_.event.lane].known;
    std::vector<std::pair<uint64_t, Epoch>> sources;
    bool has_learned = false;
    for (const Agent* other : scheduler().agents()) {
      const Epoch epoch = {agent.clock().at(other->id()), other->id()};
      if (other == &agent || known->covers(epoch)) continue;
      has_learned = true;
      if (const auto number = event_at(epoch)) sources.emplace_back(*number, epoch);
    }
    if (!has_learned) return;
    known = std::make_shared<order::VectorClock>(agent.clock());
    open_.clock_entries = lanes_.size();
    std::ranges::sort(sources, std::greater(), &std::pair<uint64_t, Epoch>::first);
    for (const auto& source : sources) {
      const auto implies = [&](uint64_t later) {
        return event(later).known->covers(source.second);
      };
      if (std::ranges::none_of(open_.after, implies)) open_.after.push_back(source.first);
    }
  }

  // Whether the open event only repeats event `number`, or polls, and so can be folded into it.
  bool adds_nothing_to(uint64_t number) {
    if (open_.clock_entries != 0 || open_.changed_memory) return false;
    const Kept& last = event(number);
    const bool repeats = number + 1 == first_ + events_.size() && last.tick == open_.tick &&
                         last.event.label == open_.event.label &&
                         last.event.site == open_.event.site;
    return repeats || scheduler().idle_steps(*open_.agent) > kMostIdleSteps;
  }

  void close_step() {
    if (!std::exchange(open_.is_shown, false)) return;
    if (open_.agent->is_thread()) find_arrows();
    Lane& lane = lanes_[open_.event.lane];
    if (!lane.events.empty() && adds_nothing_to(lane.events.back())) {
      ++event(lane.events.back()).event.steps;
      return;
    }
    open_.known = lane.known;
    clock_entries_ += open_.clock_entries;
    lane.events.push_back(first_ + events_.size());
    events_.push_back(std::move(open_));
    for (; events_.size() > kMostEvents || clock_entries_ > kMostClockEntries; ++first_) {
      clock_entries_ -= events_.front().clock_entries;
      lanes_[events_.front().event.lane].events.pop_front();
      events_.pop_front();
    }
  }

  // Drops the allocations that were both made and freed in the older half of the record. Those
  // that lived longer are needed for the totals.
  void forget_old_memory() {
    std::unordered_set<Address> ended;  // Twice the address, and one more for a pool's block.
    std::vector<std::pair<uint64_t, Change>> kept;
    for (size_t index = memory_.size(); index-- > 0;) {
      const Change& change = memory_[index].second;
      const Address key = 2 * change.address + (change.type >= Change::Type::kHandOut ? 1 : 0);
      const bool is_old = index < memory_.size() / 2;
      const bool ends =
          change.type == Change::Type::kFree || change.type == Change::Type::kTakeBack;
      if (is_old && ends) {
        ended.insert(key);
      } else if (!is_old || (change.type != Change::Type::kOutOfMemory && ended.erase(key) == 0)) {
        kept.push_back(memory_[index]);
      }
    }
    memory_.assign(kept.rbegin(), kept.rend());
    memory_limit_ = std::max(kMostMemoryChanges, memory_.size() * 3 / 2);
  }

  // How many of the outer frames the two stacks have in common.
  static size_t shared_frames(SiteId first, SiteId second) {
    size_t count = 0;
    for (SiteId frame = first; frame != SiteId::kNone; frame = sites().caller_of(frame)) {
      SiteId other = second;
      while (other != SiteId::kNone && other != frame) other = sites().caller_of(other);
      count += other == frame ? 1 : 0;
    }
    return count;
  }

  // The event in which the party acted. Several of a thread's events can share a tick, so this
  // takes the latest of those whose stack is most like the party's.
  std::optional<uint64_t> event_of(const Party& party, const Lane& lane) {
    std::optional<uint64_t> last = lane.events.empty() ? std::nullopt  //
                                                       : std::optional(lane.events.back());
    if (party.when.tick != 0) last = event_at(party.when);
    if (!last) return std::nullopt;
    std::map<uint32_t, size_t> likeness;  // By site.
    std::optional<std::pair<size_t, uint64_t>> best;
    for (auto at = std::ranges::upper_bound(lane.events, *last); at != lane.events.begin();) {
      const Kept& kept = event(*--at);
      if (kept.releases && kept.tick == party.when.tick) continue;
      const auto [entry, is_new] = likeness.try_emplace(kept.event.site);
      if (is_new) entry->second = shared_frames(site_numbers_.values[entry->first], party.site);
      if (!best || entry->second > best->first) best = {entry->second, *at};
      if (kept.tick < party.when.tick) break;
      if (kept.tick == party.when.tick && !kept.agent->is_thread()) break;
    }
    return best ? best->second : last;
  }

  std::optional<Timeline::Mark> mark_of(const Party& party, bool is_first) {
    const std::optional<AgentId> agent = agent_of(party);
    if (!agent) return std::nullopt;
    HEDDLE_ASSERT(index_of(*agent) < lanes_.size());
    const bool is_now = party.when.tick == 0;
    Timeline::Mark mark = {
        .lane = static_cast<uint32_t>(index_of(*agent)),
        .role = party.role,
        .is_pending = is_now && (party.role == Role::kWaits || party.role == Role::kRuns),
        .who = party.who,
        .what = party.what,
        .site = site_numbers_(party.site)};
    for (const AgentId awaited : party.awaited) mark.awaited.push_back(index_of(awaited));
    const Lane& lane = lanes_[mark.lane];
    if (mark.is_pending || lane.events.empty()) return mark;
    const bool raised_finding =
        is_first && is_now && party.role == Role::kActs && agent == scheduler().current().id();
    if (const auto number = raised_finding ? lane.events.back() : event_of(party, lane)) {
      mark.event = *number - first_;
    }
    return mark;
  }

  Kept open_;  // The event of the step that is being taken.
  std::deque<Kept> events_;
  uint64_t first_ = 0;  // The number of `events_.front()`.
  size_t clock_entries_ = 0;
  std::vector<Lane> lanes_;
  Numbering<std::string> labels_;
  Numbering<SiteId> site_numbers_;
  std::vector<std::pair<uint64_t, Change>> memory_;  // Each with its event's number.
  size_t memory_limit_ = kMostMemoryChanges;
};

Recording::Recording() = default;
Recording::~Recording() = default;

static Recorder& recorder() {
  HEDDLE_ASSERT(is_on());
  return *state<Recording>().recorder;
}

void start() {
  state<Recording>().recorder = std::make_unique<Recorder>();
  state<Recording>().is_on = true;
}

void stop() {
  state<Recording>().is_on = false;
}

void on_step(const Agent& agent) {
  recorder().on_step(agent);
}

void on_work(std::string_view description, SiteId site) {
  recorder().on_work(description, site);
}

void on_memory(Timeline::MemoryChange change) {
  recorder().on_memory(change);
}

Timeline collect(const RawFinding* finding, const std::function<Place(SiteId)>& place_of) {
  return recorder().collect(finding, place_of);
}

}  // namespace heddle::sim::timeline
