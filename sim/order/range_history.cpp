#include "sim/order/range_history.hpp"

#include <algorithm>

namespace heddle::sim::device {
namespace {

using Bits = decltype(ByteMask::bits);

bool stands_in_for(Access later, Access earlier) {
  return (writes(later) || !writes(earlier)) && (!is_atomic(later) || is_atomic(earlier));
}

// The bits of `mask` that lie in `range`.
Bits bits_in(const ByteMask& mask, Range range) {
  if (range.size() == ByteMask::kSize) return mask.bits;
  return mask.bits & (~Bits() >> (ByteMask::kSize - range.size()) << (range.begin - mask.begin));
}

Range first_common_run(Range range, const ByteMask* first, const ByteMask* second) {
  if (first == nullptr) std::swap(first, second);
  if (first == nullptr) return range;
  Bits common = bits_in(*first, range);
  if (second != nullptr) common &= second->bits;
  if (common.none()) return {};
  uint64_t begin = 0;
  while (!common[begin]) ++begin;
  uint64_t end = begin;
  while (end < ByteMask::kSize && common[end]) ++end;
  return {first->begin + begin, first->begin + end};
}

}  // namespace

std::optional<History::Conflict> History::add(Range range, const ByteMask* mask,
                                              const AccessRecord& deed, const VectorClock& clock) {
  if (range.empty()) return std::nullopt;
  const Entry entry{deed, mask != nullptr ? std::make_shared<ByteMask>(*mask) : nullptr};
  std::optional<Conflict> conflict;
  split_at(range.end);
  auto next = split_at(range.begin);
  auto first = segments_.end();
  for (Address at = range.begin; at < range.end; at = next++->second.end) {
    if (next == segments_.end() || next->first > at) {
      const Address end = next == segments_.end() ? range.end : std::min(range.end, next->first);
      next = segments_.emplace_hint(next, at, Segment{end, {}});
    }
    if (at == range.begin) first = next;
    const Range part{at, next->second.end};
    if (!conflict) conflict = find_conflict(part, next->second, entry, clock);
    insert(part, next->second, entry, clock);
  }
  join_equal_neighbours(first, range.end);
  return conflict;
}

void History::for_each_unordered(
    Range range, const VectorClock& clock,
    const std::function<void(const AccessRecord&, Range, const ByteMask*)>& visit) const {
  auto next = segments_.upper_bound(range.begin);
  if (next != segments_.begin() && std::prev(next)->second.end > range.begin) --next;
  for (; next != segments_.end() && next->first < range.end; ++next) {
    for (const Entry& entry : next->second.entries) {
      if (clock.covers(entry.deed.epoch)) continue;
      visit(entry.deed, {next->first, next->second.end}, entry.mask.get());
    }
  }
}

// Returns the first segment that begins at `address` or later.
History::Segments::iterator History::split_at(Address address) {
  const auto after = segments_.lower_bound(address);
  if (after == segments_.begin()) return after;
  Segment& before = std::prev(after)->second;
  if (before.end <= address) return after;
  const auto rest = segments_.emplace_hint(after, address, before);
  before.end = address;
  return rest;
}

void History::join_equal_neighbours(Segments::iterator first, Address end) {
  auto left = first == segments_.begin() ? first : std::prev(first);
  for (auto right = std::next(left); right != segments_.end() && right->first <= end;) {
    if (left->second.end == right->first && left->second.entries == right->second.entries) {
      left->second.end = right->second.end;
      right = segments_.erase(right);
    } else {
      left = right++;
    }
  }
}

std::optional<History::Conflict> History::find_conflict(Range range, const Segment& segment,
                                                        const Entry& entry,
                                                        const VectorClock& clock) {
  for (const Entry& old : segment.entries) {
    if (!conflict(old.deed.access, entry.deed.access) || clock.covers(old.deed.epoch)) continue;
    const Range bytes = first_common_run(range, old.mask.get(), entry.mask.get());
    if (!bytes.empty()) return Conflict{old.deed, bytes};
  }
  return std::nullopt;
}

void History::insert(Range range, Segment& segment, Entry entry, const VectorClock& clock) {
  const auto with_bits = [&](const Bits& bits) {
    return std::make_shared<ByteMask>(ByteMask{entry.mask->begin, bits});
  };
  const auto same = std::ranges::find(segment.entries, entry.deed, &Entry::deed);
  if (same != segment.entries.end() && entry.mask != nullptr) {
    const bool whole = same->mask == nullptr || (same->mask->bits | entry.mask->bits).all();
    entry.mask = whole ? nullptr : with_bits(same->mask->bits | entry.mask->bits);
  }
  std::erase_if(segment.entries, [&](Entry& old) {
    if (!stands_in_for(entry.deed.access, old.deed.access) || !clock.covers(old.deed.epoch)) {
      return false;
    }
    if (entry.mask == nullptr) return true;
    if (old.mask == nullptr) return false;
    const Bits left = bits_in(*old.mask, range) & ~entry.mask->bits;
    if (left.none()) return true;
    if (left != old.mask->bits) old.mask = with_bits(left);
    return false;
  });
  segment.entries.push_back(std::move(entry));
}

}  // namespace heddle::sim::device
