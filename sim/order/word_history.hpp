// The history of host memory: finds races among threads and streams, exactly to the byte.
//
// Up to the first race on a byte it is exact. It finds a race whenever there is one, and every race
// that it gives is real. An access is forgotten only when a later one supersedes it (race.hpp).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/order/race.hpp"
#include "sim/order/vector_clock.hpp"
#include "sim/order/word_shadow.hpp"

namespace heddle::sim::order {

class WordHistory {
 public:
  // Valid until the next call of `add` or `add_free`. Each race gives one byte.
  using Races = std::span<const Race<AgentAccess>>;

  // Cells take up to six times the memory that a loop over an array touches. So once `cell_budget`
  // lines have them, only a line whose list has grown long gets them.
  explicit WordHistory(int64_t cell_budget = 1 << 14) { shadow_.cell_budget = cell_budget; }

  // Remembers an access to `range` by an agent whose clock is `clock`, and returns its races.
  Races add(Range range, const AgentAccess& access, const VectorClock& clock);

  // The fast path for an aligned access of up to 8 bytes that has no site and is no atomic write.
  // If it returns true, the access has no race and is remembered. If not, nothing is remembered and
  // the caller must use `add`. It calls no function, so it may run outside the simulator.
  // `agent` has epoch() and clock(), as an AgentClock does. They are read last, to save registers.
  template <typename HasClock>
  [[gnu::always_inline]] bool try_add(Address address, uint64_t size, Access access,
                                      const HasClock& agent) {
    if (size - 1 >= WordCell::kBytes || ((address | size) & (size - 1)) != 0) return false;
    WordShadow::Line* line = shadow_.cells_at(address);
    if (line == nullptr) return false;
    const uint64_t offset = address % WordShadow::kLineBytes;
    if (line->listed != 0 &&
        line->may_conflict_with_list(access, ((uint64_t{1} << size) - 1) << offset)) {
      return false;
    }
    WordCell* cell = line->words[offset / WordCell::kBytes].part(address, size);
    if (cell == nullptr) return false;
    const Epoch now = agent.epoch();
    return cell->try_remember(agent.clock(), {now.tick, now.agent, access});
  }

  // Returns the races of freeing a block, which are those of writing it. The free itself is not
  // remembered, since a later access is a use after free. The block must begin at a word, and share
  // no word with another block.
  Races add_free(Range block, Epoch epoch, const VectorClock& clock);

  // Forgets all accesses to `range`, whose memory is about to be used for something new.
  void forget(Range range);

 private:
  WordShadow shadow_;
  std::vector<Race<AgentAccess>> races_;  // A member only so that its memory is reused.
};

}  // namespace heddle::sim::order
