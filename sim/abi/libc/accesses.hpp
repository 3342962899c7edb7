// How a replacement declares what the real function reads and writes of the program's memory.
//
// The C library has no probes, so these accesses are all that the detectors see of it. Each range
// is what the standard lets the function touch for these arguments, and no more: a search that
// stops early has not read the rest.
#pragma once

#include <cstring>
#include <cwchar>

#include "sim/abi/libc/forward.hpp"
#include "sim/host/memory.hpp"

namespace heddle::sim::libc {

inline constexpr size_t kNoLimit = ~size_t{0};

// The length of a string, found without declaring an access.
inline size_t length_of(const char* text, size_t limit = kNoLimit) {
  return limit == kNoLimit ? REAL(strlen)(text) : REAL(strnlen)(text, limit);
}
inline size_t length_of(const wchar_t* text, size_t limit = kNoLimit) {
  return limit == kNoLimit ? REAL(wcslen)(text) : REAL(wcsnlen)(text, limit);
}

// The accesses of one call. `caller` is its return address.
struct Accesses {
  void read(const void* address, size_t bytes) const { declare(address, bytes, Access::kRead); }
  void write(const void* address, size_t bytes) const { declare(address, bytes, Access::kWrite); }

  // A string with its terminator, but no more than `limit` characters.
  template <typename Char>
  void read_string(const Char* text, size_t limit = kNoLimit) const {
    read(text, bytes_of(text, limit));
  }
  template <typename Char>
  void write_string(const Char* text, size_t limit = kNoLimit) const {
    write(text, bytes_of(text, limit));
  }

  Address caller;

 private:
  template <typename Char>
  static size_t bytes_of(const Char* text, size_t limit) {
    return std::min(length_of(text, limit) + 1, limit) * sizeof(Char);
  }

  void declare(const void* address, size_t bytes, Access access) const {
    if (!inside_simulator()) host::library_access(Range::at(address, bytes), access, caller);
  }
};

// A word of a FORWARD, as the pointer that it is.
template <typename T = char>
T* pointer(long word) {
  return reinterpret_cast<T*>(word);
}

}  // namespace heddle::sim::libc

// Defines `name` to run the statements and then the real function, so that an overrun is reported
// before it does harm. They may use `call`, which is an Accesses, and `words`.
#define BEFORE_REAL(name, ...)                                                                  \
  FORWARD(name, [[maybe_unused]] const ::heddle::sim::libc::Accesses call{CALLER}; __VA_ARGS__; \
          return real())
// The same the other way round, for accesses that depend on the real function's `result`.
#define AFTER_REAL(name, ...)                                                                 \
  FORWARD(name, const ::heddle::sim::libc::Accesses call{CALLER}; const long result = real(); \
          __VA_ARGS__; return result)
