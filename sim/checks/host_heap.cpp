#include "sim/checks/host_heap.hpp"

#include <fmt/core.h>

#include "sim/base/phrases.hpp"
#include "sim/base/units.hpp"
#include "sim/core/modules.hpp"
#include "sim/core/stacks.hpp"
#include "sim/core/world.hpp"
#include "sim/host/thread.hpp"

namespace heddle::sim::checks {
namespace {

using host::HeapBlock;

std::string name_of(const HeapBlock& block) {
  return fmt::format("a {} of {}", block.driver_noun != nullptr ? block.driver_noun : "heap block",
                     format_size(block.range.size()));
}

Witness birth_of(const HeapBlock& block) {
  return {scheduler().agent(block.maker).name(), "allocated the block", block.born};
}

Witness death_of(const HeapBlock& block) {
  return {scheduler().agent(block.freer).name(), "freed the block", block.died};
}

Witness here(std::string what) {
  return {scheduler().current().name(), std::move(what), sites().here()};
}

}  // namespace

void check_request(uint64_t bytes) {
  if (bytes < uint64_t{1} << 62) return;
  report({Kind::kSizeOverflow,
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
  const Witness culprit = {
      agent.name(),
      fmt::format("{} {}", writes(access) ? "writes" : "reads", format_size(range.size())), site};
  const char* deed = writes(access) ? "write" : "read";
  const HeapBlock* block = host::block_near(range.begin);
  if (block == nullptr) {
    return report({Kind::kOutOfBounds,
                   fmt::format("A {} of host memory lies outside every heap block.", deed),
                   {culprit}});
  }
  if (!block->live) {
    return report({Kind::kUseAfterFree,
                   fmt::format("A {} of {} comes after it was freed.", deed, name_of(*block)),
                   {culprit, death_of(*block), birth_of(*block)}});
  }
  const auto offset = static_cast<int64_t>(range.begin - block->range.begin);
  report({Kind::kOutOfBounds,
          fmt::format("A {} of {} at offset {} {} {}.", deed, format_size(range.size()), offset,
                      offset < 0 ? "lies before the start of" : "runs past the end of",
                      name_of(*block)),
          {culprit, birth_of(*block)}});
}

void report_bad_free(Address address, const HeapBlock* block) {
  if (block == nullptr) {
    report(
        {Kind::kApiMisuse,
         fmt::format("free or delete was given a pointer to {}, which the heap never handed out.",
                     describe_host_address(address)),
         {here("frees it")}});
  } else if (block->range.begin != address) {
    report({Kind::kApiMisuse,
            fmt::format("free or delete was given a pointer to {}, not to its start.",
                        describe_host_address(address)),
            {here("frees it"), birth_of(*block)}});
  } else if (!block->live) {
    report({Kind::kUseAfterFree,
            fmt::format("Double free: {} was freed a second time.", name_of(*block)),
            {here("frees it again"), death_of(*block), birth_of(*block)}});
  } else {
    report({Kind::kApiMisuse,
            fmt::format("free or delete was given {}, which only CUDA may free.", name_of(*block)),
            {here("frees it"), birth_of(*block)}});
  }
}

void report_damaged_guard(const HeapBlock& block, SiteId site) {
  report(
      {Kind::kOutOfBounds,
       fmt::format("Code without probes wrote past the end of {}. Build it with `heddle c++` "
                   "to see where.",
                   name_of(block)),
       {birth_of(block), {scheduler().current().name(), "finds the damage on freeing it", site}}});
}

void report_heap_exhausted() {
  report_and_stop({Kind::kLimit,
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
  const std::optional<LoadedModule> module = module_at(address);
  if (!module) return "a global variable";
  return fmt::format("{}{:x} {}{}", phrases::kGlobal, address - module->bias, module->path,
                     phrases::kEndOfGlobal);
}

std::optional<Witness> origin_of(Address address) {
  const HeapBlock* block = host::block_near(address);
  return block != nullptr ? std::optional(birth_of(*block)) : std::nullopt;
}

}  // namespace heddle::sim::checks
