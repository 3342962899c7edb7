#include "sim/host/checks/heap.hpp"

#include <fmt/core.h>

#include "sim/base/units.hpp"
#include "sim/core/world.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::checks {
namespace {

using host::HeapBlock;

Object object_of(const HeapBlock& block) {
  return {Object::Type::kBlock, block.range.begin};
}

Party free_of(const HeapBlock& block) {
  Party freer =
      party(scheduler().agent(block.freer), Role::kFreed, "freed the block", block.free_site);
  freer.when = {block.free_tick, block.freer};
  return freer;
}

Party running_agent(std::string what, SiteId site = sites().here()) {
  return party(scheduler().current(), Role::kActs, std::move(what), site);
}

// Appends a name for the memory at `address` to the finding's message, and sets its object.
void name_memory(RawFinding& finding, Address address) {
  std::string& message = finding.message;
  const bool is_stack =
      address_map::kStacks.contains(address) && stacks::slot_at(address) < host::threads().size();
  if (const HeapBlock* block = host::block_near(address)) {
    message += fmt::format("offset {} of {}", static_cast<int64_t>(address - block->range.begin),
                           describe_block(*block));
    finding.object = object_of(*block);
  } else if (is_stack) {
    const host::Thread& thread = *host::threads()[stacks::slot_at(address)];
    message += "the stack of " + thread.name();
    finding.object = {Object::Type::kBlock, thread.stack.begin};
  } else if (address_map::kDeviceAddresses.contains(address)) {
    message += "device memory";
  } else if (address_map::kMappings.contains(address)) {
    message += "mapped memory";
  } else if (const std::optional<LoadedModule> module = module_at(address)) {
    // The `heddle` command looks up the variable's name, and inserts it here.
    finding.object = {Object::Type::kGlobal, address - module->bias, module->path, message.size()};
  } else {
    message += "a global variable";
  }
}

void report_race_with_allocation(const Agent& agent, Party later, Address address,
                                 const HeapBlock& block) {
  if (!races_with_allocation(agent, block)) return;
  Party earlier = allocation_of(block);
  earlier.role = Role::kActs;
  earlier.access = Access::kWrite;
  const std::string after = fmt::format(
      ", between its allocation by {} and its use by {}. Its address was passed through an atomic "
      "variable without a release and an acquire.",
      earlier.who, agent.name());
  report(finding_at(agent.is_thread() ? Cause::kHostRace : Cause::kStreamAfterHostRace,
                    "A race in host memory, at ", address, after,
                    {std::move(later), std::move(earlier)}));
}

}  // namespace

std::string describe_block(const HeapBlock& block) {
  return fmt::format("a {} of {}", block.driver_noun != nullptr ? block.driver_noun : "heap block",
                     format_size(block.range.size()));
}

Party allocation_of(const HeapBlock& block) {
  Party allocator = party(scheduler().agent(block.allocator), Role::kCreated, "allocated the block",
                          block.allocation_site);
  allocator.when = {block.allocation_tick, block.allocator};
  return allocator;
}

void check_request(uint64_t bytes) {
  if (bytes < uint64_t{1} << 62) return;
  report({Cause::kHostSizeOverflow,
          fmt::format("The host heap was asked for {} bytes, which is {} as a signed number.",
                      bytes, static_cast<int64_t>(bytes)),
          {running_agent("asks for it")}});
}

bool is_usable(Range range) {
  const HeapBlock* block = host::block_near(range.begin);
  return block != nullptr && block->live && range.begin <= range.end &&
         block->range.contains(range) && !races_with_allocation(scheduler().current(), *block);
}

bool races_with_allocation(const Agent& agent, const HeapBlock& block) {
  return block.is_exposed && !agent.clock().covers({block.allocation_tick, block.allocator});
}

void report_bad_access(const Agent& agent, Range range, Access access, SiteId site) {
  const char* noun = writes(access) ? "write" : "read";
  Party culprit =
      party(agent, Role::kActs, fmt::format("{}s {}", noun, format_size(range.size())), site);
  culprit.access = access;
  const HeapBlock* block = host::block_near(range.begin);
  if (block == nullptr) {
    return report({Cause::kHostWildAccess,
                   fmt::format("A {} of host memory lies outside every heap block.", noun),
                   {culprit}});
  }
  if (!block->live) {
    return report(
        {Cause::kHostUseAfterFree,
         fmt::format("A {} of {} comes after it was freed.", noun, describe_block(*block)),
         {culprit, free_of(*block), allocation_of(*block)},
         object_of(*block)});
  }
  if (range.begin <= range.end && block->range.contains(range)) {
    return report_race_with_allocation(agent, std::move(culprit), range.begin, *block);
  }
  const auto offset = static_cast<int64_t>(range.begin - block->range.begin);
  report({Cause::kHostOutOfBounds,
          fmt::format("A {} of {} at offset {} {} {}.", noun, format_size(range.size()), offset,
                      offset < 0 ? "lies before the start of" : "runs past the end of",
                      describe_block(*block)),
          {culprit, allocation_of(*block)},
          object_of(*block)});
}

void report_bad_free(Address address, const HeapBlock* block) {
  if (block == nullptr) {
    report(finding_at(Cause::kHostFreeOfForeignPointer, "free or delete was given a pointer to ",
                      address, ", which the heap never handed out.", {running_agent("frees it")}));
  } else if (block->range.begin != address) {
    report(finding_at(Cause::kHostFreeOfInteriorPointer, "free or delete was given a pointer to ",
                      address, ", not to its start.",
                      {running_agent("frees it"), allocation_of(*block)}));
  } else if (!block->live) {
    report({Cause::kHostDoubleFree,
            fmt::format("Double free: {} was freed a second time.", describe_block(*block)),
            {running_agent("frees it again"), free_of(*block), allocation_of(*block)},
            object_of(*block)});
  } else {
    report({Cause::kHostFreeOfDriverBlock,
            fmt::format("free or delete was given {}, which only CUDA may free.",
                        describe_block(*block)),
            {running_agent("frees it"), allocation_of(*block)},
            object_of(*block)});
  }
}

void report_damaged_guard(const HeapBlock& block, SiteId site) {
  report({Cause::kHostGuardDamaged,
          fmt::format("Code without probes wrote past the end of {}.", describe_block(block)),
          {allocation_of(block),
           party(scheduler().current(), Role::kFreed, "finds the damage on freeing it", site)},
          object_of(block)});
}

void report_heap_exhausted() {
  report_and_stop({Cause::kHostHeapExhausted,
                   "The program has used up Heddle's host heap: 8 GiB of small blocks alive for "
                   "each thread, and 8 TiB of large blocks in an execution.",
                   {running_agent("asks for more", sites().always_here())}});
}

RawFinding finding_at(Cause cause, std::string before, Address address, std::string_view after,
                      std::vector<Party> parties) {
  RawFinding finding = {cause, std::move(before), std::move(parties)};
  name_memory(finding, address);
  finding.message += after;
  return finding;
}

std::optional<Party> origin_of(Address address) {
  const HeapBlock* block = host::block_near(address);
  return block != nullptr ? std::optional(allocation_of(*block)) : std::nullopt;
}

}  // namespace heddle::sim::checks
