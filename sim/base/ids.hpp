// The small numbers by which every part of the simulator names agents, moments and call stacks.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::sim {

// An agent is a thread, a stream or the clock. They are numbered in the order of their creation,
// and the main thread is 0.
enum class AgentId : uint16_t {};

constexpr size_t index_of(AgentId id) {
  return static_cast<size_t>(id);
}

// A moment in one agent's life. Ticks start at 1, so a tick of 0 means "never" or "unknown".
struct Epoch {
  uint32_t tick = 0;
  AgentId agent{};

  bool operator==(const Epoch&) const = default;
};

// A site is a call stack; core/sites.hpp numbers them.
enum class SiteId : uint32_t { kNone };

}  // namespace heddle::sim
