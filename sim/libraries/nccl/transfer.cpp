#include "sim/libraries/nccl/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/core/world.hpp"
#include "sim/device/access.hpp"

namespace heddle::sim::libraries::nccl {
namespace {

bool includes_rank(Who who, const Transfer& transfer) {
  return who == Who::kAll || (who == Who::kRoot && transfer.rank == transfer.root);
}

bool has_root(const Pattern& pattern) {
  return pattern.givers == Who::kRoot || pattern.takers == Who::kRoot;
}

// NCCL skips a send to oneself whose receive has the same buffer.
bool is_skipped_pair(const Transfer& send, const Transfer& receive) {
  return send.pattern == kSend && receive.pattern == kReceive && send.root == send.rank &&
         receive.root == receive.rank && send.from == receive.to;
}

struct BufferUse {
  Range range;
  Access access;
  const Transfer* transfer;
};

std::vector<BufferUse> buffer_uses(const std::vector<Transfer>& transfers) {
  std::vector<BufferUse> uses;
  for (const Transfer& transfer : transfers) {
    uses.push_back({transfer.input(), Access::kRead, &transfer});
    if (transfer.pattern.reduces) {
      uses.push_back({transfer.output(), Access::kWrite, &transfer});
      continue;
    }
    for (const int source : transfer.sources()) {
      if (source == transfer.rank && transfer.is_in_place()) continue;
      uses.push_back({transfer.place_for(source), Access::kWrite, &transfer});
    }
  }
  std::erase_if(uses, [](const BufferUse& use) { return use.range.empty(); });
  std::ranges::stable_sort(uses, {}, [](const BufferUse& use) { return use.range.begin; });
  return uses;
}

void report_overlap(const BufferUse& first, const BufferUse& second) {
  RawFinding finding = {
      Cause::kGroupedCallsOverlap,
      fmt::format("{} and {} of rank {} are in one group, and one writes what the other uses.",
                  first.transfer->call, second.transfer->call, first.transfer->rank)};
  for (const BufferUse* use : {&first, &second}) {
    Party& caller = finding.parties.emplace_back(
        party(scheduler().current(), Role::kActs,
              fmt::format("calls {}, which {} {} bytes", use->transfer->call,
                          writes(use->access) ? "writes" : "reads", use->range.size()),
              use->transfer->site));
    caller.access = use->access;
  }
  const device::MemoryBlock* block = device::live_block(Range::sized(second.range.begin, 1));
  report(block == nullptr ? std::move(finding) : checks::about(*block, std::move(finding)));
}

}  // namespace

Range Transfer::input() const {
  if (!includes_rank(pattern.givers, *this)) return {};
  return Range::sized(from, chunk_bytes() * (pattern.splits ? ranks : 1));
}

Range Transfer::output() const {
  if (!includes_rank(pattern.takers, *this)) return {};
  return Range::sized(to, chunk_bytes() * (pattern.gathers ? ranks : 1));
}

std::vector<int> Transfer::sources() const {
  if (!includes_rank(pattern.takers, *this)) return {};
  if (pattern.givers != Who::kAll) return {root};
  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Range Transfer::place_for(int source) const {
  return Range::sized(to + (pattern.gathers ? source * chunk_bytes() : 0), chunk_bytes());
}

bool Transfer::is_in_place() const {
  return !input().empty() && !output().empty() && from + source_offset() == place_for(rank).begin;
}

std::string Transfer::description() const {
  std::string text = fmt::format("{} of {} {}", call, count, type.name);
  if (pattern.reduces) text += fmt::format(" with {}", name_of(reduction.how));
  if (has_root(pattern)) text += fmt::format(", root {}", root);
  if (!is_collective()) text += fmt::format(" {} rank {}", pattern == kSend ? "to" : "from", root);
  return text;
}

// Calls that only move data move bytes, whatever their type.
Agreement agreement_of(const Transfer& first, const Transfer& second) {
  if (first.chunk_bytes() != second.chunk_bytes()) return Agreement::kHang;
  if (!first.is_collective()) return Agreement::kAgree;
  if (first.pattern != second.pattern || first.root != second.root) return Agreement::kHang;
  const bool computes_alike =
      first.type == second.type && first.reduction.how == second.reduction.how;
  return !first.pattern.reduces || computes_alike ? Agreement::kAgree : Agreement::kWrongData;
}

void check_own_buffers(const Transfer& transfer) {
  if (!transfer.input().overlaps(transfer.output())) return;
  const bool has_in_place_form = transfer.pattern != kAllToAll || transfer.ranks == 1;
  if (has_in_place_form && transfer.is_in_place()) return;
  checks::report_misuse(Cause::kLibraryArraysOverlap,
                        has_in_place_form
                            ? "is given buffers that overlap, and are not in place for this rank"
                            : "is given buffers that overlap, and has no in-place form");
}

void check_grouped_buffers(const std::vector<Transfer>& transfers) {
  if (transfers.size() < 2) return;
  const std::vector<BufferUse> uses = buffer_uses(transfers);
  for (auto first = uses.begin(); first != uses.end(); ++first) {
    for (auto second = first + 1; second != uses.end() && second->range.overlaps(first->range);
         ++second) {
      if (first->transfer == second->transfer || !order::conflict(first->access, second->access) ||
          is_skipped_pair(*first->transfer, *second->transfer) ||
          is_skipped_pair(*second->transfer, *first->transfer)) {
        continue;
      }
      return report_overlap(*first, *second);
    }
  }
}

}  // namespace heddle::sim::libraries::nccl
