#include "sim/order/seq_cst_order.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace heddle::sim::order {
namespace {

bool happens_before(const AtomicEvent& first, const AtomicEvent& second) {
  return second.clock.covers(first.epoch);
}

// RC11's `eco`.
bool is_coherence_before(const AtomicEvent& first, const AtomicEvent& second) {
  return first.variable == second.variable && first.rank < second.rank;
}

// Program order, or happens-before with a step of program order at each end that is no fence.
bool strongly_happens_before(const AtomicEvent& first, const AtomicEvent& second) {
  const uint32_t tick = second.before.at(first.epoch.agent);
  return first.is_fence() ? tick >= first.epoch.tick : tick > first.epoch.tick;
}

// RC11's `scb`.
bool is_seq_cst_before(const AtomicEvent& first, const AtomicEvent& second) {
  return strongly_happens_before(first, second) ||
         (second.writes && is_coherence_before(first, second)) ||
         (first.variable == second.variable && happens_before(first, second));
}

// Follows `psc` from the last of some events. One of its edges has up to three parts:
//
//   a seq_cst fence  -hb->  source  -scb->  target  -hb->  a seq_cst fence
//
// The source or the target may be seq_cst itself, and then needs no fence. Between two fences,
// `eco` may stand for `scb`.
class CycleSearch {
 public:
  explicit CycleSearch(std::span<const AtomicEvent* const> events) : events_(events) {
    pending_.reserve(4 * events.size());
  }

  // Whether a path leads back to the last event or, if `from_fence`, to a fence before it.
  bool returns(bool from_fence) {
    const AtomicEvent& last = *events_.back();
    visit(events_.size() - 1, from_fence ? kSourceAfterFence : kSource);
    while (!pending_.empty()) {
      const auto [index, part] = pending_.back();
      pending_.pop_back();
      const AtomicEvent& event = *events_[index];
      if (part == kOrdered) {
        if (from_fence ? event.is_fence() && happens_before(event, last) : &event == &last) {
          return true;
        }
        visit(index, kSource);
      }
      for (size_t next = 0; next < events_.size(); ++next) {
        if (next != index) follow(event, part, next);
      }
    }
    return false;
  }

 private:
  // How an event has been reached. Each is a bit.
  enum Part : uint8_t { kSource = 1, kSourceAfterFence = 2, kTarget = 4, kOrdered = 8 };

  void visit(size_t index, Part part) {
    if ((visited_[index] & part) != 0) return;
    visited_[index] |= part;
    pending_.emplace_back(index, part);
  }

  void follow(const AtomicEvent& event, Part part, size_t index) {
    const AtomicEvent& next = *events_[index];
    if (part == kOrdered) {
      if (event.is_fence() && happens_before(event, next)) visit(index, kSourceAfterFence);
    } else if (part == kTarget) {
      if (next.is_fence() && happens_before(event, next)) visit(index, kOrdered);
    } else if (is_seq_cst_before(event, next)) {
      visit(index, kTarget);
      if (next.is_seq_cst) visit(index, kOrdered);
    } else if (part == kSourceAfterFence && is_coherence_before(event, next)) {
      visit(index, kTarget);
    }
  }

  std::span<const AtomicEvent* const> events_;
  std::array<uint8_t, SeqCstOrder::kKept + 1> visited_{};
  std::vector<std::pair<size_t, Part>> pending_;
};

}  // namespace

AtomicEvent& SeqCstOrder::add() {
  if (events_.size() < kKept) events_.emplace_back();
  return events_[serial_++ % kKept];
}

void SeqCstOrder::add_fence(Epoch epoch, const VectorClock& clock) {
  add() = {.epoch = epoch, .is_seq_cst = true, .before = clock, .clock = clock};
  if (std::ranges::find(first_fences_, epoch.agent, &Epoch::agent) == first_fences_.end()) {
    first_fences_.push_back(epoch);
  }
}

SeqCstOrder::Answer SeqCstOrder::judge(const AtomicEvent& access) const {
  const bool follows_fence =
      std::ranges::any_of(first_fences_, [&](Epoch fence) { return access.clock.covers(fence); });
  if (!access.is_seq_cst && !follows_fence) return Answer::kAllowed;

  // A path goes back in time only where an access missed a store, so older events are on none.
  std::vector<const AtomicEvent*> events;
  events.reserve(kKept + 1);
  uint64_t oldest = access.first_missed;
  for (uint64_t serial = serial_; serial > oldest; --serial) {
    if (serial_ - oldest > kKept) return Answer::kTooLongAgo;
    events.push_back(&events_[(serial - 1) % kKept]);
    oldest = std::min(oldest, events.back()->first_missed);
  }
  events.push_back(&access);
  const bool has_cycle = (access.is_seq_cst && CycleSearch(events).returns(false)) ||
                         (follows_fence && CycleSearch(events).returns(true));
  return has_cycle ? Answer::kForbidden : Answer::kAllowed;
}

}  // namespace heddle::sim::order
