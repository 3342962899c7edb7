// A traced graph, ready to be run many times.
//
// If it can, a run is one engine operation that launches every node on one stream, in planned
// memory. It goes node by node instead when gradients are recorded through it, since they need the
// values that the plan would overwrite, or when a node is not a plain launch on the graph's GPU: a
// loop, a user-defined operator or a copy.
#pragma once

#include <memory>

#include "runtime/graph/trace.hpp"

namespace heddle::runtime {

class PlannedGraph;

struct GraphOptions {
  // Keeps the arena between runs, which then take turns. Otherwise each gets one from the pool.
  bool static_alloc = false;
};

class CachedGraph {
 public:
  // Serves the calling thread's current mode, training or not.
  CachedGraph(const char* name, Graph graph, GraphOptions options = {});

  // Takes the arguments and then the captures, as `Graph::inputs` lists them.
  Arrays run(const Arrays& inputs) const;

 private:
  Arrays run_planned(const Arrays& inputs) const;
  Arrays run_node_by_node(const Arrays& inputs) const;

  Graph graph_;  // Without its captures: workers must hold no arrays.
  std::shared_ptr<const PlannedGraph> planned_;
  std::vector<size_t> last_use_;  // For each value.
  GraphOptions options_;
  // Made by the first planned run.
  mutable Array static_arena_;
  mutable Array kept_;
};

}  // namespace heddle::runtime
