#include "sim/order/byte_set.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/base/assert.hpp"

namespace heddle::sim::order {
namespace {

// A slot stands for 2^shift bytes. One for 64 bytes holds a bit for each of them. A larger one
// holds kEmpty, kFull or the address of a Node.
using Slot = uint64_t;
constexpr Slot kEmpty = 0;
constexpr Slot kFull = ~Slot{0};
constexpr int kStep = 6;
constexpr int kMaskShift = 2 * kStep;
constexpr uint32_t kFanOut = 1U << kStep;
// Beyond this many runs, a mask takes less memory and time than they would.
constexpr int kMostRunsPerMask = 8;

struct Node {
  explicit Node(Slot all) : empty(all == kEmpty ? kFanOut : 0), full(kFanOut - empty) {
    slots.fill(all);
  }

  uint32_t empty;  // How many slots are kEmpty.
  uint32_t full;   // How many are kFull.
  std::array<Slot, kFanOut> slots;
};

bool uniform(Slot slot) {
  return slot == kEmpty || slot == kFull;
}

Node& node_of(Slot slot) {
  return *reinterpret_cast<Node*>(slot);
}

Slot bits_between(uint64_t begin, uint64_t end) {
  return kFull >> (kFanOut - (end - begin)) << begin;
}

void destroy(Slot slot, int shift) {
  if (shift == kStep || uniform(slot)) return;
  if (shift > kMaskShift) {
    for (const Slot child : node_of(slot).slots) destroy(child, shift - kStep);
  }
  delete &node_of(slot);
}

// Returns `slot` with the bytes of [begin, end) set to `value`, which is kEmpty or kFull.
// Here and below, `begin` and `end` count from the first byte that the slot stands for.
Slot assigned(Slot slot, int shift, uint64_t begin, uint64_t end, Slot value) {
  if (slot == value) return slot;
  if (shift == kStep) return slot ^ ((slot ^ value) & bits_between(begin, end));
  if (end - begin == uint64_t{1} << shift) {
    destroy(slot, shift);
    return value;
  }

  Node* node = uniform(slot) ? new Node(slot) : &node_of(slot);
  const int inner = shift - kStep;
  for (uint64_t index = begin >> inner; index << inner < end; ++index) {
    const uint64_t base = index << inner;
    const uint64_t from = std::max(begin, base) - base;
    const uint64_t to = std::min(end - base, uint64_t{1} << inner);
    const Slot before = node->slots[index];
    const Slot after = inner == kStep ? before ^ ((before ^ value) & bits_between(from, to))
                                      : assigned(before, inner, from, to, value);
    node->slots[index] = after;
    node->empty += int{after == kEmpty} - int{before == kEmpty};
    node->full += int{after == kFull} - int{before == kFull};
  }
  if (node->empty < kFanOut && node->full < kFanOut) return reinterpret_cast<Slot>(node);
  delete node;
  return value;
}

// The first byte whose bit differs from those of `unwanted`, or `end`.
uint64_t first_unlike(Slot slot, int shift, uint64_t begin, uint64_t end, Slot unwanted) {
  if (slot == unwanted) return end;
  if (slot == ~unwanted) return begin;
  if (shift == kStep) {
    const Slot wanted = (slot ^ unwanted) & bits_between(begin, end);
    return wanted == 0 ? end : std::countr_zero(wanted);
  }
  const int inner = shift - kStep;
  for (uint64_t index = begin >> inner; index << inner < end; ++index) {
    const Slot child = node_of(slot).slots[index];
    if (child == unwanted) continue;
    const uint64_t base = index << inner;
    const uint64_t to = std::min(end - base, uint64_t{1} << inner);
    const uint64_t found = first_unlike(child, inner, std::max(begin, base) - base, to, unwanted);
    if (found < to) return base + found;
  }
  return end;
}

// Walks a tree in order, joining runs that touch.
class PieceWalk {
 public:
  using Visit = std::function<void(Range, const ByteMask*)>;

  PieceWalk(Address end, const Visit& visit) : end_(end), visit_(visit) {}

  void walk(Slot slot, int shift, Address base) {
    if (slot == kFull) return add(Range::sized(base, uint64_t{1} << shift));
    if (shift == kStep) return add_bits(slot, base);
    if (slot == kEmpty) return;
    const Node& node = node_of(slot);
    if (shift == kMaskShift && count_runs(node) > kMostRunsPerMask) {
      flush();
      const ByteMask mask{base, std::bit_cast<ByteMask::Bits>(node.slots)};
      return visit_({base, std::min(base + ByteMask::kSize, end_)}, &mask);
    }
    const int inner = shift - kStep;
    for (uint64_t index = 0; index < kFanOut; ++index) {
      if (node.slots[index] != kEmpty) walk(node.slots[index], inner, base + (index << inner));
    }
  }

  void flush() {
    if (!run_.empty()) visit_(std::exchange(run_, {}), nullptr);
  }

 private:
  static int count_runs(const Node& node) {
    int runs = 0;
    Slot carry = 0;
    for (const Slot bits : node.slots) {
      const Slot starts = bits & ~(bits << 1 | carry);
      if (starts != 0) runs += std::popcount(starts);
      carry = bits >> (kFanOut - 1);
    }
    return runs;
  }

  void add_bits(Slot bits, Address base) {
    while (bits != 0) {
      const int begin = std::countr_zero(bits);
      const int end = begin + std::countr_one(bits >> begin);
      add({base + begin, base + end});
      bits &= ~bits_between(begin, end);
    }
  }

  void add(Range range) {
    if (run_.end != range.begin) flush();
    run_ = {run_.empty() ? range.begin : run_.begin, range.end};
  }

  Address end_;
  const Visit& visit_;
  Range run_;
};

}  // namespace

ByteMask::Bits ByteMask::bits_in(Range range) const {
  if (range.size() == kSize) return bits;
  return bits & (~Bits() >> (kSize - range.size()) << (range.begin - begin));
}

Range first_common_run(Range range, const ByteMask* first, const ByteMask* second) {
  if (first == nullptr) std::swap(first, second);
  if (first == nullptr) return range;
  HEDDLE_ASSERT(second == nullptr || second->begin == first->begin);
  ByteMask::Bits common = first->bits_in(range);
  if (second != nullptr) common &= second->bits;
  if (common.none()) return {};
  uint64_t begin = 0;
  while (!common[begin]) ++begin;
  uint64_t end = begin;
  while (end < ByteMask::kSize && common[end]) ++end;
  return {first->begin + begin, first->begin + end};
}

ByteSet::ByteSet(Range extent) : extent_(extent), shift_(kStep) {
  while (uint64_t{1} << shift_ < extent.size()) shift_ += kStep;
}

ByteSet& ByteSet::operator=(ByteSet&& other) noexcept {
  std::swap(extent_, other.extent_);
  std::swap(shift_, other.shift_);
  std::swap(root_, other.root_);
  return *this;
}

void ByteSet::clear() {
  destroy(std::exchange(root_, kEmpty), shift_);
}

void ByteSet::assign(Range range, bool member) {
  if (range.empty()) return;
  root_ = assigned(root_, shift_, range.begin - extent_.begin, range.end - extent_.begin,
                   member ? kFull : kEmpty);
}

std::optional<Address> ByteSet::find(Range range, bool member) const {
  if (range.empty()) return std::nullopt;
  const Address found =
      extent_.begin + first_unlike(root_, shift_, range.begin - extent_.begin,
                                   range.end - extent_.begin, member ? kEmpty : kFull);
  return found < range.end ? std::optional(found) : std::nullopt;
}

void ByteSet::for_each_run(Range range, const std::function<void(Range)>& visit) const {
  while (const std::optional<Address> begin = find(range, true)) {
    range.begin = find({*begin, range.end}, false).value_or(range.end);
    visit({*begin, range.begin});
  }
}

void ByteSet::for_each_piece(const std::function<void(Range, const ByteMask*)>& visit) const {
  PieceWalk walk(extent_.end, visit);
  walk.walk(root_, shift_, extent_.begin);
  walk.flush();
}

}  // namespace heddle::sim::order
