// RC11's rule for seq_cst accesses and fences: its relation `psc` among them has no cycle.
//
// That order need not be the order of execution, so none is fixed. The latest atomic operations are
// kept instead, and searched for a cycle when an access is about to miss a store. No other
// operation can close one, since nothing that exists is ordered after it.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/order/vector_clock.hpp"

namespace heddle::sim::order {

// An atomic access or a seq_cst fence.
struct AtomicEvent {
  Epoch epoch{};
  Address variable = 0;  // 0 for a fence.
  uint64_t rank = 0;     // Of its store. For a read, one above that of the store that it reads.
  uint64_t first_missed = UINT64_MAX;  // The lowest serial of the stores that it misses.
  bool writes = false;
  bool is_seq_cst = false;
  VectorClock before{};  // What happens before it, without what it acquires itself.
  VectorClock clock{};   // The same with that.

  bool is_fence() const { return variable == 0; }
};

class SeqCstOrder {
 public:
  static constexpr size_t kKept = 128;

  enum class Answer : uint8_t { kAllowed, kForbidden, kTooLongAgo };

  // The serial of the next event.
  uint64_t serial() const { return serial_; }

  // Gives the next event its serial. The caller fills in all members of the result.
  AtomicEvent& add();
  void add_fence(Epoch epoch, const VectorClock& clock);

  // Whether the next event may be `access`, which misses a store.
  Answer judge(const AtomicEvent& access) const;

 private:
  uint64_t serial_ = 0;
  std::vector<AtomicEvent> events_;  // A ring, indexed by serial.
  std::vector<Epoch> first_fences_;  // Of each agent that has had one.
};

}  // namespace heddle::sim::order
