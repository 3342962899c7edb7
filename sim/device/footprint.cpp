#include "sim/device/footprint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/device/access.hpp"
#include "sim/device/driver.hpp"
#include "sim/device/footprint_rehearsal.hpp"
#include "sim/ptx/footprint.hpp"

namespace heddle::sim::device {
namespace {

// Programs divide by the time between two events, so it must not be zero.
constexpr Time kNanosecondsOfLaunch = 5000;
constexpr std::array kAccesses = {Access::kRead, Access::kWrite};

// An access to `range`: a real one, or one that the launch of `rehearsal` may make.
struct Claim {
  AccessRecord deed;
  Range range;
  std::shared_ptr<Rehearsal> rehearsal;
  const ByteMask* mask = nullptr;
};

// The possible accesses to each allocation, by stream, in the order in which they were made.
using Claims = std::map<AgentId, std::vector<Claim>>;

std::map<const Allocation*, Claims>& possible_accesses() {
  static constinit std::map<const Allocation*, Claims>* all = nullptr;
  if (all == nullptr) all = new std::map<const Allocation*, Claims>();
  return *all;
}

[[noreturn]] void give_up(const std::string& doubt, const Claim& claim,
                          std::vector<Party> parties) {
  report_and_stop(
      {Cause::kUntypedNotModelled,
       fmt::format("{}. Footprint mode cannot tell for {}, because {}. Use --kernels run, with "
                   "smaller inputs if need be.",
                   doubt, describe_work(claim.deed.role, claim.deed.name),
                   claim.rehearsal->obstacle()),
       std::move(parties)});
}

Party possible_party(const Claim& claim) {
  if (claim.rehearsal == nullptr) return checks::party_of(claim.deed, claim.range.size());
  return {scheduler().agent(claim.deed.epoch.agent).name(),
          fmt::format("may {} it in {}", writes(claim.deed.access) ? "write" : "read",
                      describe_work(claim.deed.role, claim.deed.name)),
          claim.deed.site};
}

// Calls `visit` for the runs of bytes within `range` that the claim is known to touch, until it
// returns some.
template <typename Visit>
Range search_known(const Claim& claim, Range range, const Visit& visit) {
  while (!range.empty()) {
    Range run = range;
    if (claim.rehearsal != nullptr) {
      run = first_overlap(claim.rehearsal->touched(claim.deed.access), range);
      if (run.empty()) break;
    } else if (claim.mask != nullptr) {
      run.end = run.begin + 1;
    }
    range.begin = run.end;
    if (claim.mask != nullptr && !claim.mask->bits[run.begin - claim.mask->begin]) continue;
    if (const Range found = visit(run); !found.empty()) return found;
  }
  return {};
}

// Reports the conflict if it is real.
void settle(const Allocation& allocation, const Claim& earlier, const Claim& later) {
  if (!conflict(earlier.deed.access, later.deed.access) || !earlier.range.overlaps(later.range) ||
      !settings().wants(later.deed.role == Activity::kFree ? Kind::kUseAfterFree : Kind::kRace)) {
    return;
  }
  const Range common = {std::max(earlier.range.begin, later.range.begin),
                        std::min(earlier.range.end, later.range.end)};
  const auto advance = [](const Claim& claim) {
    return claim.rehearsal != nullptr && claim.rehearsal->advance();
  };
  // A real conflict mostly shows in the first blocks. Looking takes longer as more is known.
  for (uint64_t slices = 1, moved = 1; moved != 0; slices *= 2) {
    moved = 0;
    for (uint64_t slice = 0; slice < slices; ++slice) moved += advance(earlier) + advance(later);
    const Range bytes = search_known(earlier, common, [&](Range run) {
      return search_known(later, run, [](Range both) { return both; });
    });
    if (!bytes.empty()) return checks::report_conflict(allocation, earlier.deed, later.deed, bytes);
  }
  for (const Claim* claim : {&earlier, &later}) {
    if (claim->rehearsal == nullptr || claim->rehearsal->obstacle().empty()) continue;
    const MemoryBlock* block = live_block(common);
    give_up(fmt::format("Two accesses that nothing orders may meet in {}",
                        (block != nullptr ? *block : allocation).description()),
            *claim, {possible_party(later), possible_party(earlier)});
  }
}

void settle_with_possible(const Agent& agent, const Allocation& allocation, const Claim& claim) {
  const auto found = possible_accesses().find(&allocation);
  if (found == possible_accesses().end()) return;
  for (const auto& [stream, claims] : found->second) {
    for (auto old = claims.rbegin(); old != claims.rend(); ++old) {
      if (agent.clock().covers(old->deed.epoch)) break;
      settle(allocation, *old, claim);
    }
  }
}

void add_possible(Stream& stream, MemoryBlock& block, Claim claim) {
  Allocation& allocation = *block.allocation;
  allocation.history.for_each_unordered(
      claim.range, stream.clock(),
      [&](const AccessRecord& deed, Range range, const ByteMask* mask) {
        settle(allocation, {deed, range, nullptr, mask}, claim);
      });
  settle_with_possible(stream, allocation, claim);
  if (allocation.contents && writes(claim.deed.access)) {
    allocation.contents->set_defined(claim.range, false);
  }
  possible_accesses()[&allocation][stream.id()].push_back(std::move(claim));
}

// The block of device memory that stands for a pointer, or null if only a rehearsal can tell.
MemoryBlock* block_for(const Stream& stream, Address pointer) {
  MemoryBlock* block = live_block(Range::sized(pointer, 1));
  if (block == nullptr) block = live_block(Range::sized(pointer - 1, 1));  // The end of an array.
  const bool usable = block != nullptr && !block->allocation->on_host() &&
                      can_reach(stream.device(), *block->allocation);
  return usable ? block : nullptr;
}

// Makes real accesses of all that the rehearsal finds.
void account_exactly(Stream& stream, const Claim& claim, const std::string& doubt) {
  Rehearsal& rehearsal = *claim.rehearsal;
  const auto is_stray = [](const auto& run) {
    return live_block({run.first, run.second}) == nullptr;
  };
  const auto strays = [&](Access access) {
    return std::ranges::any_of(rehearsal.touched(access), is_stray);
  };
  rehearsal.advance();
  if (std::ranges::none_of(kAccesses, strays)) {
    while (rehearsal.advance()) {
    }
  }
  for (const Access access : kAccesses) {
    for (const auto& [begin, end] : rehearsal.touched(access)) {
      // A run may go on from one block of a pool into the next.
      for (Range rest = {begin, end}; !rest.empty();) {
        const MemoryBlock* first = live_block(Range::sized(rest.begin, 1));
        const Range part = {rest.begin, first == nullptr ? end : std::min(end, first->range.end)};
        MemoryBlock* block = touch(stream, {part.begin, part.size()}, access);
        if (block != nullptr && !can_reach(stream.device(), *block->allocation)) {
          checks::report_foreign_access({stream, stream.deed(access), part}, *block->allocation,
                                        stream.device().ordinal);
          block = nullptr;
        }
        if (block == nullptr) {
          stream.device().failure = cudaErrorIllegalAddress;
          return;
        }
        auto& contents = block->allocation->contents;
        if (contents && writes(access)) contents->set_defined(part, false);
        rest.begin = part.end;
      }
    }
  }
  if (!rehearsal.obstacle().empty()) give_up(doubt, claim, {possible_party(claim)});
}

SiteId site_of(const ptx::SourceLine* source, SiteId launch) {
  if (source == nullptr || !sites().detailed()) return launch;
  return sites().source(site_of(source->inlined_at, launch), source->function, source->file,
                        source->line);
}

}  // namespace

void account_for_launch(Stream& stream, const ptx::Kernel& kernel,
                        const ptx::LaunchConfig& config) {
  ++statistics().launches;
  scheduler().spend(kNanosecondsOfLaunch);
  const ptx::Footprint footprint = ptx::footprint_of(kernel, config, [](Address value) {
    return address_map::kDeviceAddresses.contains(value) || driver().memory.find(value) != nullptr;
  });
  const auto rehearsal = std::make_shared<Rehearsal>(kernel, config);
  const auto claim_of = [&](const ptx::Touch& touch, Range range = {}) {
    Claim claim = {stream.deed(touch.access), range, rehearsal};
    claim.deed.site = site_of(touch.source, claim.deed.site);
    return claim;
  };
  if (!footprint.untraced.empty()) {
    return account_exactly(stream, claim_of(footprint.untraced.front()),
                           "A pointer cannot be traced to an argument");
  }
  for (const ptx::Touch& touch : footprint.touches) {
    if (block_for(stream, touch.pointer) != nullptr) continue;
    return account_exactly(stream, claim_of(touch),
                           "A pointer leads to no live block of this device's own memory");
  }
  for (const ptx::Touch& touch : footprint.touches) {
    MemoryBlock& block = *block_for(stream, touch.pointer);
    add_possible(stream, block, claim_of(touch, block.range));
  }
  statistics().device_accesses += footprint.touches.size();
}

void check_against_footprints(const Agent& agent, const AccessRecord& deed,
                              const Allocation& allocation, Range range, const ByteMask* mask) {
  settle_with_possible(agent, allocation, {deed, range, nullptr, mask});
}

}  // namespace heddle::sim::device
