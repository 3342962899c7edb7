// Uses of device memory that was never given a value, by libraries and by the host.
//
// Correct programs copy padding and unused tails to the host all the time. So such a copy only
// writes poison, which depends on the address, and the finding is a later load that gets nothing
// but poison. Whatever overwrites the bytes, seen or unseen, clears the mark.
#include <fmt/core.h>

#include <map>

#include "sim/base/random.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::checks {
namespace {

// A shorter load could match the poison by chance.
constexpr uint64_t kShortestLoad = 4;
// The most bytes of one copy that are poisoned, since poisoning touches pages.
constexpr uint64_t kMostPoison = uint64_t{1} << 20;

struct Download {
  Range range;  // On the host.
  Address source = 0;
  const device::MemoryBlock* block = nullptr;
  device::AccessRecord record;
};

struct PoisonedDownloads {
  std::map<Address, Download> by_end;
};

std::map<Address, Download>& downloads() {
  return state<PoisonedDownloads>().by_end;
}

uint8_t poison_at(Address address) {
  return static_cast<uint8_t>(scramble(address));
}

uint8_t& byte_at(Address address) {
  return *reinterpret_cast<uint8_t*>(address);
}

void on_host_load(Range range, SiteId site) {
  const auto next = downloads().upper_bound(range.begin);
  if (next == downloads().end() || !next->second.range.contains(range)) return;
  if (range.size() < kShortestLoad) return;
  for (Address at = range.begin; at < range.end; ++at) {
    if (byte_at(at) != poison_at(at)) return;
  }
  const Download download = downloads().extract(next).mapped();
  device::let_pending_work_end();  // The writer may be a stream that races with the copy.
  const Address source = download.source + (range.begin - download.range.begin);
  Party reader =
      party(scheduler().current(), Role::kActs, fmt::format("reads {} bytes", range.size()), site);
  reader.access = Access::kRead;
  Party copy = party_of(download.record, download.range.size());
  copy.role = Role::kContext;
  report({Cause::kUninitializedDownload,
          fmt::format("The host uses a copy of {}, which nothing had written.",
                      download.block->describe(source)),
          {reader, copy, party_of(download.block->beginning, Role::kCreated)},
          object_of(*download.block)});
}

}  // namespace

void check_initialized(const Attempt& attempt, const device::MemoryBlock& block) {
  const auto& contents = block.allocation->contents;
  const auto first = contents ? contents->undefined().find(attempt.range, true) : std::nullopt;
  if (!first || settings().footprint) return;
  RawFinding finding{Cause::kUninitializedOperand,
                     fmt::format("Nothing has written {}.", block.describe(*first)),
                     {party_of(attempt)}};
  report(about(block, std::move(finding)));
}

void watch_undefined_bytes(const Attempt& source, const device::MemoryBlock& block, Address to) {
  const auto& contents = block.allocation->contents;
  if (settings().footprint) {
    return note(
        "Kernels do not execute in footprint mode, so values that the host got from them "
        "mean nothing.",
        {party_of(source)});
  }
  if (!contents || !settings().wants(Kind::kUninitialized)) return;
  uint64_t left = kMostPoison;
  contents->undefined().for_each_run(source.range, [&](Range run) {
    const Range target =
        Range::sized(to + (run.begin - source.range.begin), std::min(run.size(), left));
    for (Address at = target.begin; at < target.end; ++at) byte_at(at) = poison_at(at);
    left -= target.size();
  });

  const Range range = Range::sized(to, source.range.size());
  auto old = downloads().upper_bound(range.begin);
  while (old != downloads().end() && old->second.range.overlaps(range)) {
    old = downloads().erase(old);
  }
  downloads()[range.end] = {range, source.range.begin, &block, source.record};
  host::watch_reads(range, on_host_load);
}

}  // namespace heddle::sim::checks
