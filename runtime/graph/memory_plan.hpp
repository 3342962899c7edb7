// Where each value of a graph lives when its nodes run in order on one stream.
//
// Intermediate values share one arena, and two overlap only if one is dead before the other is
// made, or an elementwise node makes one from the other in place. A view lives where its base does.
// What kept nodes make lies in a second arena, and is never dead.
#pragma once

#include <vector>

#include "runtime/graph/trace.hpp"

namespace heddle::runtime {

struct MemoryPlan {
  struct Place {
    enum Kind : uint8_t { kInput, kResult, kArena, kKept };

    Kind kind = kArena;
    size_t at = 0;  // Which input or result, or the offset in an arena.
  };

  std::vector<Place> places;  // For each value.
  Types results;              // The new arrays that the graph's outputs lie in.
  size_t arena_bytes = 0;
  size_t kept_bytes = 0;
};

MemoryPlan plan_memory(const Graph& graph, bool training);

}  // namespace heddle::runtime
