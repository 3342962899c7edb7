// How often a randomised strategy departs from the ordinary answer to the choices that have a
// series of their own. Each execution draws its own odds, and most have none of a given event,
// since one rare event can hide the bug that another would show. Execution 0 has none at all.
#pragma once

#include <array>
#include <utility>

#include "sim/base/random.hpp"
#include "sim/core/choice.hpp"

namespace heddle::sim {

class RareEvents {
 public:
  void begin(uint64_t index, uint64_t seed);
  uint32_t choose(Choice choice, uint32_t options);
  // Whether the time-out that has just been allowed to ring early should do so now. Left to the
  // picker, it would seldom beat a short piece of work.
  bool rings_at_once() { return std::exchange(rings_at_once_, false); }

 private:
  bool rings_at_once_ = false;
  Random random_;  // Apart from the picker's, so that a rare event changes no later pick.
  std::array<uint32_t, kSeries> one_in_{};  // 0: never.
};

}  // namespace heddle::sim
