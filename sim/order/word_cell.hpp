// The history of one aligned word of host memory, in the manner of FastTrack (Flanagan and Freund,
// 2009): the last plain write, and each read since then that no later read supersedes.
//
// All bytes of a cell have one history. An access to some of them splits it into halves, down to
// single bytes, and a write of all of them joins it again. Cells keep no sites and no atomic
// writes. A cell has no destructor: its owner must `clear` it to free its halves or table of reads.
#pragma once

#include <cstdint>
#include <span>

#include "sim/order/race.hpp"
#include "sim/order/vector_clock.hpp"

namespace heddle::sim::order {

class WordCell {
 public:
  static constexpr unsigned kBytes = 8;

  struct Stamp {
    uint32_t tick;  // 0: no access.
    AgentId agent;
    Access access;

    Epoch epoch() const { return {tick, agent}; }
  };

  // The cell for just these bytes, if there is one. `size` is a power of two that divides
  // `address`.
  WordCell* part(Address address, uint64_t size) {
    WordCell* cell = this;
    for (unsigned width = kBytes; width != size; width /= 2) {
      if (!cell->split_) return nullptr;
      cell = &cell->halves_[(address & width / 2) != 0];
    }
    return cell->split_ ? nullptr : cell;
  }

  bool is_split() const { return split_; }
  bool is_empty() const { return write_tick_ == 0 && !has_parts() && read_.tick == 0; }
  void clear() {
    if (has_parts()) free_parts();
    *this = WordCell();
  }

  // Whether all accesses to a cell that is not split happen before `clock`. It may wrongly say no.
  bool is_all_before(const VectorClock& clock) const {
    return read_bits_ == 0 && clock.covers({write_tick_, writer_}) && clock.covers(read_.epoch());
  }

  // Remembers an access to all of a cell that is not split. It declines, and changes nothing, if
  // there is a race or the cell would have to change its shape.
  bool try_remember(const VectorClock& clock, Stamp now) {
    if (now.access == Access::kWrite) {
      if (!is_all_before(clock)) return false;
      write_tick_ = now.tick;
      writer_ = now.agent;
      read_ = {};
      return true;
    }
    Stamp& slot = slot_of(now.agent);
    if (!clock.covers({write_tick_, writer_}) || !clock.covers(slot.epoch()) ||
        would_hide(now, slot)) {
      return false;
    }
    slot = now;
    return true;
  }

  // In `check`, `remember` and `forget`, `bytes` has a bit for each of the cell's `width` bytes.

  // Calls `on_race` with each unordered access that conflicts with this one, and its first byte.
  template <typename OnRace>
  void check(const VectorClock& clock, Access access, unsigned bytes, const OnRace& on_race,
             unsigned width = kBytes, unsigned offset = 0) {
    if (split_) {
      const unsigned half = width / 2;
      if (const unsigned low = bytes & all_of(half)) {
        halves_[0].check(clock, access, low, on_race, half, offset);
      }
      if (const unsigned high = bytes >> half) {
        halves_[1].check(clock, access, high, on_race, half, offset + half);
      }
      return;
    }
    const unsigned first = offset + __builtin_ctz(bytes);
    if (!clock.covers({write_tick_, writer_})) {
      on_race({write_tick_, writer_, Access::kWrite}, first);
    }
    if (!writes(access)) return;
    for (const Stamp& read : reads()) {
      if (!clock.covers(read.epoch()) && conflict(access, read.access)) on_race(read, first);
    }
  }

  // Remembers a read or a plain write that has been checked. Returns false if it could not,
  // because an atomic read would have replaced a plain one.
  bool remember(const VectorClock& clock, Stamp now, unsigned bytes, unsigned width = kBytes);
  void forget(unsigned bytes) { remember({}, {0, {}, Access::kWrite}, bytes); }

 private:
  static constexpr unsigned all_of(unsigned width) { return (1U << width) - 1; }

  // Whether replacing one read by another could hide a race. An atomic write races with a plain
  // read, and not with an atomic one.
  static bool would_hide(Stamp later, Stamp earlier) {
    return is_atomic(later.access) && earlier.tick != 0 && !is_atomic(earlier.access);
  }

  bool has_parts() const { return split_ || read_bits_ != 0; }
  std::span<Stamp> reads() { return {read_bits_ == 0 ? &read_ : reads_, size_t{1} << read_bits_}; }
  Stamp& slot_of(AgentId agent) {
    return read_bits_ == 0 ? read_ : reads_[index_of(agent) & all_of(read_bits_)];
  }

  void make_room_for_reads();
  void free_parts();
  void split();

  uint32_t write_tick_ = 0;
  AgentId writer_{};
  // 0 while one slot, `read_`, is enough. Otherwise reads lie in the table `reads_`, indexed by
  // this many low bits of their agent's id.
  uint8_t read_bits_ = 0;
  bool split_ = false;
  union {
    Stamp read_{};
    Stamp* reads_;
    WordCell* halves_;
  };
};

}  // namespace heddle::sim::order
