// The order that atomics give, by the rules of C++20.
//
// Executions are sequentially consistent: a load sees the latest store. Memory orders decide only
// what happens before what, and so which plain accesses race.
//   - A releasing write leaves its thread's clock at the location; an acquiring read takes it.
//   - Any other store ends the release sequence. A read-modify-write continues it.
//   - A release fence makes later relaxed writes release what came before the fence.
//   - An acquire fence takes what earlier relaxed reads would have acquired.
#include "sim/base/address_table.hpp"
#include "sim/core/world.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::host {
namespace {

struct Atomics {
  AddressTable<VectorClock> released;  // What an acquiring read of each location takes.
};

}  // namespace

void synchronize(Agent& agent, Address address, bool reads, bool writes, MemoryOrder order) {
  AddressTable<VectorClock>& locations = state<Atomics>().released;
  VectorClock* location = writes ? &locations[address] : locations.find(address);
  if (location == nullptr) return;
  if (reads && acquires(order)) {
    agent.acquire(*location);
  } else if (reads) {
    agent.fences().to_acquire.join(*location);
  }
  if (!writes) return;
  if (!reads) location->clear();
  if (releases(order)) {
    agent.release(*location);
  } else {
    location->join(agent.fences().released);
  }
}

void fence(Agent& agent, MemoryOrder order) {
  if (acquires(order)) agent.acquire(agent.fences().to_acquire);
  if (releases(order)) agent.release(agent.fences().released);
}

}  // namespace heddle::sim::host
