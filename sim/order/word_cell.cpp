#include "sim/order/word_cell.hpp"

#include <algorithm>

namespace heddle::sim::order {

bool WordCell::remember(const VectorClock& clock, Stamp now, unsigned bytes, unsigned width) {
  if (bytes == all_of(width) && now.access == Access::kWrite) {
    clear();
    write_tick_ = now.tick;
    writer_ = now.agent;
    return true;
  }
  if (split_ || bytes != all_of(width)) {
    if (!split_) split();
    const unsigned half = width / 2;
    const unsigned low = bytes & all_of(half);
    const unsigned high = bytes >> half;
    const bool remembered = low == 0 || halves_[0].remember(clock, now, low, half);
    return (high == 0 || halves_[1].remember(clock, now, high, half)) && remembered;
  }
  while (!clock.covers(slot_of(now.agent).epoch())) make_room_for_reads();
  if (would_hide(now, slot_of(now.agent))) return false;
  slot_of(now.agent) = now;
  return true;
}

// Doubles the table, so that two agents with unordered reads may come to have a slot each.
void WordCell::make_room_for_reads() {
  const unsigned bits = std::max(2, read_bits_ + 1);
  auto* larger = new Stamp[size_t{1} << bits]();
  for (const Stamp& read : reads()) {
    if (read.tick != 0) larger[index_of(read.agent) & all_of(bits)] = read;
  }
  if (read_bits_ != 0) delete[] reads_;
  reads_ = larger;
  read_bits_ = bits;
}

void WordCell::split() {
  auto* halves = new WordCell[2]{*this, *this};
  if (read_bits_ != 0) {
    halves[1].reads_ = new Stamp[reads().size()];
    std::ranges::copy(reads(), halves[1].reads_);
  }
  read_bits_ = 0;
  split_ = true;
  halves_ = halves;
}

void WordCell::free_parts() {
  if (split_) {
    halves_[0].clear();
    halves_[1].clear();
    delete[] halves_;
  } else {
    delete[] reads_;
  }
}

}  // namespace heddle::sim::order
