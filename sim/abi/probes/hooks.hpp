// What the probes in a checked program call when the simulator is loaded beneath it.
//
// Programs keep the probes that they were linked with, so these signatures must not change.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::probes {

// Raise this when older probes or compiler options would let a bug pass that the new ones show.
inline constexpr int kVersion = 2;

enum class AtomicEffect : int { kLoad, kStore, kUpdate };

// A type as UBSan's interface describes it. Its name follows in memory, as in "'int [4]'".
struct CheckedType {
  uint16_t kind;
  uint16_t shape;  // Of an integer: twice the logarithm of its bits, plus one if it is signed.
};

// What -fsanitize=bounds records of each subscript.
struct IndexCheck {
  const char* file;
  uint32_t line;
  uint32_t column;
  const CheckedType* array;
  const CheckedType* index;
};

}  // namespace heddle::probes

extern "C" {

// `caller` is the return address into the program.
void heddle_probe_read(const void* address, size_t size, const void* caller);
void heddle_probe_write(const void* address, size_t size, const void* caller);
void heddle_probe_volatile(const void* address, size_t size, bool writes, const void* caller);

// The probe performs the operation itself, between these two. `order` is an __ATOMIC_* value.
void heddle_probe_atomic_begin(const volatile void* address, size_t size,
                               heddle::probes::AtomicEffect intent, const void* caller);
void heddle_probe_atomic_end(const volatile void* address, size_t size,
                             heddle::probes::AtomicEffect effect, int order, bool changed_value);
void heddle_probe_fence(int order);

// An index outside a built-in array, and outside a std::array.
void heddle_probe_bad_index(const heddle::probes::IndexCheck* check, uintptr_t index,
                            const void* caller);
void heddle_probe_bad_subscript(size_t index, size_t length, const void* caller);

// The entry to a function and the return from it.
void heddle_probe_enter(const void* caller);
void heddle_probe_leave();
// `code` lies in the module that has probes, and `version` is its kVersion.
void heddle_probe_module(const void* code, int version);
// Races on these bytes are intended by a library, and are not reported.
void heddle_probe_excuse(const void* address, size_t size);
}
