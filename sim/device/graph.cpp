#include "sim/device/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/base/assert.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/graph_memory.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

// Each node after its dependencies, and otherwise in the order of creation.
std::vector<const GraphNode*> sorted(const Graph& graph) {
  std::map<const GraphNode*, std::vector<size_t>> dependents;
  std::vector<size_t> missing;
  std::set<size_t> ready;
  for (const GraphNode* node : graph.nodes) {
    for (const GraphNode* other : node->dependencies) dependents[other].push_back(missing.size());
    if (node->dependencies.empty()) ready.insert(missing.size());
    missing.push_back(node->dependencies.size());
  }
  std::vector<const GraphNode*> order;
  while (!ready.empty()) {
    order.push_back(graph.nodes[ready.extract(ready.begin()).value()]);
    for (const size_t dependent : dependents[order.back()]) {
      if (--missing[dependent] == 0) ready.insert(dependent);
    }
  }
  require(order.size() == graph.nodes.size());
  return order;
}

bool has_memory_nodes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes,
                             [](const GraphNode* node) { return node->action.memory != nullptr; });
}

}  // namespace

void GraphNode::remember(const KernelLaunch& launch) {
  std::vector<std::vector<std::byte>> copies;  // The launch may point at the old ones.
  for (const ptx::Parameter& parameter : function_named(launch.function).kernel->parameters) {
    const auto* bytes = static_cast<const std::byte*>(launch.arguments[copies.size()]);
    copies.emplace_back(bytes, bytes + parameter.size);
  }
  arguments = std::move(copies);
  argument_pointers.clear();
  for (std::vector<std::byte>& argument : arguments) argument_pointers.push_back(argument.data());
  const void* stub = function_named(launch.function).stub;
  kernel = {stub != nullptr ? stub : launch.function, launch.grid, launch.block,
            launch.shared_bytes, argument_pointers.data()};
}

GraphNode& Graph::add(NodeAction action, std::vector<GraphNode*> dependencies) {
  GraphNode& node = this_process().nodes.create();
  node.graph = this;
  node.action = std::move(action);
  node.dependencies = std::move(dependencies);
  nodes.push_back(&node);
  return node;
}

void Graph::remove(GraphNode& node) {
  std::erase(nodes, &node);
  for (GraphNode* other : nodes) std::erase(other->dependencies, &node);
  node.destroy();
}

Graph& Graph::clone() const {
  require(!has_memory_nodes(*this), cudaErrorNotSupported);
  Graph& copy = this_process().graphs.create();
  std::map<const GraphNode*, GraphNode*> copies;
  for (const GraphNode* node : nodes) {
    GraphNode& duplicate = copy.add(node->action, node->dependencies);
    copies[node] = &duplicate;
    duplicate.original = node;
    if (node->child != nullptr) duplicate.child = &node->child->clone();
    if (node->kernel.function != nullptr) duplicate.remember(node->kernel);
  }
  for (GraphNode* duplicate : copy.nodes) {
    for (GraphNode*& dependency : duplicate->dependencies) dependency = copies[dependency];
  }
  return copy;
}

ExecutableGraph& Graph::instantiate(uint64_t flags) {
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) refuse("a graph that kernels launch");
  require(latest_instance == nullptr || latest_instance->destroyed() || !has_memory_nodes(*this),
          cudaErrorNotSupported);
  ExecutableGraph& instance = this_process().executables.create(*this, flags);
  latest_instance = &instance;
  return instance;
}

void Graph::destroy_with_nodes() {
  destroy();
  for (GraphNode* node : nodes) node->destroy();
}

std::vector<GraphNode*> Graph::nodes_named(const cudaGraphNode_t* handles, size_t count) const {
  require(handles != nullptr || count == 0);
  std::vector<GraphNode*> named;
  for (cudaGraphNode_t handle : std::span(handles, count)) {
    GraphNode* node = &node_named(handle);
    require(node->graph == this && std::ranges::find(named, node) == named.end());
    named.push_back(node);
  }
  return named;
}

ExecutableGraph::ExecutableGraph(const Graph& graph, uint64_t flags) : flags_(flags) {
  flatten(graph, {}, items_);
  assign_lanes();
}

// Appends the graph's nodes, its roots after `after`, with child graphs in place. Returns them all.
std::vector<size_t> ExecutableGraph::flatten(const Graph& graph, const std::vector<size_t>& after,
                                             std::vector<Item>& items) {
  std::map<const GraphNode*, size_t> places;
  std::vector<size_t> added;
  for (const GraphNode* node : sorted(graph)) {
    std::vector<size_t> before = node->dependencies.empty() ? after : std::vector<size_t>();
    for (const GraphNode* dependency : node->dependencies) before.push_back(places[dependency]);
    if (node->child != nullptr && !node->child->nodes.empty()) {
      before = flatten(*node->child, before, items);
    }
    std::ranges::sort(before);
    added.push_back(places[node] = items.size());
    items.push_back({node->action, std::move(before), node});
  }
  return added;
}

void ExecutableGraph::assign_lanes() {
  // For each item, how many items of each lane are it or its ancestors.
  std::vector<std::vector<size_t>> seen(items_.size());
  std::vector<size_t> lengths;
  for (size_t index = 0; index < items_.size(); ++index) {
    std::vector<size_t>& own = seen[index];
    own.resize(lengths.size());
    for (const size_t earlier : items_[index].after) {
      for (size_t lane = 0; lane < seen[earlier].size(); ++lane) {
        own[lane] = std::max(own[lane], seen[earlier][lane]);
      }
    }
    size_t lane = 0;
    while (lane < lengths.size() && own[lane] < lengths[lane]) ++lane;
    lengths.resize(std::max(lengths.size(), lane + 1));
    own.resize(lengths.size());
    own[lane] = ++lengths[lane];
    items_[index].lane = lane;
  }
  lane_count_ = std::max<size_t>(lengths.size(), 1);
}

void ExecutableGraph::launch_memory() const {
  std::vector<const NodeAction*> actions;
  for (const Item& item : items_) {
    if (item.action.memory != nullptr) actions.push_back(&item.action);
  }
  launch_memory_actions(actions, (flags_ & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0);
}

void ExecutableGraph::launch(Stream& stream) {
  forbid_in_capture(stream);
  launch_memory();
  // Launches of one executable graph never overlap.
  std::vector<CompletionPointer> previous;
  if (last_launch_ != nullptr) previous.push_back(last_launch_);
  const CompletionPointer start = enqueue(stream, work_of_call(), std::move(previous));

  lanes_.resize(lane_count_);
  lanes_[0] = &stream;
  for (size_t lane = 1; lane < lane_count_; ++lane) {
    if (lanes_[lane] != nullptr) continue;
    lanes_[lane] =
        &create_hidden_stream(fmt::format("branch {} of graph {}", lane + 1, index() + 1),
                              stream.device(), Stream::Type::kNonBlocking);
  }

  std::vector<CompletionPointer> ends;
  for (const Item& item : items_) {
    std::vector<CompletionPointer> after;
    if (item.after.empty()) after.push_back(start);
    for (const size_t earlier : item.after) {
      HEDDLE_ASSERT(earlier < ends.size());
      after.push_back(ends[earlier]);
    }
    Event* event = item.action.event;
    if (item.action.type == cudaGraphNodeTypeWaitEvent && event->record != nullptr) {
      after.push_back(event->record);
    }
    Work work = item.enabled ? item.action.work : work_of_call();
    work.serial = ++this_process().serial;
    ends.push_back(lanes_[item.lane]->push(std::move(work), std::move(after)));
    if (item.action.type == cudaGraphNodeTypeEventRecord) {
      event->record = ends.back();
      event->capture = nullptr;
    }
  }

  std::vector<CompletionPointer> tails;
  for (size_t lane = 1; lane < lane_count_; ++lane) tails.push_back(lanes_[lane]->tail());
  last_launch_ = tails.empty() ? stream.tail() : stream.push(work_of_call(), std::move(tails));
}

cudaGraphExecUpdateResult ExecutableGraph::update(const Graph& graph) {
  std::vector<Item> items;
  flatten(graph, {}, items);
  if (!std::ranges::equal(items, items_, {}, &Item::after, &Item::after)) {
    return cudaGraphExecUpdateErrorTopologyChanged;
  }
  const auto type = [](const Item& item) { return item.action.type; };
  if (!std::ranges::equal(items, items_, {}, type, type)) {
    return cudaGraphExecUpdateErrorNodeTypeChanged;
  }
  for (size_t index = 0; index < items.size(); ++index) {
    items_[index].action = std::move(items[index].action);
  }
  return cudaGraphExecUpdateSuccess;
}

void ExecutableGraph::replace(const GraphNode& node, NodeAction action) {
  Item& item = item_of(node);
  require(item.action.type == action.type);
  item.action = std::move(action);
}

ExecutableGraph::Item& ExecutableGraph::item_of(const GraphNode& node) {
  const auto item = std::ranges::find(items_, &node, &Item::node);
  require(item != items_.end());
  return *item;
}

}  // namespace heddle::sim::device
