// A whole graph as one operator, rewritten for inference unless it is for training.
//
// Its outputs are the plan's results, then its kept arena and its arena, where those have any
// bytes. Every launch must get the same kept arena.
#pragma once

#include <utility>
#include <vector>

#include "runtime/graph/memory_plan.hpp"
#include "runtime/graph/replayer.hpp"

namespace heddle::runtime {

class PlannedGraph final : public Operator {
 public:
  // Every node is a view or a plain launch, on one GPU.
  PlannedGraph(const char* name, const Graph& traced, bool training);

  const MemoryPlan& plan() const { return plan_; }

  Types infer(const Types& /*inputs*/) const override { return plan_.results; }
  bool updates(size_t input, bool /*training*/) const override { return updated_[input]; }
  size_t workspace(const Types& /*inputs*/) const override { return workspace_; }
  void forward(const Launch& whole) const override;

 private:
  using Nodes = std::vector<const Graph::Node*>;

  void refresh_kept(const Launch& whole) const;
  void launch_nodes(const Nodes& nodes, const Launch& whole) const;
  Tensor tensor(const Launch& whole, int value) const;

  const Graph graph_;
  const MemoryPlan plan_;
  Nodes kept_;
  Nodes others_;  // Without views.
  std::vector<bool> updated_;
  size_t workspace_ = 0;
  // The inputs of the kept nodes when those last ran. Writing the kept arena guards it.
  mutable std::vector<std::pair<const void*, Mark>> kept_from_;
  mutable Replayer replayer_;
};

}  // namespace heddle::runtime
