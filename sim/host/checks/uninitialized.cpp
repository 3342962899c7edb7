#include "sim/host/checks/uninitialized.hpp"

#include <fmt/core.h>
#include <link.h>

#include <span>

#include "sim/base/random.hpp"
#include "sim/base/units.hpp"
#include "sim/core/world.hpp"
#include "sim/host/checks/heap.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::checks {
namespace {

using host::Effect;

const char* describe(Effect effect) {
  switch (effect) {
    case Effect::kDeviceUse:
      return "The device then computes with those bytes.";
    case Effect::kFailure:
      return "It gets by if those bytes happen to be zeros, and fails with others.";
    case Effect::kOtherFailure:
      return "It then fails, in a way that depends on what those bytes happen to be.";
    case Effect::kOutput:
      return "What it prints depends on what those bytes happen to be.";
    case Effect::kFile:
      return "What it writes to a file depends on what those bytes happen to be.";
    default:
      return "What it does next depends on what those bytes happen to be.";
  }
}

RawFinding finding_about(const host::HeapBlock& block, Address origin, Effect effect) {
  return {Cause::kHostUninitialized,
          fmt::format("The program uses offset {} of {}, which nothing has written. {}",
                      std::max(origin, block.range.begin) - block.range.begin,
                      describe_block(block), describe(effect)),
          {allocation_of(block)},
          {Object::Type::kBlock, block.range.begin}};
}

struct Fingerprint {
  std::string own_folder;
  uint64_t hash = 0;
};

// A module's notes hold its build id, if it has one, and the sizes of its segments stand in if not.
int add_module(dl_phdr_info* module, size_t /*size*/, void* data) {
  auto& [own_folder, hash] = *static_cast<Fingerprint*>(data);
  const std::string_view path = module->dlpi_name;
  for (const std::string_view other : {"/lib", "/usr/lib", "linux-vdso", own_folder.c_str()}) {
    if (path.starts_with(other)) return 0;
  }
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    hash = scramble(hash + segment.p_memsz);
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const uint8_t*>(module->dlpi_addr + segment.p_vaddr);
    for (const uint8_t byte : std::span(notes, segment.p_memsz)) hash = scramble(hash + byte);
  }
  return 0;
}

}  // namespace

void report_undefined_read(const Agent& agent, Range range, SiteId site,
                           const host::HeapBlock& block, Address origin, Effect effect) {
  Party reader = party(agent, Role::kActs,
                       fmt::format("reads {}{}", format_size(range.size()),
                                   block.range.overlaps(range) ? "" : " of a copy of it"),
                       site);
  reader.access = Access::kRead;
  RawFinding finding = finding_about(block, origin, effect);
  finding.parties.insert(finding.parties.begin(), std::move(reader));
  report_and_stop(std::move(finding));
}

void report_unseen_undefined_use(const host::HeapBlock& block, Address origin, Effect effect) {
  RawFinding finding = finding_about(block, origin, effect);
  finding.message += " The code that reads them has no probes, so its place is not known.";
  report_and_stop(std::move(finding));
}

uint32_t program_fingerprint() {
  const std::string own_path = module_at(own_module().begin).value_or(LoadedModule{}).path;
  Fingerprint fingerprint = {own_path.substr(0, own_path.rfind('/') + 1)};
  dl_iterate_phdr(add_module, &fingerprint);
  return fingerprint.hash % UINT32_MAX;
}

}  // namespace heddle::sim::checks
