// The simulator's side of the probes and of the annotations about tasks.
//
// Probed code also runs inside the simulator, as when a report asks an exception for its message.
// The probes then do nothing.
#include "sim/abi/probes/hooks.hpp"

#include <array>

#include "sim/abi/export.hpp"
#include "sim/host/checks/deadlock.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;
using heddle::probes::AtomicEffect;

namespace {

Address address_of(const volatile void* pointer) {
  return reinterpret_cast<Address>(pointer);
}

MemoryOrder order_from(int order) {
  constexpr std::array<MemoryOrder, 8> kOrders = {
      MemoryOrder::kRelaxed,    MemoryOrder::kAcquire,        MemoryOrder::kAcquire,
      MemoryOrder::kRelease,    MemoryOrder::kAcquireRelease, MemoryOrder::kSequential,
      MemoryOrder::kSequential, MemoryOrder::kSequential};
  return kOrders[order & 7];  // The higher bits are hints.
}

}  // namespace

HEDDLE_EXPORT void heddle_probe_read(const void* address, size_t size, const void* caller) {
  if (!inside_simulator()) host::probed_read(Range::at(address, size), address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_write(const void* address, size_t size, const void* caller) {
  if (!inside_simulator()) host::probed_write(Range::at(address, size), address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_volatile(const void* address, size_t size, bool writes,
                                         const void* caller) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::volatile_access(Range::at(address, size), writes ? Access::kWrite : Access::kRead,
                        address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_atomic_begin(const volatile void* address, size_t size,
                                             AtomicEffect intent, const void* caller) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::begin_atomic(Range::at(address, size), intent != AtomicEffect::kLoad, address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_atomic_end(const volatile void* address, size_t size,
                                           AtomicEffect effect, int order, bool changed_value) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::end_atomic(Range::at(address, size), effect != AtomicEffect::kStore,
                   effect != AtomicEffect::kLoad, order_from(order), changed_value);
}

HEDDLE_EXPORT void heddle_probe_fence(int order) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::fence(host::self(), order_from(order));
}

HEDDLE_EXPORT void heddle_probe_enter(const void* caller) {
  if (inside_simulator() || !sites().detailed()) return;
  const SimulatorScope simulator;
  host::self().frame = sites().call(host::self().frame, address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_leave() {
  if (inside_simulator() || !sites().detailed()) return;
  host::self().frame = sites().caller_of(host::self().frame);
}

HEDDLE_EXPORT void heddle_probe_present(const void* code) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::add_probed_module(address_of(code));
}

HEDDLE_EXPORT void heddle_probe_excuse(const void* address, size_t size) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  checks::excuse_races(Range::at(address, size));
}

HEDDLE_EXPORT void heddle_hook_task_begin(const void* task, const char* name) {
  const SimulatorScope simulator;
  checks::begin_task(address_of(task), name != nullptr ? name : "");
}

HEDDLE_EXPORT void heddle_hook_task_complete(const void* task) {
  const SimulatorScope simulator;
  checks::complete_task(address_of(task));
}
