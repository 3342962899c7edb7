// The plainest race detector that could work, to compare the access histories with. It keeps every
// access to every byte and a full vector clock for each actor, and shares no logic with them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/base/access.hpp"

namespace heddle::sim::order {

// The memory that the tests use: two pages.
inline constexpr Range kMemory = Range::sized(0x1234'0000, 8192);

// An actor is an agent, or a thread of a kernel. They are numbered from 0.
using Actors = std::vector<size_t>;

// One actor touches every `stride`th byte of `range`.
struct Touch {
  size_t actor = 0;
  Range range;
  uint64_t stride = 1;
};

// One access, which may be by many lanes of a warp. Its touches must not race with each other.
struct Operation {
  Access access = Access::kRead;
  uint32_t site = 0;
  std::vector<Touch> touches;
  bool frees = false;
};

// A race as a history gives it.
struct FoundRace {
  size_t actor = 0;
  size_t earlier_actor = 0;
  Access earlier_access = Access::kRead;
  uint32_t earlier_site = 0;
  Range bytes;
};

class ReferenceModel {
 public:
  explicit ReferenceModel(size_t actors)
      : clocks_(actors, std::vector<uint32_t>(actors)), bytes_(kMemory.size()) {
    for (size_t actor = 0; actor < actors; ++actor) clocks_[actor][actor] = 1;
  }

  // All that `from` have done happens before all that `to` do next.
  void order(const Actors& from, const Actors& to) {
    std::vector<uint32_t> message(clocks_.size());
    for (const size_t actor : from) join(message, clocks_[actor]);
    for (const size_t actor : from) ++clocks_[actor][actor];
    for (const size_t actor : to) join(clocks_[actor], message);
  }

  void add(const Operation& operation) {
    for (const Touch& touch : operation.touches) {
      for (Address byte = touch.range.begin; byte < touch.range.end; byte += touch.stride) {
        std::vector<Past>& past = bytes_.at(byte - kMemory.begin);
        for (Past& old : past) old.is_latest &= !is_same_sort(old.access, operation.access);
        past.push_back(
            {touch.actor, clocks_[touch.actor][touch.actor], operation.access, operation.site});
      }
    }
  }

  void forget(Range range) {
    for (Address byte = range.begin; byte < range.end; ++byte) bytes_[byte - kMemory.begin].clear();
  }

  bool has_race(const Operation& operation) const {
    return any_race(operation, [](size_t, Address, const Past&) { return true; });
  }

  // Whether it races with some byte's last plain write, last atomic write or last read.
  bool has_race_with_latest(const Operation& operation) const {
    return any_race(operation, [](size_t, Address, const Past& old) { return old.is_latest; });
  }

  // Whether `found` is a race of `operation` at each of its bytes.
  bool confirms(const Operation& operation, const FoundRace& found) const {
    std::vector<bool> confirmed(found.bytes.size());
    any_race(operation, [&](size_t actor, Address byte, const Past& old) {
      if (found.bytes.contains(byte) && actor == found.actor && old.actor == found.earlier_actor &&
          old.access == found.earlier_access && old.site == found.earlier_site) {
        confirmed[byte - found.bytes.begin] = true;
      }
      return false;
    });
    return !confirmed.empty() && std::count(confirmed.begin(), confirmed.end(), false) == 0;
  }

 private:
  struct Past {
    size_t actor;
    uint32_t time;
    Access access;
    uint32_t site;
    bool is_latest = true;
  };

  // By Access: read, write, atomic read, atomic write.
  static constexpr bool kConflicts[4][4] = {{false, true, false, true},
                                            {true, true, true, true},
                                            {false, true, false, false},
                                            {true, true, false, false}};

  static bool is_same_sort(Access first, Access second) {
    return first == second || (!writes(first) && !writes(second));
  }

  static void join(std::vector<uint32_t>& into, const std::vector<uint32_t>& from) {
    for (size_t actor = 0; actor < into.size(); ++actor) {
      into[actor] = std::max(into[actor], from[actor]);
    }
  }

  // Whether accepts(actor, byte, earlier access) holds for one of the operation's races.
  template <typename Accepts>
  bool any_race(const Operation& operation, Accepts accepts) const {
    for (const Touch& touch : operation.touches) {
      for (Address byte = touch.range.begin; byte < touch.range.end; byte += touch.stride) {
        for (const Past& old : bytes_.at(byte - kMemory.begin)) {
          if (kConflicts[static_cast<int>(old.access)][static_cast<int>(operation.access)] &&
              old.time > clocks_[touch.actor][old.actor] && accepts(touch.actor, byte, old)) {
            return true;
          }
        }
      }
    }
    return false;
  }

  std::vector<std::vector<uint32_t>> clocks_;
  std::vector<std::vector<Past>> bytes_;
};

}  // namespace heddle::sim::order
