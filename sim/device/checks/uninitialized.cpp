// Uses of device memory that was never given a value, by libraries and by the host.
//
// Correct programs copy padding and unused tails to the host all the time. So such a copy only
// writes poison, which depends on the address, and the finding is a later load that gets nothing
// but poison. Whatever overwrites the bytes, seen or unseen, clears the mark.
//
// Host memory keeps no record of what was written. But in a twin execution (host/fill.hpp) its new
// blocks hold a fill, and a word that still holds it counts as undefined.
#include <fmt/core.h>

#include <cstring>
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

constexpr uint64_t kWord = sizeof(uint32_t);

bool is_word_of(const void* word, uint8_t fill) {
  const uint32_t filled = fill * 0x01010101U;
  return std::memcmp(word, &filled, kWord) == 0;
}

std::optional<Address> find_host_fill(Range range) {
  const uint8_t fill = host::fill_byte();
  if (fill == 0) return std::nullopt;
  for (Address word = range.begin / kWord * kWord; word < range.end; word += kWord) {
    if (is_word_of(&byte_at(word), fill)) return std::max(word, range.begin);
  }
  return std::nullopt;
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
  const auto first =
      contents ? contents->undefined().find(attempt.range, true) : find_host_fill(attempt.range);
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
  const uint8_t fill = host::fill_byte();
  uint64_t left = kMostPoison;
  contents->undefined().for_each_run(source.range, [&](Range run) {
    const Range target =
        Range::sized(to + (run.begin - source.range.begin), std::min(run.size(), left));
    for (Address at = target.begin; at < target.end; ++at) {
      // What came from the host goes back as it was, for the comparison of twins to judge.
      if (fill == 0 || byte_at(at) != fill) byte_at(at) = poison_at(at);
    }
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

bool holds_host_fill(Range range) {
  return find_host_fill(range).has_value();
}

void mark_host_fill(device::Contents& contents, Range range) {
  // Copies pass over longer undefined runs, and these bytes must travel.
  constexpr uint64_t kLongestRun = device::Contents::kLarge / 2;
  const uint8_t fill = host::fill_byte();
  if (fill == 0) return;
  const std::byte* bytes = contents.bytes(range);
  for (Address word = round_up(range.begin, kWord); word + kWord <= range.end; word += kWord) {
    const Address begin = word;
    while (word + kWord <= range.end && word - begin < kLongestRun &&
           is_word_of(bytes + (word - range.begin), fill)) {
      word += kWord;
    }
    if (word != begin) contents.set_defined({begin, word}, false);
  }
}

}  // namespace heddle::sim::checks
