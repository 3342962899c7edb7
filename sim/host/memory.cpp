#include "sim/host/memory.hpp"

#include <algorithm>
#include <map>

#include "sim/base/address_table.hpp"
#include "sim/host/bounds.hpp"
#include "sim/host/checks/heap.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/host/heap.hpp"
#include "sim/host/locks.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::host {
namespace {

// Even a thread that never synchronises lets the others move now and then.
constexpr uint32_t kAccessesPerPoint = 1 << 16;
// Reading one address this often, and nothing else, is spinning.
constexpr uint32_t kSpinReads = 256;

struct HostMemory {
  // The probes' quick path reads these first nine.
  bool several_threads = false;
  uint32_t until_point = kAccessesPerPoint;
  uint32_t repeats = 0;  // Of reads at `last_read`, with no other access between them.
  Address last_read = 0;
  Address last_load = 0;  // Like `last_read`, but set again after a load's scheduling point.
  uint64_t digest = 0;    // A sum, which costs the quick path least.
  Range shared_hull;      // The least range that covers all of `shared`.
  Range watched_hull;     // Likewise for the ranges given to watch_reads.
  void (*on_next_store)(Range) = nullptr;
  uint64_t counted_accesses = 0;
  void (*on_watched_read)(Range, SiteId) = nullptr;
  AccessWatcher on_any_access = nullptr;
  std::map<Address, Address> shared;  // What streams may touch: disjoint ranges, as end to begin.
  std::vector<Range> probed_modules;
  // While races are ignored: whether the access at each place in the code is a scheduling point.
  AddressTable<std::optional<bool>> racy_places;
  SiteId atomic_site = SiteId::kNone;  // Between begin_atomic and end_atomic.
};

Range hull(Range first, Range second) {
  if (first.empty()) return second;
  return {std::min(first.begin, second.begin), std::max(first.end, second.end)};
}

bool has_probes(Address code) {
  return std::ranges::any_of(state<HostMemory>().probed_modules,
                             [&](Range module) { return module.contains(code); });
}

bool is_shared_with_device(const HostMemory& memory, Range range) {
  if (!memory.shared_hull.overlaps(range)) return false;
  const auto next = memory.shared.upper_bound(range.begin);
  return next != memory.shared.end() && next->second < range.end;
}

bool can_race(const HostMemory& memory, Range range) {
  return memory.several_threads || is_shared_with_device(memory, range);
}

// While races are ignored, a site also tells the search which accesses to interleave.
bool needs_sites() {
  return sites().detailed() || !settings().wants(Kind::kRace);
}

SiteId site_at(Address caller) {
  return needs_sites() ? sites().call(self().frame, caller) : SiteId::kNone;
}

void check_heap(const Agent& agent, Range range, Access access, SiteId site) {
  if (const auto watcher = state<HostMemory>().on_any_access) watcher(agent, range, access, site);
  check_bounds(agent, range, access, site);
  if (!is_surely_usable(range) && !checks::is_usable(range)) {
    checks::report_bad_access(agent, range, access, site);
  }
}

// A write counts as progress, except to the thread's own stack: every spin loop writes there.
void note_write(Range range) {
  Thread& thread = self();
  if (thread.stack.contains(range.begin)) {
    thread.guarded_locals.on_write(range);
  } else {
    scheduler().progress();
  }
}

// The bytes that stand for a synchronisation object. The smallest such object has four.
Range head_of(const volatile void* object) {
  return Range::at(object, sizeof(uint32_t));
}

bool is_racy_place(HostMemory& memory, Address caller) {
  if (const std::optional<bool>* known = memory.racy_places.find(caller)) return **known;
  const bool racy = scheduler().choose(Choice::kRacyAccess, 2, caller) == 1;
  memory.racy_places[caller] = racy;
  return racy;
}

// All that a probed plain access entails: perhaps a scheduling point, and then its checks.
[[gnu::noinline]] void examine(Range range, Access access, Address caller) {
  const SimulatorScope simulator;
  HostMemory& memory = state<HostMemory>();
  self().set_place(caller);
  if (memory.until_point == 0) {
    memory.until_point = kAccessesPerPoint;
    memory.counted_accesses += kAccessesPerPoint;
    scheduler().point({"compute", Step::kPrivate});
  } else if (memory.repeats >= kSpinReads) {
    scheduler().point({"spin on a plain load", range.begin, false});
  } else if (memory.several_threads && !settings().wants(Kind::kRace) &&
             is_racy_place(memory, caller)) {
    scheduler().point(
        {writes(access) ? "plain store" : "plain load", range.begin / 8 * 8, writes(access)});
    if (writes(access)) scheduler().progress();  // Others look here, even if it is our own stack.
  }
  if (!writes(access)) memory.last_load = range.begin;  // Other threads may have loaded since.
  if (memory.on_any_access != nullptr) memory.on_any_access(self(), range, access, site_at(caller));
  const bool races = can_race(memory, range);
  const bool usable = is_surely_usable(range) || checks::is_usable(range);
  const bool watched = !writes(access) && range.size() <= 16 && memory.on_watched_read != nullptr &&
                       memory.watched_hull.overlaps(range);
  if (usable && !races && !watched) return;
  const SiteId site = site_at(caller);
  if (!usable) return checks::report_bad_access(self(), range, access, site);
  if (races) checks::check_race(self(), range, access, site);
  if (watched) memory.on_watched_read(range, site);
}

// Does all that `examine` would for a usual access, unless it returns false.
[[gnu::always_inline]] inline bool examine_quickly(HostMemory& memory, Range range, Access access,
                                                   Address caller) {
  if (--memory.until_point == 0 || !is_surely_usable(range)) return false;
  if (!memory.several_threads) return !memory.shared_hull.overlaps(range);
  Thread& thread = self();
  thread.set_place(caller);
  return !needs_sites() && checks::check_race_quickly(thread, range.begin, range.size(), access);
}

}  // namespace

void add_probed_module(Address code) {
  if (has_probes(code)) return;
  if (const std::optional<LoadedModule> module = module_at(code)) {
    state<HostMemory>().probed_modules.push_back(module->extent);
  }
  scheduler().set_sees_host_atomics();
  look_for_try_locks();
  sites().set_known_callers([](Address address) {
    return has_probes(address) ? std::optional(self().frame) : std::nullopt;
  });
}

bool is_race_checked(Address code) {
  return state<HostMemory>().probed_modules.empty() || has_probes(code);
}

// Every load and store with a probe comes through these two, so all but `examine` is inlined.
[[gnu::flatten]] void probed_read(Range range, Address caller) {
  HostMemory& memory = state<HostMemory>();
  memory.repeats = range.begin == memory.last_read ? memory.repeats + 1 : 0;
  memory.last_read = memory.last_load = range.begin;
  memory.digest += caller;
  if (memory.repeats >= kSpinReads || memory.watched_hull.overlaps(range)) [[unlikely]] {
    --memory.until_point;
  } else if (examine_quickly(memory, range, Access::kRead, caller)) {
    return;
  }
  examine(range, Access::kRead, caller);
}

[[gnu::flatten]] void probed_write(Range range, Address caller) {
  HostMemory& memory = state<HostMemory>();
  if (memory.on_next_store != nullptr) [[unlikely]] {
    const SimulatorScope simulator;
    std::exchange(memory.on_next_store, nullptr)(range);
  }
  memory.repeats = 0;
  memory.digest += caller ^ range.begin;
  if (!examine_quickly(memory, range, Access::kWrite, caller))
    examine(range, Access::kWrite, caller);
  note_write(range);
}

void library_access(Range range, Access access, Address caller) {
  if (range.empty()) return;
  HostMemory& memory = state<HostMemory>();
  memory.digest += caller * range.size();
  if (memory.on_any_access != nullptr) [[unlikely]] {
    const SimulatorScope simulator;
    memory.on_any_access(self(), range, access,
                         has_probes(caller) ? site_at(caller) : sites().here());
  }
  check_bounds_in_library(range, access, caller);
  if (writes(access)) note_write(range);
  const bool races = can_race(range) && is_race_checked(caller);
  if (!races && is_surely_usable(range)) return;
  const SimulatorScope simulator;
  const bool usable = is_surely_usable(range) || checks::is_usable(range);
  if (usable && !races) return;
  const SiteId site = has_probes(caller) ? site_at(caller) : sites().here();
  if (!usable) return checks::report_bad_access(self(), range, access, site);
  // A call with so large a range is about to fault, and the range is too large to remember.
  constexpr uint64_t kAbsurd = uint64_t{1} << 36;
  if (range.size() < kAbsurd) checks::check_race(self(), range, access, site);
}

void volatile_access(Range range, Access access, Address caller) {
  if (is_shared_with_device(state<HostMemory>(), range)) {
    begin_atomic(range, writes(access), caller);
    return end_atomic(range, !writes(access), writes(access), MemoryOrder::kAcquireRelease,
                      writes(access));
  }
  if (!self().stack.contains(range.begin)) {
    scheduler().point(
        {writes(access) ? "volatile store" : "volatile load", range.begin / 8 * 8, writes(access)});
  }
  (writes(access) ? probed_write : probed_read)(range, caller);
}

void begin_atomic(Range range, bool may_write, Address caller) {
  HostMemory& memory = state<HostMemory>();
  self().set_place(caller);
  // Unwinding would stop at the probe's own frame, and lose the program's line.
  const SiteId site = site_at(caller);
  scheduler().point({may_write ? "atomic write" : "atomic load", range.begin, may_write}, site);
  memory.atomic_site = site;
  memory.repeats = 0;  // A loop with an atomic in it has its scheduling points.
  check_heap(self(), range, may_write ? Access::kAtomicWrite : Access::kAtomicRead, site);
}

void end_atomic(Range range, bool reads, bool writes, MemoryOrder order, bool changed_value) {
  const HostMemory& memory = state<HostMemory>();
  Thread& thread = self();
  if (!writes) scheduler().touch({"atomic load", range.begin, false});
  if (changed_value) scheduler().progress();
  if (!memory.several_threads && memory.shared_hull.empty()) return;
  // The access itself comes after what it acquires, and is part of what it releases.
  if (reads) synchronize(thread, range.begin, true, false, order);
  check_atomic(range, writes);
  if (writes) synchronize(thread, range.begin, reads, true, order);
}

AtomicSetting atomic_setting(Range range) {
  const HostMemory& memory = state<HostMemory>();
  return {memory.atomic_site, memory.several_threads || !memory.shared_hull.empty(),
          is_shared_with_device(memory, range)};
}

void check_atomic(Range range, bool writes) {
  const HostMemory& memory = state<HostMemory>();
  Thread& thread = self();
  const bool is_noted =
      !writes && !needs_sites() &&
      checks::check_race_quickly(thread, range.begin, range.size(), Access::kAtomicRead);
  if (!is_noted && can_race(memory, range)) {
    checks::check_race(thread, range, writes ? Access::kAtomicWrite : Access::kAtomicRead,
                       memory.atomic_site);
  }
}

void use_object(const volatile void* object) {
  const Range head = head_of(object);
  if (state<HostMemory>().several_threads && !sites().detailed() && is_surely_usable(head) &&
      is_surely_in_bounds(self(), head) &&
      checks::check_race_quickly(self(), head.begin, head.size(), Access::kAtomicRead)) {
    return;
  }
  if (head.begin < address_map::kPage) {
    report_and_stop({Cause::kHostNullPointer,
                     "A mutex or other synchronisation object was used through a null pointer.",
                     {party(self(), Role::kActs, "uses it", sites().here())}});
  }
  access(self(), head, Access::kAtomicRead, sites().here());
}

void replace_object(const volatile void* object) {
  access(self(), head_of(object), Access::kWrite, sites().here());
}

uint64_t access_digest() {
  return state<HostMemory>().digest;
}

void add_to_access_digest(uint64_t digest) {
  state<HostMemory>().digest += digest;
}

uint64_t rough_access_count() {
  return state<HostMemory>().counted_accesses;
}

void watch_every_access(AccessWatcher watcher) {
  HostMemory& memory = state<HostMemory>();
  memory.on_any_access = watcher;
  memory.watched_hull = {0, ~Address{0}};
}

void restart_access_count() {
  HostMemory& memory = state<HostMemory>();
  memory.until_point = kAccessesPerPoint;
  memory.repeats = 0;
}

void expect_several_threads() {
  state<HostMemory>().several_threads = true;
}

bool can_race(Range range) {
  return can_race(state<HostMemory>(), range);
}

void access(Agent& agent, Range range, Access access, SiteId site) {
  if (range.empty()) return;
  check_heap(agent, range, access, site);
  if (!agent.is_thread() || can_race(range)) checks::check_race(agent, range, access, site);
}

void share_with_device(Range range) {
  if (range.empty()) return;
  HostMemory& memory = state<HostMemory>();
  memory.shared_hull = hull(memory.shared_hull, range);
  auto next = memory.shared.lower_bound(range.begin);
  while (next != memory.shared.end() && next->second <= range.end) {
    range = hull(range, {next->second, next->first});
    next = memory.shared.erase(next);
  }
  memory.shared.emplace(range.end, range.begin);
}

void excuse_races(Range range) {
  checks::excuse_races(range);
}

void excuse_races_where(bool (*is_intended)(Address)) {
  checks::excuse_races_where(is_intended);
}

Address last_probed_load() {
  return state<HostMemory>().last_load;
}

void watch_next_store(void (*on_store)(Range)) {
  state<HostMemory>().on_next_store = on_store;
}

void watch_reads(Range range, void (*on_read)(Range, SiteId)) {
  HostMemory& memory = state<HostMemory>();
  memory.watched_hull = hull(memory.watched_hull, range);
  memory.on_watched_read = on_read;
}

}  // namespace heddle::sim::host
