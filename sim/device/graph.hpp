// Graphs, and the executable graphs made from them.
//
// A launch spreads the nodes over lanes: the stream that it is launched on, and hidden streams. A
// node shares a lane only with its own ancestors and descendants, so only the edges order the
// nodes.
#pragma once

#include <driver_types.h>

#include <span>
#include <vector>

#include "sim/device/events.hpp"
#include "sim/device/kernels.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::device {

struct Allocation;
class ExecutableGraph;
struct Graph;

// What a node does. An executable graph has its own copy.
struct NodeAction {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  Work work;
  Event* event = nullptr;        // For a record or a wait.
  Allocation* memory = nullptr;  // For an allocation or a free.
};

struct GraphNode : Handled {
  Graph* graph = nullptr;
  NodeAction action;
  std::vector<GraphNode*> dependencies;
  Graph* child = nullptr;               // For a child graph node.
  const GraphNode* original = nullptr;  // In a clone: the node that this one copies.

  // A kernel node's launch, for the program to read back. It points at the two members below.
  KernelLaunch kernel;
  std::vector<std::vector<std::byte>> arguments;
  std::vector<void*> argument_pointers;

  // Sets `kernel`, with copies of the arguments.
  void remember(const KernelLaunch& launch);
};

struct Graph : Handled {
  std::vector<GraphNode*> nodes;  // In the order of their creation.
  const ExecutableGraph* latest_instance = nullptr;

  GraphNode& add(NodeAction action, std::vector<GraphNode*> dependencies);
  void remove(GraphNode& node);
  // A graph that allocates or frees has no clone, and only one instance at a time: these two fail
  // the call otherwise.
  Graph& clone() const;
  ExecutableGraph& instantiate(uint64_t flags);
  void destroy_with_nodes();
  // Fails the call unless all are distinct nodes of this graph.
  std::vector<GraphNode*> nodes_named(const cudaGraphNode_t* handles, size_t count) const;
};

class ExecutableGraph : public Handled {
 public:
  // Fails the call if the graph has a cycle.
  ExecutableGraph(const Graph& graph, uint64_t flags);

  uint64_t flags() const { return flags_; }

  void launch(Stream& stream);
  // Takes over the actions of a graph of the same shape.
  cudaGraphExecUpdateResult update(const Graph& graph);
  // These fail the call unless it was made from `node`.
  void replace(const GraphNode& node, NodeAction action);
  bool& enabled(const GraphNode& node) { return item_of(node).enabled; }

 private:
  // A node, of the graph itself or of a child graph.
  struct Item {
    NodeAction action;
    std::vector<size_t> after;  // The indices of the earlier items that it depends on.
    const GraphNode* node = nullptr;
    size_t lane = 0;
    bool enabled = true;
  };

  static std::vector<size_t> flatten(const Graph& graph, const std::vector<size_t>& after,
                                     std::vector<Item>& items);
  void assign_lanes();
  void launch_memory() const;
  Item& item_of(const GraphNode& node);

  uint64_t flags_;
  std::vector<Item> items_;
  size_t lane_count_ = 1;
  std::vector<Stream*> lanes_;
  CompletionPointer last_launch_;
};

}  // namespace heddle::sim::device
