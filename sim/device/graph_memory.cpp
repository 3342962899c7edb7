#include "sim/device/graph_memory.hpp"

#include <algorithm>
#include <map>

#include "sim/device/allocators.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {
namespace {

bool allocates(const NodeAction& action) {
  return action.type == cudaGraphNodeTypeMemAlloc;
}

void require_possible(std::span<const NodeAction* const> actions, bool frees_leftovers) {
  std::map<const Allocation*, bool> held;
  std::map<int, uint64_t> room;  // By device.
  for (const NodeAction* action : actions) {
    const Allocation& memory = *action->memory;
    bool& is_held = held.try_emplace(&memory, memory.held).first->second;
    uint64_t& left =
        room.try_emplace(memory.device, machine().memory.free_bytes(memory.device)).first->second;
    require(allocates(*action) ? !is_held || frees_leftovers : is_held);
    if (is_held) left += memory.charge;
    is_held = allocates(*action);
    if (!is_held) continue;
    if (memory.charge > left) {
      checks::note_out_of_memory(memory.device, memory.range.size(), false);
      fail(cudaErrorMemoryAllocation);
    }
    left -= memory.charge;
  }
}

}  // namespace

NodeAction allocation_action(uint64_t bytes, MemoryPool& pool) {
  Allocation& allocation = allocate_or_fail(MemoryKind::kStreamOrdered, pool.device, bytes);
  allocation.life = Life::kPending;
  allocation.pool = &pool;
  allocation.in_graph = true;
  machine().memory.release(allocation);
  return {.type = cudaGraphNodeTypeMemAlloc,
          .work = allocation_work(allocation),
          .memory = &allocation};
}

NodeAction free_action(const Graph& graph, void* pointer) {
  const auto address = reinterpret_cast<Address>(pointer);
  Allocation* allocation = machine().memory.find(address);
  require(allocation != nullptr && allocation->in_graph && allocation->range.begin == address);
  require(std::ranges::none_of(graph.nodes, [&](const GraphNode* node) {
    return node->action.memory == allocation && !allocates(node->action);
  }));
  return {.type = cudaGraphNodeTypeMemFree, .work = free_work(*allocation), .memory = allocation};
}

void launch_memory_actions(std::span<const NodeAction* const> actions, bool frees_leftovers) {
  require_possible(actions, frees_leftovers);
  for (const NodeAction* action : actions) {
    Allocation& memory = *action->memory;
    if (memory.held) machine().memory.release(memory);
    if (allocates(*action)) machine().memory.reacquire(memory);
  }
}

}  // namespace heddle::sim::device
