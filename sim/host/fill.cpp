#include "sim/host/fill.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "sim/core/world.hpp"
#include "sim/host/checks/uninitialized.hpp"
#include "sim/host/memory.hpp"

namespace heddle::sim::host {
namespace {

// Filling makes pages resident. So a huge block is filled only at its two ends, and once an
// execution has filled its budget, so is every block.
constexpr uint64_t kLargestWhole = 16 << 20;
constexpr uint64_t kEndsOfHuge = 512 << 10;
constexpr uint64_t kBudget = 48 << 20;
constexpr uint64_t kEndsOverBudget = 2 * address_map::kPage;

struct Fill {
  FillPlan plan;
  FillCounts counts;
  uint64_t filled_bytes = 0;
  HeapBlock suspect_block;
  Address suspect_byte = 0;
  std::set<Address> copies;  // Where the suspect byte has been copied to, and the byte itself.
  Range last_read;           // Set while the last access seen was a read of one of `copies`.
};

uint8_t& byte_at(Address address) {
  return *reinterpret_cast<uint8_t*>(address);
}

uint64_t bytes_to_fill(const Fill& fill, uint64_t size) {
  if (fill.filled_bytes >= kBudget) return std::min(size, kEndsOverBudget);
  return size <= kLargestWhole ? size : kEndsOfHuge;
}

void on_read(Fill& fill, const Agent& agent, Range range, SiteId site) {
  const FillPlan& plan = fill.plan;
  for (auto copy = fill.copies.lower_bound(range.begin);
       copy != fill.copies.end() && *copy < range.end; ++copy) {
    if (byte_at(*copy) != kFills[plan.fill]) continue;
    ++fill.counts.reads;
    fill.last_read = range;
    if (plan.end_read != 0 && fill.counts.reads >= plan.end_read) byte_at(*copy) = 0;
    if (plan.effect != Effect::kNone && fill.counts.reads + 1 == plan.end_read) {
      // The finding names the start of the value, of which the suspect may be any byte.
      const uint64_t lead = range.size() <= sizeof(uint64_t) ? *copy - range.begin : 0;
      checks::report_undefined_read(agent, range, site, fill.suspect_block,
                                    fill.suspect_byte - lead, plan.effect);
    }
  }
}

// memcpy and its kin declare a read, and then a write of as many bytes.
void on_access(const Agent& agent, Range range, Access access, SiteId site) {
  Fill& fill = state<Fill>();
  const Range read = std::exchange(fill.last_read, {});
  if (access != Access::kWrite) {
    on_read(fill, agent, range, site);
  } else if (read.size() == range.size()) {
    follow_copy(read, range.begin);
  }
}

void watch_suspect(Fill& fill, const HeapBlock& block, Address byte) {
  const FillPlan& plan = fill.plan;
  fill.counts.program = checks::program_fingerprint();
  if (plan.effect != Effect::kNone && plan.end_read <= 1 && plan.program == fill.counts.program) {
    checks::report_unseen_undefined_use(block, byte, plan.effect);
  }
  fill.suspect_block = block;
  fill.suspect_byte = byte;
  fill.copies = {byte};
  watch_every_access(on_access);
}

}  // namespace

void choose_fill() {
  const uint64_t trace_hash = scheduler().trace_hash();
  const auto ask = [] { return scheduler().choose(Choice::kFill, UINT32_MAX); };
  const uint32_t fill = ask() % kFills.size();
  if (fill == 0) return;
  state<Fill>().counts = {};  // Blocks are numbered from here.
  FillPlan& plan = state<Fill>().plan;
  plan = {fill, ask(), ask(), ask(), ask(), static_cast<Effect>(ask()), ask(), ask()};
  if (plan.effect == Effect::kNone) scheduler().restart_trace_hash(trace_hash);
}

void fill_new_block(const HeapBlock& block) {
  Fill& fill = state<Fill>();
  const FillPlan& plan = fill.plan;
  const uint32_t number = fill.counts.blocks++;
  if (plan.fill == 0) return;
  const uint64_t most = bytes_to_fill(fill, block.range.size());
  fill.filled_bytes += most;
  if (number < plan.first_block || (plan.end_block != 0 && number >= plan.end_block)) return;
  if (plan.fill == kAlternatingFill && number % 2 != 0) return;

  const bool is_suspect = number + 1 == plan.end_block;
  if (is_suspect) fill.counts.bytes = most;
  const bool has_suspect_byte = is_suspect && plan.bytes != 0 && plan.bytes <= most;
  const uint64_t bytes = has_suspect_byte ? plan.bytes : most;
  const Range head = Range::sized(block.range.begin, std::min(bytes, most / 2));
  const Range tail = Range::sized(block.range.end - (most - most / 2), bytes - head.size());
  for (const Range part : {head, tail}) {
    std::memset(&byte_at(part.begin), kFills[plan.fill], part.size());
  }
  if (has_suspect_byte) watch_suspect(fill, block, (tail.empty() ? head : tail).end - 1);
}

const FillCounts& fill_counts() {
  return state<Fill>().counts;
}

void adopt_suspect_reads(uint32_t reads) {
  uint32_t& own = state<Fill>().counts.reads;
  own = std::max(own, reads);
}

void follow_copy(Range from, Address to) {
  std::set<Address>& copies = state<Fill>().copies;
  if (copies.empty()) return;
  const std::vector<Address> moved(copies.lower_bound(from.begin), copies.lower_bound(from.end));
  for (const Address byte : moved) copies.insert(to + (byte - from.begin));
}

void leave_undefined(void* driver_block) {
  fill_new_block(*block_near(reinterpret_cast<Address>(driver_block)));
}

uint8_t planned_fill() {
  return kFills[state<Fill>().plan.fill];
}

uint8_t fill_byte() {
  return state<Fill>().plan.hides_from_device != 0 ? 0 : planned_fill();
}

}  // namespace heddle::sim::host
