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

std::string name_of(const HeapBlock& block) {
  return fmt::format("a {} of {}", block.driver_noun != nullptr ? block.driver_noun : "heap block",
                     format_size(block.range.size()));
}

Party birth_of(const HeapBlock& block) {
  return {scheduler().agent(block.maker).name(), "allocated the block", block.born};
}

Party death_of(const HeapBlock& block) {
  return {scheduler().agent(block.freer).name(), "freed the block", block.died};
}

Party here(std::string what) {
  return {scheduler().current().name(), std::move(what), sites().here()};
}

}  // namespace

void check_request(uint64_t bytes) {
  if (bytes < uint64_t{1} << 62) return;
  report({Cause::kUntypedSizeOverflow,
          fmt::format("The host heap was asked for {} bytes, which is {} as a signed number.",
                      bytes, static_cast<int64_t>(bytes)),
          {here("asks for it")}});
}

bool is_usable(Range range) {
  const HeapBlock* block = host::block_near(range.begin);
  return block != nullptr && block->live && range.begin <= range.end &&
         block->range.contains(range);
}

void report_bad_access(const Agent& agent, Range range, Access access, SiteId site) {
  const Party culprit = {
      agent.name(),
      fmt::format("{} {}", writes(access) ? "writes" : "reads", format_size(range.size())), site};
  const char* deed = writes(access) ? "write" : "read";
  const HeapBlock* block = host::block_near(range.begin);
  if (block == nullptr) {
    return report({Cause::kUntypedOutOfBounds,
                   fmt::format("A {} of host memory lies outside every heap block.", deed),
                   {culprit}});
  }
  if (!block->live) {
    return report({Cause::kUntypedUseAfterFree,
                   fmt::format("A {} of {} comes after it was freed.", deed, name_of(*block)),
                   {culprit, death_of(*block), birth_of(*block)}});
  }
  const auto offset = static_cast<int64_t>(range.begin - block->range.begin);
  report({Cause::kUntypedOutOfBounds,
          fmt::format("A {} of {} at offset {} {} {}.", deed, format_size(range.size()), offset,
                      offset < 0 ? "lies before the start of" : "runs past the end of",
                      name_of(*block)),
          {culprit, birth_of(*block)}});
}

void report_bad_free(Address address, const HeapBlock* block) {
  if (block == nullptr) {
    report(finding_at(Cause::kUntypedApiMisuse, "free or delete was given a pointer to ", address,
                      ", which the heap never handed out.", {here("frees it")}));
  } else if (block->range.begin != address) {
    report(finding_at(Cause::kUntypedApiMisuse, "free or delete was given a pointer to ", address,
                      ", not to its start.", {here("frees it"), birth_of(*block)}));
  } else if (!block->live) {
    report({Cause::kUntypedUseAfterFree,
            fmt::format("Double free: {} was freed a second time.", name_of(*block)),
            {here("frees it again"), death_of(*block), birth_of(*block)}});
  } else {
    report({Cause::kUntypedApiMisuse,
            fmt::format("free or delete was given {}, which only CUDA may free.", name_of(*block)),
            {here("frees it"), birth_of(*block)}});
  }
}

void report_damaged_guard(const HeapBlock& block, SiteId site) {
  report(
      {Cause::kUntypedOutOfBounds,
       fmt::format("Code without probes wrote past the end of {}. Build it with `heddle c++` "
                   "to see where.",
                   name_of(block)),
       {birth_of(block), {scheduler().current().name(), "finds the damage on freeing it", site}}});
}

void report_heap_exhausted() {
  report_and_stop({Cause::kUntypedLimit,
                   "The program has used up Heddle's host heap: 8 GiB of small blocks alive for "
                   "each thread, and 8 TiB of large blocks in an execution.",
                   {{scheduler().current().name(), "asks for more", sites().always_here()}}});
}

std::string describe_host_address(Address address) {
  if (const HeapBlock* block = host::block_near(address)) {
    return fmt::format("offset {} of {}", static_cast<int64_t>(address - block->range.begin),
                       name_of(*block));
  }
  if (address_map::kStacks.contains(address) && stacks::slot_at(address) < host::threads().size()) {
    return "the stack of " + host::threads()[stacks::slot_at(address)]->name();
  }
  if (address_map::kDeviceAddresses.contains(address)) return "device memory";
  if (address_map::kMappings.contains(address)) return "mapped memory";
  return module_at(address) ? "" : "a global variable";
}

RawFinding finding_at(Cause cause, std::string before, Address address, std::string_view after,
                      std::vector<Party> parties) {
  RawFinding finding = {cause, std::move(before), std::move(parties)};
  const std::string words = describe_host_address(address);
  if (const HeapBlock* block = host::block_near(address)) {
    finding.object = {Object::Type::kBlock, block->range.begin};
  } else if (words.empty()) {
    const LoadedModule module = *module_at(address);
    finding.object = {Object::Type::kGlobal, address - module.bias, module.path,
                      finding.message.size()};
  }
  finding.message += words;
  finding.message += after;
  return finding;
}

std::optional<Party> origin_of(Address address) {
  const HeapBlock* block = host::block_near(address);
  return block != nullptr ? std::optional(birth_of(*block)) : std::nullopt;
}

}  // namespace heddle::sim::checks
