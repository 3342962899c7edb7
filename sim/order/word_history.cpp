#include "sim/order/word_history.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/base/assert.hpp"

namespace heddle::sim::order {
namespace {

using Entry = WordShadow::Entry;
using Line = WordShadow::Line;
using List = WordShadow::List;
using Page = WordShadow::Page;

constexpr uint64_t kLine = WordShadow::kLineBytes;
constexpr uint64_t kPage = WordShadow::kPageBytes;
constexpr uint64_t kAllBytes = ~uint64_t{0};
// A line with this many entries gets cells, even if the budget for them is spent.
constexpr size_t kLongList = 4;

// One access on its way through the shadow. Below, `bytes` has a bit for each byte of the line at
// `base` that the access touches, and `remembers` says whether to store it after comparing it.
struct Visit {
  WordShadow& shadow;
  std::vector<Race<AgentAccess>>& races;
  const VectorClock& clock;
  const AgentAccess& now;
  bool frees = false;
};

[[gnu::cold, gnu::noinline]] void add_race(const Visit& visit, AgentAccess earlier, Address byte) {
  visit.races.push_back({earlier, Range::sized(byte, 1)});
}

// `may_supersede` is false if the list's entries stand for more memory than the access touches.
inline void visit_list(const Visit& visit, List& list, Address base, uint64_t bytes,
                       bool may_supersede, bool remembers) {
  const VectorClock& clock = visit.clock;
  const Epoch now = visit.now.epoch;
  for (Entry *entry = list.begin(), *end = list.end(); entry != end; ++entry) {
    if (remembers && entry->agent == now.agent && entry->access == visit.now.access &&
        entry->site == visit.now.site) {
      // An exact repeat has no new race: whatever came in between was compared with the original.
      if (entry->tick == now.tick && (bytes & ~entry->bytes) == 0) return;
      if (entry->tick == now.tick || (entry->bytes & ~bytes) == 0) {
        entry->bytes |= bytes;
        entry->tick = now.tick;
        remembers = false;
        continue;
      }
    }
    if ((entry->bytes & bytes) == 0) continue;
    if (!clock.covers({entry->tick, entry->agent})) {
      if (conflict(visit.now.access, entry->access)) {
        add_race(visit, {{entry->tick, entry->agent}, entry->access, entry->site},
                 base + std::countr_zero(entry->bytes & bytes));
      }
    } else if (may_supersede && supersedes(visit.now.access, entry->access) &&
               (entry->bytes &= ~bytes) == 0) {
      list.remove(*entry--);
      --end;
    }
  }
  if (remembers) list.add({bytes, now.tick, now.agent, visit.now.access, visit.now.site});
}

// Calls function(base, part) for each aligned block of `kUnit` bytes that `range` touches.
template <uint64_t kUnit, typename Function>
void for_each_part(Range range, Function function) {
  for (Address base = range.begin / kUnit * kUnit; base < range.end; base += kUnit) {
    function(base, Range{std::max(base, range.begin), std::min(base + kUnit, range.end)});
  }
}

uint64_t mask_of(Range part_of_line) {
  return kAllBytes >> (kLine - part_of_line.size()) << part_of_line.begin % kLine;
}

// Calls function(cell, its share of `bytes`, its offset in the line) for each word in `bytes`.
template <typename Function>
void for_each_word(Line& line, uint64_t bytes, Function function) {
  while (bytes != 0) {
    const unsigned offset = std::countr_zero(bytes) / WordCell::kBytes * WordCell::kBytes;
    function(line.words[offset / WordCell::kBytes], bytes >> offset & 0xff, offset);
    bytes &= ~(uint64_t{0xff} << offset);
  }
}

// Returns whether the cells now remember the access.
bool visit_cells(const Visit& visit, Line& line, Address base, uint64_t bytes, bool remembers) {
  const VectorClock& clock = visit.clock;
  const WordCell::Stamp now = {visit.now.epoch.tick, visit.now.epoch.agent, visit.now.access};
  bool remembered = remembers;
  for_each_word(line, bytes, [&](WordCell& cell, unsigned word_bytes, unsigned offset) {
    if (word_bytes == 0xff && !cell.is_split() &&
        (remembers ? cell.try_remember(clock, now) : cell.is_all_before(clock))) {
      return;
    }
    cell.check(clock, now.access, word_bytes, [&](WordCell::Stamp earlier, unsigned byte) {
      add_race(visit, {earlier.epoch(), earlier.access}, base + offset + byte);
    });
    if (remembers && !cell.remember(clock, now, word_bytes)) remembered = false;
  });
  return remembered;
}

void summarize(const List& list, Line& line) {
  line.listed = line.listed_writes = 0;
  for (const Entry& entry : list) {
    line.listed |= entry.bytes;
    line.listed_writes |= writes(entry.access) ? entry.bytes : 0;
  }
}

// Nothing can race on freed bytes. Most blocks are freed soon, so deleting their cells lets the
// next line reuse memory that is still in the processor's cache.
void drop_freed_cells(WordShadow& shadow, Line*& line, uint64_t bytes) {
  for_each_word(*line, bytes,
                [](WordCell& cell, unsigned /*bytes*/, unsigned /*offset*/) { cell.clear(); });
  if (!std::ranges::all_of(line->words, &WordCell::is_empty)) return;
  shadow.cache_slot(line->base) = nullptr;
  ++shadow.cell_budget;
  delete std::exchange(line, nullptr);
}

void visit_line(const Visit& visit, Page& page, Address base, uint64_t bytes, bool remembers) {
  const uint64_t index = base % kPage / kLine;
  List& list = page.lists[index];
  Line*& line = page.cells[index];
  const bool suits_cells =
      remembers && visit.now.site == SiteId::kNone && visit.now.access != Access::kAtomicWrite;
  if (remembers) page.used_lines |= uint64_t{1} << index;
  if (line == nullptr) {
    if (!suits_cells || (visit.shadow.cell_budget <= 0 && list.size() < kLongList)) {
      return visit_list(visit, list, base, bytes, true, remembers);
    }
    --visit.shadow.cell_budget;
    line = new Line{.base = base};
    summarize(list, *line);
  }
  if (visit_cells(visit, *line, base, bytes, suits_cells)) remembers = false;
  if (remembers || line->may_conflict_with_list(visit.now.access, bytes)) {
    visit_list(visit, list, base, bytes, true, remembers);
    summarize(list, *line);
  }
  if (visit.frees) drop_freed_cells(visit.shadow, line, bytes);
}

void visit_page(const Visit& visit, Page& page, Address base, Range part) {
  if (part.size() == kPage) {
    for (uint64_t lines = page.used_lines; lines != 0; lines &= lines - 1) {
      const Address line_base = base + std::countr_zero(lines) * kLine;
      visit_line(visit, page, line_base, kAllBytes, false);
      visit.shadow.cache_slot(line_base) = nullptr;
    }
    return visit_list(visit, page.whole, base, kAllBytes, true, !visit.frees);
  }
  if (!page.whole.empty()) visit_list(visit, page.whole, part.begin, kAllBytes, false, false);
  for_each_part<kLine>(part, [&](Address line_base, Range line_part) {
    visit_line(visit, page, line_base, mask_of(line_part), !visit.frees);
  });
}

[[gnu::noinline]] void visit_range(const Visit& visit, Range range) {
  for_each_part<kPage>(range, [&](Address base, Range part) {
    Page* page = visit.shadow.pages.find(base);  // Unlike operator[], `find` is inlined.
    visit_page(visit, page != nullptr ? *page : visit.shadow.pages[base], base, part);
  });
}

void erase_bytes(List& list, uint64_t bytes) {
  for (Entry* entry = list.end(); entry != list.begin();) {
    if (((--entry)->bytes &= ~bytes) == 0) list.remove(*entry);
  }
}

}  // namespace

WordShadow::Page::~Page() {
  for (Line* line : cells) {
    if (line == nullptr) continue;
    for (WordCell& cell : line->words) cell.clear();
    delete line;
  }
}

WordHistory::Races WordHistory::add(Range range, const AgentAccess& access,
                                    const VectorClock& clock) {
  if (range.empty()) return {};
  races_.clear();
  const Visit visit = {shadow_, races_, clock, access};
  // Most accesses lie within one line of a page that is known and has no list of its own.
  const Address line_base = range.begin / kLine * kLine;
  Page* page =
      range.end <= line_base + kLine ? shadow_.pages.find(line_base / kPage * kPage) : nullptr;
  if (page != nullptr && page->whole.empty()) {
    visit_line(visit, *page, line_base, mask_of(range), true);
  } else {
    visit_range(visit, range);
  }
  return races_;
}

WordHistory::Races WordHistory::add_free(Range block, Epoch epoch, const VectorClock& clock) {
  HEDDLE_ASSERT(block.begin % WordCell::kBytes == 0);
  races_.clear();
  const AgentAccess write = {epoch, Access::kWrite};
  const Visit visit = {shadow_, races_, clock, write, true};
  for_each_part<kPage>(block, [&](Address base, Range part) {
    if (Page* page = shadow_.pages.find(base)) visit_page(visit, *page, base, part);
  });
  return races_;
}

void WordHistory::forget(Range range) {
  if (shadow_.pages.empty()) return;
  for_each_part<kPage>(range, [&](Address base, Range part) {
    Page* page = shadow_.pages.find(base);
    if (page == nullptr) return;
    // An access that covered the page, and was in bounds, was to the block that is now reused.
    erase_bytes(page->whole, kAllBytes);
    for_each_part<kLine>(part, [&](Address line_base, Range line_part) {
      const uint64_t index = line_base % kPage / kLine;
      erase_bytes(page->lists[index], mask_of(line_part));
      if (Line* line = page->cells[index]) {
        for_each_word(
            *line, mask_of(line_part),
            [](WordCell& cell, unsigned bytes, unsigned /*offset*/) { cell.forget(bytes); });
        summarize(page->lists[index], *line);
      }
    });
  });
}

}  // namespace heddle::sim::order
