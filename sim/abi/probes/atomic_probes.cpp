// The probes that stand for atomic operations and fences. probes.cpp says what all probes obey.
// Outside the simulator, each does nothing but its operation.
#include "sim/abi/probes/hooks.hpp"

#pragma weak heddle_probe_atomic_begin
#pragma weak heddle_probe_atomic_end
#pragma weak heddle_probe_fence

namespace {

using heddle::probes::AtomicEffect;
using Wide = unsigned __int128;

// Every operation is done sequentially consistent, which serves for any order asked.
template <typename T>
T load(const volatile T* address) {
  if constexpr (sizeof(T) == sizeof(Wide)) {
    return __sync_val_compare_and_swap(const_cast<volatile T*>(address), 0, 0);
  } else {
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);
  }
}

template <typename T>
T probed_load(const volatile T* address, int order, const void* caller) {
  if (heddle_probe_atomic_begin == nullptr) return load(address);
  heddle_probe_atomic_begin(address, sizeof(T), AtomicEffect::kLoad, caller);
  const T value = load(address);
  heddle_probe_atomic_end(address, sizeof(T), AtomicEffect::kLoad, order, false);
  return value;
}

template <typename T, typename Change>
T probed_update(volatile T* address, AtomicEffect effect, int order, const void* caller,
                Change change) {
  const bool simulated = heddle_probe_atomic_begin != nullptr;
  if (simulated) heddle_probe_atomic_begin(address, sizeof(T), effect, caller);
  T old = load(address);
  while (!__sync_bool_compare_and_swap(address, old, change(old))) old = load(address);
  if (simulated) heddle_probe_atomic_end(address, sizeof(T), effect, order, change(old) != old);
  return old;
}

template <typename T>
bool probed_swap(volatile T* address, T* expected, T desired, int order, int failure_order,
                 const void* caller) {
  const bool simulated = heddle_probe_atomic_begin != nullptr;
  if (simulated) heddle_probe_atomic_begin(address, sizeof(T), AtomicEffect::kUpdate, caller);
  const T old = __sync_val_compare_and_swap(address, *expected, desired);
  const bool swapped = old == *expected;
  if (!swapped) *expected = old;
  if (simulated) {
    heddle_probe_atomic_end(address, sizeof(T),
                            swapped ? AtomicEffect::kUpdate : AtomicEffect::kLoad,
                            swapped ? order : failure_order, swapped && old != desired);
  }
  return swapped;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
#define CALLER __builtin_return_address(0)

#define UPDATE(bits, T, name, effect, result)                                             \
  T __tsan_atomic##bits##_##name(volatile T* address, T value, int order) {               \
    return probed_update(address, AtomicEffect::effect, order, CALLER,                    \
                         [=]([[maybe_unused]] T old) { return static_cast<T>(result); }); \
  }

#define SWAP(bits, T, name)                                                               \
  bool __tsan_atomic##bits##_##name(volatile T* address, T* expected, T value, int order, \
                                    int failure_order) {                                  \
    return probed_swap(address, expected, value, order, failure_order, CALLER);           \
  }

#define ATOMICS(bits, T)                                                                 \
  T __tsan_atomic##bits##_load(const volatile T* address, int order) {                   \
    return probed_load(address, order, CALLER);                                          \
  }                                                                                      \
  UPDATE(bits, T, store, kStore, value)                                                  \
  UPDATE(bits, T, exchange, kUpdate, value)                                              \
  UPDATE(bits, T, fetch_add, kUpdate, (old + value))                                     \
  UPDATE(bits, T, fetch_sub, kUpdate, (old - value))                                     \
  UPDATE(bits, T, fetch_and, kUpdate, (old & value))                                     \
  UPDATE(bits, T, fetch_or, kUpdate, (old | value))                                      \
  UPDATE(bits, T, fetch_xor, kUpdate, (old ^ value))                                     \
  UPDATE(bits, T, fetch_nand, kUpdate, ~(old & value))                                   \
  SWAP(bits, T, compare_exchange_strong)                                                 \
  SWAP(bits, T, compare_exchange_weak)                                                   \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T value, \
                                               int order, int failure_order) {           \
    probed_swap(address, &expected, value, order, failure_order, CALLER);                \
    return expected;                                                                     \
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
