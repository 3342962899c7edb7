// The order that atomic accesses and fences give. order/agent_clock.hpp has the rules.
#include "sim/core/world.hpp"
#include "sim/host/services.hpp"
#include "sim/order/agent_clock.hpp"

namespace heddle::sim::host {

void synchronize(Agent& agent, Address address, bool reads, bool writes, MemoryOrder order) {
  state<order::AtomicLocations>().synchronize(agent.agent_clock(), address, reads, writes, order);
}

void fence(Agent& agent, MemoryOrder order) {
  agent.agent_clock().fence(order);
}

}  // namespace heddle::sim::host
