// The simulator's side of the probes of atomic operations and fences.
#include <array>

#include "sim/abi/export.hpp"
#include "sim/abi/probes/atomic_call.hpp"
#include "sim/host/atomics.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;
using heddle::probes::AtomicEffect;

namespace {

MemoryOrder order_from(int order) {
  constexpr std::array<MemoryOrder, 8> kOrders = {
      MemoryOrder::kRelaxed,    MemoryOrder::kAcquire,        MemoryOrder::kAcquire,
      MemoryOrder::kRelease,    MemoryOrder::kAcquireRelease, MemoryOrder::kSequential,
      MemoryOrder::kSequential, MemoryOrder::kSequential};
  return kOrders[order & 7];  // The higher bits are hints.
}

order::AtomicAccess::Kind access_kind_of(const heddle::probes::AtomicCall& call) {
  using enum order::AtomicAccess::Kind;
  if (call.compares) return kSwap;
  if (call.effect == AtomicEffect::kLoad) return kLoad;
  return call.effect == AtomicEffect::kStore ? kStore : kUpdate;
}

}  // namespace

HEDDLE_EXPORT void heddle_probe_atomic_begin(const volatile void* address, size_t size,
                                             AtomicEffect intent, const void* caller) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::begin_atomic(Range::at(address, size), intent != AtomicEffect::kLoad,
                     reinterpret_cast<Address>(caller));
}

HEDDLE_EXPORT void heddle_probe_atomic_end(const volatile void* address, size_t size,
                                           AtomicEffect effect, int order, bool changed_value) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::end_atomic(Range::at(address, size), effect != AtomicEffect::kStore,
                   effect != AtomicEffect::kLoad, order_from(order), changed_value);
}

HEDDLE_EXPORT bool heddle_probe_atomic_perform(heddle::probes::AtomicCall* call) {
  if (inside_simulator()) return false;
  const SimulatorScope simulator;
  host::AtomicRequest request = {.access = {.range = Range::at(call->address, call->size),
                                            .kind = access_kind_of(*call),
                                            .order = order_from(call->order),
                                            .failure_order = order_from(call->failure_order),
                                            .in_memory = call->in_memory,
                                            .expected = call->expected},
                                 .is_weak = call->strength == heddle::probes::Strength::kWeak,
                                 .change = call->change,
                                 .operand = call->operand};
  const host::AtomicResult result = host::perform_atomic(request);
  if (call->strength == heddle::probes::Strength::kUnknown && result.wrote) {
    scheduler().note_cut("spurious failures of a compare-and-swap, which needs gcc's probes");
  }
  call->in_memory = result.in_memory;
  call->old = result.old;
  call->wrote = result.wrote;
  return true;
}

HEDDLE_EXPORT void heddle_probe_fence(int order) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  host::fence(host::self(), order_from(order));
}
