#include "sim/host/checks/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "sim/base/assert.hpp"
#include "sim/host/atomics.hpp"
#include "sim/host/checks/heap.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::checks {
namespace {

using HostRace = order::Race<order::AgentAccess>;

// The later access of a race, which is being made now.
struct CurrentAccess {
  const Agent& agent;
  Access access;
  SiteId site;
  bool frees = false;
};

struct AccessWords {
  const char* present;
  const char* past;
};

// By Access. The use of a mutex or the like counts as an atomic read of it.
constexpr std::array<AccessWords, 4> kAccessWords = {{
    {"reads it", "read it"},
    {"writes it", "wrote it"},
    {"atomically reads or uses it", "atomically read or used it"},
    {"atomically writes it", "atomically wrote it"},
}};

Cause cause_of_race(const Agent& earlier, const Agent& later) {
  if (earlier.is_thread())
    return later.is_thread() ? Cause::kHostRace : Cause::kStreamAfterHostRace;
  return later.is_thread() ? Cause::kHostAfterStreamRace : Cause::kStreamsInHostMemoryRace;
}

bool is_excused(Address address) {
  const HostRaceState& races = state<HostRaceState>();
  const auto holds_it = [&](Range range) { return range.contains(address); };
  return std::ranges::any_of(races.excused, holds_it) ||
         (races.is_intended != nullptr && races.is_intended(address));
}

RawFinding finding_of(const CurrentAccess& current, const HostRace& race) {
  const Agent& other = scheduler().agent(race.earlier.epoch.agent);
  HEDDLE_ASSERT(&other != &current.agent);

  const char* what = kAccessWords[static_cast<size_t>(current.access)].present;
  Party later = party(current.agent, Role::kActs, current.frees ? "frees it" : what, current.site);
  later.access = current.access;
  Party earlier =
      party(other, Role::kActs, kAccessWords[static_cast<size_t>(race.earlier.access)].past,
            race.earlier.site);
  earlier.access = race.earlier.access;
  earlier.when = race.earlier.epoch;

  const Address address = race.bytes.begin;
  std::vector<Party> parties = {std::move(later), std::move(earlier)};
  if (std::optional<Party> origin = origin_of(address)) parties.push_back(std::move(*origin));
  if (current.frees) {
    return finding_at(
        Cause::kHostFreeRace,
        fmt::format("A block is freed with nothing to order that after its use by {}, at ",
                    other.name()),
        address, ". On another schedule the use comes second.", std::move(parties));
  }
  return finding_at(cause_of_race(other, current.agent), "A race in host memory, at ", address,
                    fmt::format(", between {} and {}.", other.name(), current.agent.name()),
                    std::move(parties));
}

[[gnu::noinline]] void report_races(const CurrentAccess& current, order::WordHistory::Races races) {
  for (const HostRace& race : races) {
    if (is_excused(race.bytes.begin)) continue;
    if (settings().wants(Kind::kRace)) {
      report(finding_of(current, race));
    } else if (Chooser* chooser = scheduler().chooser()) {
      chooser->on_race(sites().address_of(current.site));
      chooser->on_race(sites().address_of(race.earlier.site));
    }
  }
}

// A stack's slot is far too large to forget page by page, so the part in use is tracked.
void note_stack_access(HostRaceState& races, Address address) {
  const size_t slot = stacks::slot_at(address);
  std::vector<Address>& lowest = races.lowest_in_stack;
  if (slot >= lowest.size()) lowest.resize(slot + 1, ~Address{0});
  lowest[slot] = std::min(lowest[slot], address / address_map::kPage * address_map::kPage);
}

}  // namespace

void check_race(const Agent& agent, Range range, Access access, SiteId site) {
  auto& detector = state<HostRaceState>();
  if (address_map::kStacks.contains(range.begin)) note_stack_access(detector, range.begin);
  const auto races = detector.history.add(range, {agent.epoch(), access, site}, agent.clock());
  if (!races.empty()) report_races({agent, access, site}, races);
}

void check_free(const Agent& agent, Range range, SiteId site) {
  const auto races = state<HostRaceState>().history.add_free(range, agent.epoch(), agent.clock());
  if (!races.empty()) report_races({agent, Access::kWrite, site, true}, races);
}

void forget_accesses(Range range) {
  state<HostRaceState>().history.forget(range);
  host::forget_stores(range);
}

void forget_stack_accesses(size_t slot) {
  const std::vector<Address>& lowest = state<HostRaceState>().lowest_in_stack;
  if (slot >= lowest.size()) return;
  const Address top = stacks::top_of(slot);
  forget_accesses({std::min(lowest[slot], top), top});
}

void excuse_races(Range range) {
  state<HostRaceState>().excused.push_back(range);
}

void excuse_races_where(bool (*is_intended)(Address)) {
  state<HostRaceState>().is_intended = is_intended;
}

}  // namespace heddle::sim::checks
