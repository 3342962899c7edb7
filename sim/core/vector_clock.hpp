// Happens-before, as vector clocks over agents.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace heddle::sim {

// Agents are numbered from 0 in the order of their creation. The main thread is 0.
enum class AgentId : uint16_t {};

constexpr size_t index_of(AgentId id) {
  return static_cast<size_t>(id);
}

// A moment in one agent's life. Ticks start at 1.
struct Epoch {
  uint32_t tick = 0;
  AgentId agent{};

  bool operator==(const Epoch&) const = default;
};

class VectorClock {
 public:
  uint32_t at(AgentId agent) const {
    return index_of(agent) < ticks_.size() ? ticks_[index_of(agent)] : 0;
  }

  // Whether that moment happens before, or is, the one that this clock stands for.
  bool covers(Epoch epoch) const { return epoch.tick <= at(epoch.agent); }

  void advance(AgentId agent) {
    if (index_of(agent) >= ticks_.size()) ticks_.resize(index_of(agent) + 1);
    ++ticks_[index_of(agent)];
  }

  void join(const VectorClock& other) {
    if (other.ticks_.size() > ticks_.size()) ticks_.resize(other.ticks_.size());
    for (size_t index = 0; index < other.ticks_.size(); ++index) {
      ticks_[index] = std::max(ticks_[index], other.ticks_[index]);
    }
  }

  void clear() { ticks_.clear(); }

 private:
  std::vector<uint32_t> ticks_;
};

}  // namespace heddle::sim
