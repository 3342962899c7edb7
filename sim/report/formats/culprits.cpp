#include "sim/report/formats/culprits.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

namespace heddle::sim {
namespace {

using Mark = Timeline::Mark;
using WaitsByLane = std::map<uint32_t, const Mark*>;

bool waits_for_itself(const Mark& start, const WaitsByLane& waits) {
  std::vector<uint32_t> unvisited = start.awaited;
  std::set<uint32_t> visited;
  while (!unvisited.empty()) {
    const uint32_t lane = unvisited.back();
    unvisited.pop_back();
    if (lane == start.lane) return true;
    const auto wait = waits.find(lane);
    if (wait == waits.end() || !visited.insert(lane).second) continue;
    unvisited.insert(unvisited.end(), wait->second->awaited.begin(), wait->second->awaited.end());
  }
  return false;
}

}  // namespace

std::vector<bool> find_culprits(std::span<const Mark> marks) {
  WaitsByLane waits;
  for (const Mark& mark : marks) {
    if (mark.is_pending) waits[mark.lane] = &mark;
  }
  const std::function<bool(const Mark&)> rules[] = {
      [&](const Mark& mark) { return mark.is_pending && waits_for_itself(mark, waits); },
      [](const Mark& mark) { return mark.is_pending; },
      [](const Mark& mark) { return mark.role != Role::kCreated && mark.role != Role::kContext; },
      [&](const Mark& mark) { return &mark == marks.data(); }};
  std::vector<bool> culprits(marks.size());
  for (const auto& rule : rules) {
    std::transform(marks.begin(), marks.end(), culprits.begin(), rule);
    if (std::find(culprits.begin(), culprits.end(), true) != culprits.end()) break;
  }
  return culprits;
}

}  // namespace heddle::sim
