// The probes that stand for atomic operations and fences. probes.cpp says what all probes obey.
// Outside the simulator, each does nothing but its operation.
#include "sim/abi/probes/atomic_call.hpp"

#pragma weak heddle_probe_atomic_begin
#pragma weak heddle_probe_atomic_end
#pragma weak heddle_probe_atomic_perform
#pragma weak heddle_probe_fence

namespace {

using heddle::probes::AtomicCall;
using heddle::probes::AtomicEffect;
using heddle::probes::Strength;
using heddle::probes::Wide;

// Every operation is done sequentially consistent, which serves for any order asked.
template <typename T>
T load(const volatile T* address) {
  if constexpr (sizeof(T) == sizeof(Wide)) {
    return __sync_val_compare_and_swap(const_cast<volatile T*>(address), 0, 0);
  } else {
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);
  }
}

template <typename T, typename Change>
T update(volatile T* address, Change change) {
  T old = load(address);
  while (!__sync_bool_compare_and_swap(address, old, change(old))) old = load(address);
  return old;
}

// Says whether the simulator has done the operation. Memory is touched here, so that a fault is the
// program's own.
template <typename T>
bool simulate(const volatile T* address, AtomicCall& call, const void* caller) {
  call.address = address;
  call.size = sizeof(T);
  heddle_probe_atomic_begin(address, sizeof(T), call.effect, caller);
  call.in_memory = load(address);
  if (!heddle_probe_atomic_perform(&call)) return false;
  if (call.wrote) {
    update(const_cast<volatile T*>(address), [&](T) { return static_cast<T>(call.in_memory); });
  }
  return true;
}

template <typename T>
T probed_load(const volatile T* address, int order, const void* caller) {
  if (heddle_probe_atomic_perform != nullptr) {
    AtomicCall call = {.effect = AtomicEffect::kLoad, .order = order};
    if (simulate(address, call, caller)) return static_cast<T>(call.old);
  }
  return load(address);
}

template <typename T, typename Change>
T probed_update(volatile T* address, T value, AtomicEffect effect, int order, const void* caller,
                Change change) {
  if (heddle_probe_atomic_perform != nullptr) {
    AtomicCall call = {.effect = effect, .order = order, .change = change, .operand = value};
    if (simulate(address, call, caller)) return static_cast<T>(call.old);
  }
  return update(address, [&](T old) { return static_cast<T>(change(old, value)); });
}

template <typename T>
bool probed_swap(volatile T* address, T* expected, T desired, Strength strength, int order,
                 int failure_order, const void* caller) {
  if (heddle_probe_atomic_perform != nullptr) {
    AtomicCall call = {.effect = AtomicEffect::kUpdate,
                       .order = order,
                       .change = [](Wide /*old*/, Wide value) { return value; },
                       .operand = desired,
                       .compares = true,
                       .strength = strength,
                       .failure_order = failure_order,
                       .expected = *expected};
    if (simulate(address, call, caller)) {
      if (!call.wrote) *expected = static_cast<T>(call.old);
      return call.wrote;
    }
  }
  const T old = __sync_val_compare_and_swap(address, *expected, desired);
  if (old == *expected) return true;
  *expected = old;
  return false;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
#define CALLER __builtin_return_address(0)

#define UPDATE(bits, T, name, effect, result)                                                  \
  T __tsan_atomic##bits##_##name(volatile T* address, T operand, int order) {                  \
    return probed_update(                                                                      \
        address, operand, AtomicEffect::effect, order, CALLER,                                 \
        []([[maybe_unused]] Wide old, Wide value) -> Wide { return static_cast<T>(result); }); \
  }

#define SWAP(bits, T, name, strength)                                                      \
  bool __tsan_atomic##bits##_##name(volatile T* address, T* expected, T value, int order,  \
                                    int failure_order) {                                   \
    return probed_swap(address, expected, value, Strength::strength, order, failure_order, \
                       CALLER);                                                            \
  }

#define ATOMICS(bits, T)                                                                      \
  T __tsan_atomic##bits##_load(const volatile T* address, int order) {                        \
    return probed_load(address, order, CALLER);                                               \
  }                                                                                           \
  UPDATE(bits, T, store, kStore, value)                                                       \
  UPDATE(bits, T, exchange, kUpdate, value)                                                   \
  UPDATE(bits, T, fetch_add, kUpdate, (old + value))                                          \
  UPDATE(bits, T, fetch_sub, kUpdate, (old - value))                                          \
  UPDATE(bits, T, fetch_and, kUpdate, (old & value))                                          \
  UPDATE(bits, T, fetch_or, kUpdate, (old | value))                                           \
  UPDATE(bits, T, fetch_xor, kUpdate, (old ^ value))                                          \
  UPDATE(bits, T, fetch_nand, kUpdate, ~(old & value))                                        \
  SWAP(bits, T, compare_exchange_strong, kStrong)                                             \
  SWAP(bits, T, compare_exchange_weak, kWeak)                                                 \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T value,      \
                                               int order, int failure_order) {                \
    probed_swap(address, &expected, value, Strength::kUnknown, order, failure_order, CALLER); \
    return expected;                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, Wide)

void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (heddle_probe_fence != nullptr) heddle_probe_fence(order);
}

void __tsan_atomic_signal_fence(int /*order*/) {}

// See include/bits/atomic_wait.h.
int __heddle_load_newest(const volatile int* address, int order) {
  if (heddle_probe_atomic_begin == nullptr) return load(address);
  heddle_probe_atomic_begin(address, sizeof(int), AtomicEffect::kLoad, CALLER);
  const int value = load(address);
  heddle_probe_atomic_end(address, sizeof(int), AtomicEffect::kLoad, order, false);
  return value;
}

// Libraries call these when they see __SANITIZE_THREAD__.
void __tsan_acquire(void* address) {
  if (heddle_probe_atomic_end == nullptr) return;
  heddle_probe_atomic_end(address, 0, AtomicEffect::kLoad, __ATOMIC_ACQUIRE, false);
}

void __tsan_release(void* address) {
  if (heddle_probe_atomic_end == nullptr) return;
  heddle_probe_atomic_end(address, 0, AtomicEffect::kUpdate, __ATOMIC_RELEASE, false);
}
}
