// Each 64-byte line of memory has a list of the accesses that can still race, with a mask of their
// bytes. An access drops out when a later one that it happens before would race with all that it
// would. Whole pages have such a list too, so that a large copy costs little.
#include "sim/checks/host_races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "sim/base/address_table.hpp"
#include "sim/checks/host_heap.hpp"
#include "sim/core/stacks.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::checks {
namespace {

using address_map::kPage;

constexpr uint64_t kLine = 64;
constexpr uint64_t kAllBytes = ~uint64_t{0};

struct Record {
  uint64_t bytes;
  uint32_t tick;
  AgentId agent;
  Access access;
  SiteId site;
};

// A vector that takes one word while it is empty, as most are.
class Records {
 public:
  Record* begin() const {
    return block_ != nullptr ? reinterpret_cast<Record*>(block_ + 1) : nullptr;
  }
  Record* end() const { return block_ != nullptr ? begin() + block_->size : nullptr; }
  bool empty() const { return block_ == nullptr || block_->size == 0; }

  void add(const Record& record) {
    if (block_ == nullptr || block_->size == block_->capacity) grow();
    begin()[block_->size++] = record;
  }
  // The last record takes its place.
  void remove(Record& record) { record = begin()[--block_->size]; }

 private:
  struct Block {
    uint32_t size;
    uint32_t capacity;
  };

  [[gnu::noinline]] void grow() {
    const uint32_t size = block_ != nullptr ? block_->size : 0;
    const uint32_t capacity = 2 * size + 1;
    auto* larger = static_cast<Block*>(operator new(sizeof(Block) + capacity * sizeof(Record)));
    *larger = {size, capacity};
    std::copy(begin(), end(), reinterpret_cast<Record*>(larger + 1));
    if (block_ != nullptr) operator delete(block_);
    block_ = larger;
  }

  Block* block_ = nullptr;  // Pages are never destroyed.
};

struct Page {
  Records whole;
  uint64_t used_lines = 0;
  std::array<Records, kPage / kLine> lines;
};

struct Shadow {
  AddressTable<Page> pages;
  std::array<std::pair<Address, Page*>, 8> recent{};
  std::vector<Address> lowest_in_stack;
  std::vector<Range> excused;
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

[[gnu::noinline]] void report_race(const Visit& visit, const Record& earlier, Address address) {
  if (std::ranges::any_of(shadow.excused, [&](Range range) { return range.contains(address); })) {
    return;
  }
  if (!settings().wants(Kind::kRace)) {
    if (Chooser* chooser = scheduler().chooser()) {
      chooser->on_race(sites().address_of(visit.site));
      chooser->on_race(sites().address_of(earlier.site));
    }
    return;
  }
  const Agent& other = scheduler().agent(earlier.agent);
  RawFinding finding = {
      Kind::kRace,
      fmt::format("A race in host memory, at {}, between {} and {}. {}",
                  describe_host_address(address), other.name(), visit.agent.name(),
                  missing_order(other, visit.agent)),
      {{visit.agent.name(), fmt::format("{} it", visit.frees ? "frees" : verb(visit.access, false)),
        visit.site},
       {other.name(),
        fmt::format("{} it", verb(earlier.access, true)),
        earlier.site,
        {earlier.tick, earlier.agent}}}};
  if (visit.frees) {
    finding.kind = Kind::kUseAfterFree;
    finding.message = fmt::format(
        "A block is freed with nothing to order that after its use by {}, at {}. On another "
        "schedule the use comes second.",
        other.name(), describe_host_address(address));
  }
  if (std::optional<Witness> origin = origin_of(address)) finding.witnesses.push_back(*origin);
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

Page& page_at(Address base) {
  auto& [known, page] = shadow.recent[(base / kPage ^ base >> 30) % shadow.recent.size()];
  if (known == base && page != nullptr) return *page;
  if (address_map::kStacks.contains(base)) {
    const size_t slot = stacks::slot_at(base);
    if (slot >= shadow.lowest_in_stack.size()) shadow.lowest_in_stack.resize(slot + 1, kAllBytes);
    shadow.lowest_in_stack[slot] = std::min(shadow.lowest_in_stack[slot], base);
  }
  known = base;
  page = &shadow.pages[base];
  return *page;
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

void visit_page(const Visit& visit, Page& page, Address base, Range part) {
  if (part.size() == kPage) {
    for (uint64_t lines = page.used_lines; lines != 0; lines &= lines - 1) {
      const int line = std::countr_zero(lines);
      compare(visit, page.lines[line], base + line * kLine, kAllBytes, true, false);
    }
    return compare(visit, page.whole, base, kAllBytes, true, !visit.frees);
  }
  if (!page.whole.empty()) compare(visit, page.whole, part.begin, kAllBytes, false, false);
  for_each_part<kLine>(part, [&](Address line_base, Range line_part) {
    const uint64_t line = line_base % kPage / kLine;
    page.used_lines |= uint64_t{1} << line;
    compare(visit, page.lines[line], line_base, mask_of(line_part), true, !visit.frees);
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
  if (range.begin % kLine + range.size() <= kLine) {  // Nearly always.
    Page& page = page_at(range.begin / kPage * kPage);
    if (page.whole.empty()) {
      const uint64_t line = range.begin % kPage / kLine;
      page.used_lines |= uint64_t{1} << line;
      return compare(visit, page.lines[line], range.begin / kLine * kLine, mask_of(range), true,
                     true);
    }
  }
  for_each_part<kPage>(
      range, [&](Address base, Range part) { visit_page(visit, page_at(base), base, part); });
}

void check_free(const Agent& agent, Range range, SiteId site) {
  const Visit visit = {agent, Access::kWrite, site, true};
  for_each_part<kPage>(range, [&](Address base, Range part) {
    if (Page* page = shadow.pages.find(base)) visit_page(visit, *page, base, part);
  });
}

void forget_accesses(Range range) {
  if (shadow.pages.empty()) return;
  for_each_part<kPage>(range, [&](Address base, Range part) {
    Page* page = shadow.pages.find(base);
    if (page == nullptr) return;
    erase(page->whole, kAllBytes);  // No access that was in bounds covered more than one block.
    for_each_part<kLine>(part, [&](Address line_base, Range line_part) {
      erase(page->lines[line_base % kPage / kLine], mask_of(line_part));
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

}  // namespace heddle::sim::checks
