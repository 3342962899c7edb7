// Memory that the program will never give back: unreachable at the end, left in a pool that should
// be empty, or growing from step to step. What a pool merely caches is none of these.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/base/units.hpp"
#include "sim/core/timeline.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"
#include "sim/device/textures.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::checks {
namespace {

using device::Allocation;
using device::machine;
using device::MemoryBlock;
using device::this_process;
using Blocks = std::vector<const MemoryBlock*>;

constexpr int kRisesInALeak = 4;
constexpr size_t kMostSitesListed = 10;

uint64_t total_bytes(const Blocks& blocks) {
  uint64_t bytes = 0;
  for (const MemoryBlock* block : blocks) bytes += block->range.size();
  return bytes;
}

// "the 4 KiB device allocation", "12 KiB in 3 blocks".
std::string summary(const Blocks& blocks) {
  if (blocks.size() == 1) return blocks.front()->description();
  return fmt::format("{} in {}", format_size(total_bytes(blocks)),
                     format_count(blocks.size(), "block"));
}

// One party for each allocation site and block name, the largest first. A pool hands out all its
// blocks at one site, so only their names tell them apart.
std::vector<Party> by_site(const Blocks& blocks, std::string_view fate) {
  std::map<std::pair<SiteId, std::string>, Blocks> sites;
  for (const MemoryBlock* block : blocks) {
    sites[{block->beginning.site, block->name}].push_back(block);
  }
  std::vector<std::pair<uint64_t, const Blocks*>> groups;
  groups.reserve(sites.size());
  for (const auto& [site, group] : sites) groups.emplace_back(total_bytes(group), &group);
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.first; });
  groups.resize(std::min(groups.size(), kMostSitesListed));

  std::vector<Party> parties;
  for (const auto& [bytes, group] : groups) {
    const MemoryBlock& last = *group->back();
    const bool named = group->size() > 1 && !last.name.empty();
    parties.push_back(party(scheduler().agent(last.beginning.reported_agent()), Role::kCreated,
                            fmt::format("allocates {}{}, {}", summary(*group),
                                        named ? fmt::format(" named '{}'", last.name) : "", fate),
                            last.beginning.site));
  }
  return parties;
}

// What the program uses, which leaves out the memory from which its pools cut blocks.
Blocks live_blocks() {
  Blocks blocks = this_process().annotated_pools.handed_out();
  for (const auto& [address, allocation] : machine().memory.held()) {
    if (!allocation->is_variable() && !allocation->is_reservation()) blocks.push_back(allocation);
  }
  std::erase_if(blocks, [](const MemoryBlock* block) { return block->is_pool; });
  return blocks;
}

// Freeing registered memory does no harm at exit, and we cannot tell when it was freed. So it gets
// only a note.
void note_if_freed(const Allocation& registered) {
  const Address begin = registered.range.begin;
  if (!host::is_in_heap(begin) || !host::heap_block_at(begin).empty()) return;
  note(
      "Memory was freed without cudaHostUnregister. Its pages stay pinned, and registering that "
      "address again would fail.");
}

struct Growth {
  uint64_t bytes = 0;  // Live at the end of the last step.
  int rises = 0;       // How many steps in a row have added to that.
};

struct Leaks {
  std::map<SiteId, Growth> growth;  // By the site that allocates.
  Blocks lost_before_reset;
  bool has_injected_failure = false;
};

// A leak has an object only if it is of one block.
RawFinding leak_of(const Blocks& blocks, Cause cause, std::string message, std::string_view fate) {
  return {cause, std::move(message), by_site(blocks, fate),
          blocks.size() == 1 ? object_of(*blocks.front()) : Object{}};
}

Blocks unreachable_allocations() {
  std::vector<host::LeakCandidate> candidates;
  Blocks allocations;
  for (const auto& [address, allocation] : machine().memory.held()) {
    if (allocation->kind == device::MemoryKind::kRegistered) continue;
    const Range contents =
        allocation->contents ? allocation->contents->backing() : allocation->range;
    const bool is_root =
        allocation->is_variable() || allocation->mappings > 0 || allocation->is_held_by_library;
    const Range name =
        allocation->handle != 0 ? Range::sized(allocation->handle, 1) : allocation->range;
    candidates.push_back({name, contents, is_root});
    allocations.push_back(allocation);
  }
  if (std::ranges::all_of(candidates, &host::LeakCandidate::root)) return {};
  // A program can ask a texture object for its memory.
  for (const device::TextureObject* object : device::live_textures()) {
    candidates.push_back({Range::sized(object->handle<Address>(), 1),
                          Range::at(&object->resource, sizeof object->resource)});
  }

  const std::vector<bool> reachable = host::find_reachable(candidates);
  Blocks lost;
  for (size_t index = 0; index < allocations.size(); ++index) {
    if (!reachable[index]) lost.push_back(allocations[index]);
  }
  return lost;
}

}  // namespace

// A program may leave it to the reset to free what its variables name, and a compiler keeps no
// value that is not used again. So a block counts only if no variable can name it: the function
// that made it has returned without it, or it is one of several that a loop has dropped.
void note_memory_lost_before_reset(const device::Device& device) {
  if (!settings().wants(Kind::kLeak) || device.failure != cudaSuccess) return;
  std::map<host::CallChain, Blocks> by_origin;
  for (const MemoryBlock* block : unreachable_allocations()) {
    const Allocation* allocation = block->allocation;
    if (allocation->device == device.ordinal && allocation->context == nullptr &&
        !allocation->outlives_its_context()) {
      by_origin[allocation->origin].push_back(allocation);
    }
  }
  Blocks& lost = state<Leaks>().lost_before_reset;
  for (const auto& [origin, blocks] : by_origin) {
    if (blocks.size() > 1 || host::is_out_of_registers(origin)) {
      lost.insert(lost.end(), blocks.begin(), blocks.end());
    }
  }
  // The order of `by_origin` follows the addresses of code.
  std::ranges::sort(lost, {}, [](const MemoryBlock* block) { return block->beginning.serial; });
}

void report_unreachable_memory() {
  if (!settings().wants(Kind::kLeak)) return;
  for (const auto& [address, allocation] : machine().memory.held()) {
    if (allocation->kind == device::MemoryKind::kRegistered) note_if_freed(*allocation);
  }
  if (const Blocks& lost = state<Leaks>().lost_before_reset; !lost.empty()) {
    report(leak_of(lost, Cause::kDeviceMemoryUnreachable,
                   fmt::format("Only a reset of the device freed {}, to which nothing pointed any "
                               "more.",
                               summary(lost)),
                   "never freed"));
  }
  const Blocks lost = unreachable_allocations();
  if (lost.empty()) return;
  report(
      leak_of(lost, Cause::kDeviceMemoryUnreachable,
              fmt::format("The program ends without freeing {}, to which nothing points any more.",
                          summary(lost)),
              "never freed"));
}

void report_blocks_left_in_pool(const Blocks& blocks) {
  RawFinding finding =
      leak_of(blocks, Cause::kPoolNotEmpty,
              fmt::format("A pool that should be empty has not got back {}.", summary(blocks)),
              "never given back");
  finding.parties.push_back(party(scheduler().current(), Role::kContext,
                                  "expects the pool to be empty", device::this_thread().site));
  report(std::move(finding));
}

// What was allocated before the first mark has no site, and can only shrink.
void check_growth() {
  std::map<SiteId, Growth>& growth = state<Leaks>().growth;
  if (!settings().wants(Kind::kLeak)) return;
  machine().memory.mark_steps();
  std::map<SiteId, Blocks> now;
  for (const MemoryBlock* block : live_blocks()) {
    if (block->step_site != SiteId::kNone) now[block->step_site].push_back(block);
  }
  std::erase_if(growth, [&](const auto& entry) { return !now.contains(entry.first); });

  Blocks growing;
  uint64_t last_rise = 0;
  for (const auto& [site, blocks] : now) {
    Growth& record = growth[site];
    const uint64_t before = std::exchange(record.bytes, total_bytes(blocks));
    record.rises = record.bytes > before ? record.rises + 1 : 0;
    if (record.rises != kRisesInALeak) continue;
    growing.insert(growing.end(), blocks.begin(), blocks.end());
    last_rise += record.bytes - before;
  }
  if (growing.empty()) return;
  report(leak_of(
      growing, Cause::kDeviceMemoryGrows,
      fmt::format("Live memory has grown in each of {} steps in a row: by {} in the last, to {}.",
                  kRisesInALeak, format_size(last_rise), summary(growing)),
      "still live"));
}

void note_undestroyed_handles() {
  const auto live = [](const auto& object) { return !object->destroyed(); };
  const auto streams = std::ranges::count_if(this_process().created_streams, live);
  const auto events = std::ranges::count_if(this_process().events.all(), live);
  if (streams + events == 0) return;
  note(fmt::format("The program ended without destroying {} and {}.",
                   format_count(streams, "stream"), format_count(events, "event")));
}

void note_out_of_memory(int device, uint64_t bytes, bool injected) {
  if (timeline::is_on()) {
    timeline::on_memory({.type = Timeline::MemoryChange::Type::kOutOfMemory,
                         .device = static_cast<uint32_t>(device),
                         .address = machine().memory.free_bytes(device),
                         .bytes = bytes});
  }
  const device::ThreadState& thread = device::this_thread();
  const std::string request = fmt::format("{} of {}", thread.call, format_size(bytes));
  const Party caller = party(scheduler().current(), Role::kActs, "makes the request", thread.site);
  if (injected) {
    const bool is_first = !std::exchange(state<Leaks>().has_injected_failure, true);
    return note(request + (is_first ? " was made to fail, as --fail-allocations asks."
                                    : " was made to fail too, as on a device that is full."),
                {caller});
  }
  Blocks blocks = live_blocks();
  std::erase_if(blocks, [&](const MemoryBlock* block) {
    const Allocation* allocation = block->allocation;
    return allocation == nullptr || allocation->on_host() || allocation->device != device;
  });
  std::vector<Party> parties = by_site(blocks, "still live");
  parties.insert(parties.begin(), caller);
  const device::Memory& memory = machine().memory;
  const std::string message =
      fmt::format("Device {} ran out of memory in a {}: {} allocated, {} of it in use, {} free.",
                  device, request, format_size(memory.used_bytes(device)),
                  format_size(total_bytes(blocks)), format_size(memory.free_bytes(device)));
  if (settings().fitting) {
    report_and_stop({Cause::kDeviceMemoryExhausted, message, std::move(parties)});
  }
  note(message, std::move(parties));
  note(
      fmt::format("Allocations failed for lack of device memory, of which there is {}. "
                  "--device-memory sets the size.",
                  format_size(settings().device_memory)));
}

}  // namespace heddle::sim::checks
