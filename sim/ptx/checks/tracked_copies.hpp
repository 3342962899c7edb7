// The copies into shared memory that signal an mbarrier with their bytes: bulk and tensor copies,
// st.async and red.async. Finds `race` between one and whatever touches its shared memory too
// early.
//
// The executor moves the bytes at once, but the barrier learns of them as late as it can: when a
// test has failed that they would let pass. So a wait for the wrong phase passes early, as it would
// on a GPU. A copy has ended only for the threads that are ordered after a test that then passes.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sim/ptx/checks/race_report.hpp"

namespace heddle::sim::ptx {

constexpr bool is_tracked(CopyKind kind) {
  return kind == CopyKind::kStore || kind == CopyKind::kBulkToShared;
}

// The copies of one cluster. A barrier is its `cluster_address`.
class TrackedCopies {
 public:
  void forget();

  // Before `lanes` of an access reach shared memory. If they are a copy, it is then in flight.
  void check(Warp& warp, const LaneAccess& access, Mask lanes);
  // The copy that the lane has just made is to bring `bytes` to the barrier.
  void track(Warp& warp, uint32_t lane, uint32_t barrier, uint32_t bytes);
  // A test of a barrier of the warp's block has passed in some lanes and failed in others.
  void test(Warp& warp, uint32_t barrier, Mask passed, Mask failed);
  // Whether a failed test would complete the phase of a barrier whose state is `word`.
  bool can_complete(uint32_t barrier, uint64_t word) const;

  // For a block that has ended: a copy from its memory that it does not know to have ended.
  std::optional<SharedUse> source_in_flight(const ThreadBlock& block) const;
  // The same for a bulk copy to its memory.
  std::optional<SharedUse> target_in_flight(const ThreadBlock& block) const;

 private:
  struct Copy {
    SharedUse target;
    SharedUse source;               // Its time is 0 unless it is in shared memory.
    uint64_t key = 0;               // Of its barrier, in the launch's clocks.
    uint32_t ordinal = UINT32_MAX;  // Among the barrier's copies, from 1.
    const ThreadBlock* receiver = nullptr;
  };
  struct Signals {
    std::vector<uint32_t> bytes;  // Of each copy that the barrier has yet to learn of.
    uint32_t ended = 0;           // How many came before those.
  };
  // The latest copy to and from a word, as places in `copies_` counted from 1.
  struct Word {
    uint32_t writer = 0;
    uint32_t reader = 0;
  };

  static bool has_ended_for(const ThreadBlock& block, const Copy& copy);
  uint32_t& open_copy_of(const Warp& warp, uint32_t lane);
  void add(Warp& warp, const LaneAccess& access, uint32_t lane, std::span<Word> words);
  bool conflicts(Warp& warp, const LaneAccess& access, uint32_t lane, uint32_t number,
                 bool is_source) const;
  static void deliver(Warp& warp, uint32_t barrier, Signals* signals);

  std::vector<Copy> copies_;
  std::map<uint32_t, Signals> barriers_;
  // Both are empty until the cluster makes a copy, and then hold each block's part in turn.
  std::vector<Word> words_;
  std::vector<uint32_t> open_copies_;  // The one that each thread is making; 0 if none.
};

}  // namespace heddle::sim::ptx
