#include "sim/order/word_history.hpp"

#include <algorithm>

namespace heddle::sim::checks {

bool Cell::note(const VectorClock& clock, Stamp now, unsigned bytes, unsigned width) {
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
    const bool noted = low == 0 || halves_[0].note(clock, now, low, half);
    return (high == 0 || halves_[1].note(clock, now, high, half)) && noted;
  }
  while (!clock.covers(slot_of(now.agent).epoch())) make_room_for_reads();
  if (would_hide(now, slot_of(now.agent))) return false;
  slot_of(now.agent) = now;
  return true;
}

void Cell::make_room_for_reads() {
  const unsigned bits = std::max(2, read_bits_ + 1);
  auto* larger = new Stamp[size_t{1} << bits]();
  for (const Stamp& read : reads()) {
    if (read.tick != 0) larger[index_of(read.agent) & all_of(bits)] = read;
  }
  if (read_bits_ != 0) delete[] reads_;
  reads_ = larger;
  read_bits_ = bits;
}

void Cell::split() {
  auto* halves = new Cell[2]{*this, *this};
  if (read_bits_ != 0) {
    halves[1].reads_ = new Stamp[reads().size()];
    std::ranges::copy(reads(), halves[1].reads_);
  }
  read_bits_ = 0;
  split_ = true;
  halves_ = halves;
}

void Cell::free_parts() {
  if (split_) {
    halves_[0].clear();
    halves_[1].clear();
    delete[] halves_;
  } else {
    delete[] reads_;
  }
}

}  // namespace heddle::sim::checks
