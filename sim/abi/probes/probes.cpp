// The functions that -fsanitize=thread makes a program call, in place of libtsan's.
//
// The hooks are weak references. Outside the simulator they are null, and a probe does nothing.
// Nothing here may need the C++ library: C programs link it too.
// Every module links its own hidden copy, by which the simulator knows that it has probes.
#include "sim/abi/probes/hooks.hpp"

#pragma weak heddle_probe_read
#pragma weak heddle_probe_write
#pragma weak heddle_probe_volatile
#pragma weak heddle_probe_bad_subscript
#pragma weak heddle_probe_enter
#pragma weak heddle_probe_leave
#pragma weak heddle_probe_module
#pragma weak heddle_probe_excuse

// NVTX's state in this module, if it has any. Threads read its first word plainly while one of them
// swaps it, before NVTX has told the simulator anything.
extern "C" [[gnu::weak]] unsigned nvtxGlobals_v3;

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
// Only a store that changes the pointer can disturb them. A null one clears a new object, and what
// that held before must make no difference.
void __tsan_vptr_update(void** address, void* table) {
  if (heddle_probe_write != nullptr && (table == nullptr || *address != table)) {
    heddle_probe_write(address, sizeof(void*), CALLER);
  }
}

// See include/array.
void __heddle_bad_subscript(size_t index, size_t length) noexcept {
  if (heddle_probe_bad_subscript != nullptr) heddle_probe_bad_subscript(index, length, CALLER);
}

void __tsan_func_entry(void* caller) {
  if (heddle_probe_enter != nullptr) heddle_probe_enter(caller);
}

void __tsan_func_exit() {
  if (heddle_probe_leave != nullptr) heddle_probe_leave();
}

void __tsan_init() {
  if (heddle_probe_module != nullptr) {
    heddle_probe_module(reinterpret_cast<void*>(&__tsan_init), heddle::probes::kVersion);
  }
  if (heddle_probe_excuse != nullptr && &nvtxGlobals_v3 != nullptr) {
    heddle_probe_excuse(&nvtxGlobals_v3, sizeof nvtxGlobals_v3);
  }
}

// These hints describe locks built from atomics, which the probes see for themselves.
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
