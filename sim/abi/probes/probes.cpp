// The functions that -fsanitize=thread makes a program call, in place of libtsan's.
//
// The hooks are weak references. Outside the simulator they are null, and a probe does nothing but
// its atomic operation. Nothing here may need the C++ library: C programs link it too.
// Every module links its own hidden copy, by which the simulator knows that it has probes.
#include "sim/abi/probes/hooks.hpp"

#pragma weak heddle_probe_read
#pragma weak heddle_probe_write
#pragma weak heddle_probe_volatile
#pragma weak heddle_probe_atomic_begin
#pragma weak heddle_probe_atomic_end
#pragma weak heddle_probe_fence
#pragma weak heddle_probe_enter
#pragma weak heddle_probe_leave
#pragma weak heddle_probe_present
#pragma weak heddle_probe_excuse

// NVTX's state in this module, if it has any. Threads read its first word plainly while one of them
// swaps it, before NVTX has told the simulator anything.
extern "C" [[gnu::weak]] unsigned nvtxGlobals_v3;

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

#define ACCESS(name, hook, size)                      \
  void __tsan_##name(void* address) {                 \
    if (hook != nullptr) hook(address, size, CALLER); \
  }

#define VOLATILE(name, writes, size)                                                            \
  void __tsan_volatile_##name(void* address) {                                                  \
    if (heddle_probe_volatile != nullptr) heddle_probe_volatile(address, size, writes, CALLER); \
  }

#define ACCESSES(size)                                    \
  ACCESS(read##size, heddle_probe_read, size)             \
  ACCESS(write##size, heddle_probe_write, size)           \
  ACCESS(unaligned_read##size, heddle_probe_read, size)   \
  ACCESS(unaligned_write##size, heddle_probe_write, size) \
  VOLATILE(read##size, false, size)                       \
  VOLATILE(write##size, true, size)

// Only clang calls these.
#define UNALIGNED_VOLATILES(size)                                \
  ACCESS(unaligned_volatile_read##size, heddle_probe_read, size) \
  ACCESS(unaligned_volatile_write##size, heddle_probe_write, size)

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

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)
UNALIGNED_VOLATILES(2)
UNALIGNED_VOLATILES(4)
UNALIGNED_VOLATILES(8)
UNALIGNED_VOLATILES(16)
ACCESS(vptr_read, heddle_probe_read, sizeof(void*))

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, Wide)

void __tsan_read_range(void* address, size_t size) {
  if (heddle_probe_read != nullptr) heddle_probe_read(address, size, CALLER);
}

void __tsan_write_range(void* address, size_t size) {
  if (heddle_probe_write != nullptr) heddle_probe_write(address, size, CALLER);
}

// From version 16 on, clang calls these in place of the C library's, which the simulator watches.
void* __tsan_memcpy(void* to, const void* from, size_t size) {
  return __builtin_memcpy(to, from, size);
}

void* __tsan_memmove(void* to, const void* from, size_t size) {
  return __builtin_memmove(to, from, size);
}

void* __tsan_memset(void* to, int value, size_t size) {
  return __builtin_memset(to, value, size);
}

// A destructor stores the table pointer that is there already, before it has joined its threads.
// Only a store that changes the pointer can disturb them.
void __tsan_vptr_update(void** address, void* table) {
  if (heddle_probe_write != nullptr && *address != table) {
    heddle_probe_write(address, sizeof(void*), CALLER);
  }
}

void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (heddle_probe_fence != nullptr) heddle_probe_fence(order);
}

void __tsan_atomic_signal_fence(int /*order*/) {}

void __tsan_func_entry(void* caller) {
  if (heddle_probe_enter != nullptr) heddle_probe_enter(caller);
}

void __tsan_func_exit() {
  if (heddle_probe_leave != nullptr) heddle_probe_leave();
}

void __tsan_init() {
  if (heddle_probe_present != nullptr) heddle_probe_present(reinterpret_cast<void*>(&__tsan_init));
  if (heddle_probe_excuse != nullptr && &nvtxGlobals_v3 != nullptr) {
    heddle_probe_excuse(&nvtxGlobals_v3, sizeof nvtxGlobals_v3);
  }
}

// Libraries call these when they see __SANITIZE_THREAD__. The mutex hints describe locks built
// from atomics, which the probes see for themselves.
void __tsan_acquire(void* address) {
  if (heddle_probe_atomic_end == nullptr) return;
  heddle_probe_atomic_end(address, 0, AtomicEffect::kLoad, __ATOMIC_ACQUIRE, false);
}

void __tsan_release(void* address) {
  if (heddle_probe_atomic_end == nullptr) return;
  heddle_probe_atomic_end(address, 0, AtomicEffect::kUpdate, __ATOMIC_RELEASE, false);
}

void __tsan_mutex_create(void*, unsigned) {}
void __tsan_mutex_destroy(void*, unsigned) {}
void __tsan_mutex_pre_lock(void*, unsigned) {}
void __tsan_mutex_post_lock(void*, unsigned, int) {}
int __tsan_mutex_pre_unlock(void*, unsigned) {
  return 0;
}
void __tsan_mutex_post_unlock(void*, unsigned) {}
void __tsan_mutex_pre_signal(void*, unsigned) {}
void __tsan_mutex_post_signal(void*, unsigned) {}
void __tsan_mutex_pre_divert(void*, unsigned) {}
void __tsan_mutex_post_divert(void*, unsigned) {}
}
