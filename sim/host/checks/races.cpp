// host_shadow.hpp says where accesses are kept. One drops out of a list when a later one that it
// happens before would race with all that it would.
#include "sim/host/checks/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "sim/core/world.hpp"
#include "sim/host/checks/heap.hpp"
#include "sim/host/checks/shadow.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::checks {
namespace {

using address_map::kPage;

constexpr uint64_t kAllBytes = ~uint64_t{0};
// Cells take up to six times the memory that a loop over an array touches. So after this many
// lines, only one whose list has grown long gets them.
constexpr uint64_t kLinesWithCellsAtOnce = 1 << 14;
constexpr size_t kLongList = 4;

struct Shadow {
  uint64_t lines_with_cells = 0;
  std::vector<Address> lowest_in_stack;
  std::vector<Range> excused;
  bool (*is_intended)(Address) = nullptr;
};

constinit Shadow shadow;

struct Visit {
  const Agent& agent;
  Access access;
  SiteId site;
  bool frees = false;
};

// Whether all that races with `earlier` also races with `later`, which it happens before.
constexpr bool replaces(Access later, Access earlier) {
  return (writes(later) || !writes(earlier)) && (!is_atomic(later) || is_atomic(earlier));
}

const char* verb(Access access, bool past) {
  constexpr std::array<const char*, 4> kPresent = {"reads", "writes", "atomically reads or uses",
                                                   "atomically writes"};
  constexpr std::array<const char*, 4> kPast = {"read", "wrote", "atomically read or used",
                                                "atomically wrote"};
  return (past ? kPast : kPresent)[static_cast<size_t>(access)];
}

const char* missing_order(const Agent& earlier, const Agent& later) {
  if (earlier.is_thread() && later.is_thread()) {
    return "No lock, join or release and acquire of an atomic orders the two.";
  }
  if (later.is_thread()) {
    return "The host does not wait for the stream first, as cudaStreamSynchronize or "
           "cudaEventSynchronize would.";
  }
  if (earlier.is_thread()) {
    return "The stream's work was queued before the host's access, and the host did not wait for "
           "it to finish.";
  }
  return "No event orders the two streams, as cudaStreamWaitEvent would.";
}

bool is_excused(Address address) {
  const auto holds_it = [&](Range range) { return range.contains(address); };
  return std::ranges::any_of(shadow.excused, holds_it) ||
         (shadow.is_intended != nullptr && shadow.is_intended(address));
}

[[gnu::noinline]] void report_race(const Visit& visit, const Record& earlier, Address address) {
  if (is_excused(address)) return;
  if (!settings().wants(Kind::kRace)) {
    if (Chooser* chooser = scheduler().chooser()) {
      chooser->on_race(sites().address_of(visit.site));
      chooser->on_race(sites().address_of(earlier.site));
    }
    return;
  }
  const Agent& other = scheduler().agent(earlier.agent);
  std::vector<Party> parties = {
      {visit.agent.name(), fmt::format("{} it", visit.frees ? "frees" : verb(visit.access, false)),
       visit.site},
      {other.name(),
       fmt::format("{} it", verb(earlier.access, true)),
       earlier.site,
       {earlier.tick, earlier.agent}}};
  RawFinding finding =
      visit.frees
          ? finding_at(Cause::kUntypedUseAfterFree,
                       fmt::format("A block is freed with nothing to order that after its use by "
                                   "{}, at ",
                                   other.name()),
                       address, ". On another schedule the use comes second.", std::move(parties))
          : finding_at(Cause::kUntypedRace, "A race in host memory, at ", address,
                       fmt::format(", between {} and {}. {}", other.name(), visit.agent.name(),
                                   missing_order(other, visit.agent)),
                       std::move(parties));
  if (std::optional<Party> origin = origin_of(address)) finding.parties.push_back(*origin);
  report(std::move(finding));
}

// `bytes` are those touched of the line at `base`. If the access `covers_list`, it may replace
// older records; and it is added if it `stays`.
inline void compare(const Visit& visit, Records& list, Address base, uint64_t bytes,
                    bool covers_list, bool stays) {
  const VectorClock& clock = visit.agent.clock();
  const Epoch now = visit.agent.epoch();
  for (Record *record = list.begin(), *end = list.end(); record != end; ++record) {
    if (stays && record->agent == now.agent && record->access == visit.access &&
        record->site == visit.site) {
      // If it is all there already, whatever came between the two was compared with the first.
      if (record->tick == now.tick && (bytes & ~record->bytes) == 0) return;
      if (record->tick == now.tick || (record->bytes & ~bytes) == 0) {
        record->bytes |= bytes;
        record->tick = now.tick;
        stays = false;
        continue;
      }
    }
    if ((record->bytes & bytes) == 0) continue;
    if (!clock.covers({record->tick, record->agent})) {
      if (conflict(visit.access, record->access)) {
        report_race(visit, *record, base + std::countr_zero(record->bytes & bytes));
      }
    } else if (covers_list && replaces(visit.access, record->access) &&
               (record->bytes &= ~bytes) == 0) {
      list.remove(*record--);
      --end;
    }
  }
  if (stays) list.add({bytes, now.tick, now.agent, visit.access, visit.site});
}

HostPage& page_at(Address base) {
  if (HostPage* page = host_pages.find(base)) return *page;
  if (address_map::kStacks.contains(base)) {
    const size_t slot = stacks::slot_at(base);
    if (slot >= shadow.lowest_in_stack.size()) shadow.lowest_in_stack.resize(slot + 1, kAllBytes);
    shadow.lowest_in_stack[slot] = std::min(shadow.lowest_in_stack[slot], base);
  }
  return host_pages[base];
}

// Calls `function` with the start of each `unit` that the range touches, and its part of the range.
template <uint64_t kUnit, typename Function>
void for_each_part(Range range, Function function) {
  for (Address base = range.begin / kUnit * kUnit; base < range.end; base += kUnit) {
    function(base, Range{std::max(base, range.begin), std::min(base + kUnit, range.end)});
  }
}

uint64_t mask_of(Range part) {
  return kAllBytes >> (kLine - part.size()) << part.begin % kLine;
}

// Calls `function` with each word that has some of the line's `bytes`, those, and its offset.
template <typename Function>
void for_each_word(LineCells& line, uint64_t bytes, Function function) {
  while (bytes != 0) {
    const unsigned offset = std::countr_zero(bytes) / Cell::kBytes * Cell::kBytes;
    function(line.words[offset / Cell::kBytes], bytes >> offset & 0xff, offset);
    bytes &= ~(uint64_t{0xff} << offset);
  }
}

// Says whether the cells now remember the access.
bool visit_cells(const Visit& visit, LineCells& line, Address base, uint64_t bytes, bool stays) {
  const VectorClock& clock = visit.agent.clock();
  const Cell::Stamp now = {visit.agent.tick(), visit.agent.id(), visit.access};
  bool noted = stays;
  for_each_word(line, bytes, [&](Cell& cell, unsigned word_bytes, unsigned offset) {
    if (word_bytes == 0xff && !cell.is_split() &&
        (stays ? cell.try_note(clock, now) : cell.is_all_before(clock))) {
      return;
    }
    cell.check(clock, visit.access, word_bytes, [&](Cell::Stamp earlier, unsigned byte) {
      report_race(visit, {0, earlier.tick, earlier.agent, earlier.access, SiteId::kNone},
                  base + offset + byte);
    });
    if (stays && !cell.note(clock, now, word_bytes)) noted = false;
  });
  return noted;
}

void summarize(const Records& list, LineCells& line) {
  line.listed = line.listed_writes = 0;
  for (const Record& record : list) {
    line.listed |= record.bytes;
    line.listed_writes |= writes(record.access) ? record.bytes : 0;
  }
}

// Nothing can race on freed bytes. Most blocks die young, so their cells serve again while cached.
void recycle(LineCells*& line, uint64_t bytes) {
  for_each_word(*line, bytes, [](Cell& cell, unsigned /*bytes*/, unsigned /*offset*/) {
    cell.clear();  // Blocks begin at a word, and guards follow them.
  });
  if (!std::ranges::all_of(line->words, &Cell::is_empty)) return;
  recent_line(line->base) = nullptr;
  --shadow.lines_with_cells;
  delete std::exchange(line, nullptr);
}

void visit_line(const Visit& visit, HostPage& page, Address base, uint64_t bytes, bool stays) {
  const uint64_t index = base % kPage / kLine;
  Records& list = page.lists[index];
  LineCells*& line = page.cells[index];
  const bool suits_cells =
      stays && visit.site == SiteId::kNone && visit.access != Access::kAtomicWrite;
  if (stays) page.used_lines |= uint64_t{1} << index;
  if (line == nullptr) {
    if (!suits_cells ||
        (shadow.lines_with_cells >= kLinesWithCellsAtOnce && list.size() < kLongList)) {
      return compare(visit, list, base, bytes, true, stays);
    }
    ++shadow.lines_with_cells;
    line = new LineCells{.base = base};
    summarize(list, *line);
  }
  if (visit_cells(visit, *line, base, bytes, suits_cells)) stays = false;
  if (stays || line->is_listed_against(visit.access, bytes)) {
    compare(visit, list, base, bytes, true, stays);
    summarize(list, *line);
  }
  if (visit.frees) recycle(line, bytes);
}

void visit_page(const Visit& visit, HostPage& page, Address base, Range part) {
  if (part.size() == kPage) {
    for (uint64_t lines = page.used_lines; lines != 0; lines &= lines - 1) {
      const Address line_base = base + std::countr_zero(lines) * kLine;
      visit_line(visit, page, line_base, kAllBytes, false);
      recent_line(line_base) = nullptr;
    }
    return compare(visit, page.whole, base, kAllBytes, true, !visit.frees);
  }
  if (!page.whole.empty()) compare(visit, page.whole, part.begin, kAllBytes, false, false);
  for_each_part<kLine>(part, [&](Address line_base, Range line_part) {
    visit_line(visit, page, line_base, mask_of(line_part), !visit.frees);
  });
}

void erase(Records& list, uint64_t bytes) {
  for (Record* record = list.end(); record != list.begin();) {
    if (((--record)->bytes &= ~bytes) == 0) list.remove(*record);
  }
}

}  // namespace

void check_race(const Agent& agent, Range range, Access access, SiteId site) {
  if (range.empty()) return;
  const Visit visit = {agent, access, site};
  for_each_part<kPage>(
      range, [&](Address base, Range part) { visit_page(visit, page_at(base), base, part); });
}

void check_free(const Agent& agent, Range range, SiteId site) {
  const Visit visit = {agent, Access::kWrite, site, true};
  for_each_part<kPage>(range, [&](Address base, Range part) {
    if (HostPage* page = host_pages.find(base)) visit_page(visit, *page, base, part);
  });
}

void forget_accesses(Range range) {
  if (host_pages.empty()) return;
  for_each_part<kPage>(range, [&](Address base, Range part) {
    HostPage* page = host_pages.find(base);
    if (page == nullptr) return;
    erase(page->whole, kAllBytes);  // No access that was in bounds covered more than one block.
    for_each_part<kLine>(part, [&](Address line_base, Range line_part) {
      const uint64_t index = line_base % kPage / kLine;
      erase(page->lists[index], mask_of(line_part));
      if (LineCells* line = page->cells[index]) {
        for_each_word(*line, mask_of(line_part),
                      [](Cell& cell, unsigned bytes, unsigned /*offset*/) { cell.forget(bytes); });
        summarize(page->lists[index], *line);
      }
    });
  });
}

void forget_stack_accesses(size_t slot) {
  if (slot >= shadow.lowest_in_stack.size()) return;
  const Address top = stacks::top_of(slot);
  forget_accesses({std::min(shadow.lowest_in_stack[slot], top), top});
}

void excuse_races(Range range) {
  shadow.excused.push_back(range);
}

void excuse_races_where(bool (*is_intended)(Address)) {
  shadow.is_intended = is_intended;
}

}  // namespace heddle::sim::checks
