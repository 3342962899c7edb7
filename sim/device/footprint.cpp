#include "sim/device/footprint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/observer.hpp"
#include "sim/device/access.hpp"
#include "sim/device/dry_run.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/device/textures.hpp"
#include "sim/ptx/footprint.hpp"

namespace heddle::sim::device {
namespace {

// Programs divide by the time between two events, so it must not be zero.
constexpr Time kNanosecondsOfLaunch = 5000;
constexpr std::array kAccesses = {Access::kRead, Access::kWrite};

// An access to `range`: a real one, or one that the launch of `dry_run` may make.
struct Candidate {
  AccessRecord record;
  Range range;
  std::shared_ptr<DryRun> dry_run;
  const order::ByteMask* mask = nullptr;
};

// The possible accesses to each allocation, by stream, in the order in which they were made.
using CandidatesByStream = std::map<AgentId, std::vector<Candidate>>;

struct PossibleAccesses {
  std::map<const Allocation*, CandidatesByStream> by_allocation;
};

std::map<const Allocation*, CandidatesByStream>& possible_accesses() {
  return state<PossibleAccesses>().by_allocation;
}

[[noreturn]] void give_up(const std::string& question, const Candidate& candidate,
                          std::vector<Party> parties) {
  report_and_stop({Cause::kFootprintUndecided,
                   fmt::format("{}. Footprint mode cannot tell for {}, because {}.", question,
                               describe_work(candidate.record.activity, candidate.record.name),
                               candidate.dry_run->obstacle()),
                   std::move(parties)});
}

Party possible_party(const Candidate& candidate) {
  const AccessRecord& record = candidate.record;
  Party party = checks::party_of(record, candidate.range.size());
  if (candidate.dry_run != nullptr) {
    party.what = fmt::format("may {} it in {}", writes(record.access) ? "write" : "read",
                             describe_work(record.activity, record.name));
  }
  return party;
}

// Calls `visit` for the runs of bytes within `range` that the candidate is known to touch, until it
// returns some.
template <typename Visit>
Range search_known(const Candidate& candidate, Range range, const Visit& visit) {
  while (!range.empty()) {
    Range run = range;
    if (candidate.dry_run != nullptr) {
      run = first_overlap(candidate.dry_run->touched(candidate.record.access), range);
      if (run.empty()) break;
    } else if (candidate.mask != nullptr) {
      run.end = run.begin + 1;
    }
    range.begin = run.end;
    if (candidate.mask != nullptr && !candidate.mask->bits[run.begin - candidate.mask->begin]) {
      continue;
    }
    if (const Range found = visit(run); !found.empty()) return found;
  }
  return {};
}

// Reports the conflict between two unordered accesses, if dry runs show that it is real.
void confirm_conflict(const Allocation& allocation, const Candidate& earlier,
                      const Candidate& later) {
  if (!order::conflict(earlier.record.access, later.record.access) ||
      !earlier.range.overlaps(later.range) ||
      !settings().wants(later.record.activity == Activity::kFree ? Kind::kUseAfterFree
                                                                 : Kind::kRace)) {
    return;
  }
  const Range common = {std::max(earlier.range.begin, later.range.begin),
                        std::min(earlier.range.end, later.range.end)};
  const auto advance = [](const Candidate& candidate) {
    return candidate.dry_run != nullptr && candidate.dry_run->advance();
  };
  // A real conflict mostly shows in the first blocks. Looking takes longer as more is known.
  for (uint64_t slices = 1, moved = 1; moved != 0; slices *= 2) {
    moved = 0;
    for (uint64_t slice = 0; slice < slices; ++slice) moved += advance(earlier) + advance(later);
    const Range bytes = search_known(earlier, common, [&](Range run) {
      return search_known(later, run, [](Range both) { return both; });
    });
    if (!bytes.empty()) {
      return checks::report_conflict(allocation, earlier.record, later.record, bytes);
    }
  }
  for (const Candidate* candidate : {&earlier, &later}) {
    if (candidate->dry_run == nullptr || candidate->dry_run->obstacle().empty()) continue;
    const MemoryBlock* block = live_block(common);
    give_up(fmt::format("Two accesses that nothing orders may meet in {}",
                        (block != nullptr ? *block : allocation).description()),
            *candidate, {possible_party(later), possible_party(earlier)});
  }
}

void compare_with_possible(const Agent& agent, const Allocation& allocation,
                           const Candidate& candidate) {
  const auto found = possible_accesses().find(&allocation);
  if (found == possible_accesses().end()) return;
  for (const auto& [stream, candidates] : found->second) {
    for (auto old = candidates.rbegin(); old != candidates.rend(); ++old) {
      if (agent.clock().covers(old->record.epoch)) break;
      confirm_conflict(allocation, *old, candidate);
    }
  }
}

void add_possible(Stream& stream, MemoryBlock& block, Candidate candidate) {
  Allocation& allocation = *block.allocation;
  allocation.history.for_each_unordered(
      candidate.range, stream.clock(),
      [&](const AccessRecord& record, Range range, const order::ByteMask* mask) {
        confirm_conflict(allocation, {record, range, nullptr, mask}, candidate);
      });
  compare_with_possible(stream, allocation, candidate);
  if (allocation.contents && writes(candidate.record.access)) {
    allocation.contents->set_defined(candidate.range, false);
  }
  possible_accesses()[&allocation][stream.id()].push_back(std::move(candidate));
}

// The block of device memory that stands for a pointer or a texture object, or null if only a dry
// run can tell.
MemoryBlock* block_for(const Stream& stream, Address pointer) {
  MemoryBlock* block = live_block(Range::sized(pointer, 1));
  if (block == nullptr) block = live_block(Range::sized(pointer - 1, 1));  // The end of an array.
  if (const TextureObject* texture = find_texture(pointer); texture && !texture->destroyed()) {
    block = live_block(texture->memory);
  }
  const bool usable =
      block != nullptr && !block->allocation->on_host() &&
      permitted_range(stream.device(), *block->allocation, block->range, Access::kWrite)
          .contains(block->range);
  return usable ? block : nullptr;
}

// Makes real accesses of all that the dry run finds.
void account_exactly(Stream& stream, const Candidate& candidate, const std::string& question) {
  DryRun& dry_run = *candidate.dry_run;
  const auto is_invalid = [](const auto& run) {
    return live_block({run.first, run.second}) == nullptr;
  };
  const auto has_invalid_run = [&](Access access) {
    return std::ranges::any_of(dry_run.touched(access), is_invalid);
  };
  dry_run.advance();
  if (std::ranges::none_of(kAccesses, has_invalid_run)) {
    while (dry_run.advance()) {
    }
  }
  for (const uint64_t handle : dry_run.textures()) {
    use_texture(handle, stream, stream.access_record(Access::kRead));
  }
  for (const Access access : kAccesses) {
    for (const auto& [begin, end] : dry_run.touched(access)) {
      // A run may go on from one block of a pool into the next.
      for (Range rest = {begin, end}; !rest.empty();) {
        const MemoryBlock* first = live_block(Range::sized(rest.begin, 1));
        const Range part = {rest.begin, first == nullptr ? end : std::min(end, first->range.end)};
        MemoryBlock* block = touch(stream, {part.begin, part.size()}, access);
        if (block != nullptr &&
            permitted_range(stream.device(), *block->allocation, part, access).empty()) {
          checks::report_forbidden_access({stream, stream.access_record(access), part},
                                          *block->allocation, stream.device());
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
  if (!dry_run.obstacle().empty()) give_up(question, candidate, {possible_party(candidate)});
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
  observe_launch(kernel.name);
  scheduler().spend(kNanosecondsOfLaunch);
  const ptx::Footprint footprint = ptx::footprint_of(kernel, config, [](Address value) {
    return address_map::kDeviceAddresses.contains(value) ||
           machine().memory.find(value) != nullptr || find_texture(value) != nullptr;
  });
  const auto dry_run = std::make_shared<DryRun>(kernel, config);
  const auto candidate_of = [&](const ptx::Touch& touch, Range range = {}) {
    Candidate candidate = {stream.access_record(touch.access), range, dry_run};
    candidate.record.site = site_of(touch.source, candidate.record.site);
    return candidate;
  };
  if (!footprint.untraced.empty()) {
    return account_exactly(stream, candidate_of(footprint.untraced.front()),
                           "A pointer cannot be traced to an argument");
  }
  for (const ptx::Touch& touch : footprint.touches) {
    if (block_for(stream, touch.pointer) != nullptr) continue;
    return account_exactly(stream, candidate_of(touch),
                           "A pointer leads to no live block of this device's own memory");
  }
  for (const ptx::Touch& touch : footprint.touches) {
    MemoryBlock& block = *block_for(stream, touch.pointer);
    use_texture(touch.pointer, stream, candidate_of(touch).record);
    add_possible(stream, block, candidate_of(touch, block.range));
  }
  statistics().device_accesses += footprint.touches.size();
}

void check_against_footprints(const Agent& agent, const AccessRecord& record,
                              const Allocation& allocation, Range range,
                              const order::ByteMask* mask) {
  compare_with_possible(agent, allocation, {record, range, nullptr, mask});
}

}  // namespace heddle::sim::device
