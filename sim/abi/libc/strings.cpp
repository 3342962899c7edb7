// memcpy, memset and the string functions: their accesses are checked, and the C library does the
// work.
#undef _FORTIFY_SOURCE

#include "sim/abi/libc/strings.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>

#include "sim/abi/libc/real.hpp"
#include "sim/host/memory.hpp"

using namespace heddle::sim;

namespace {

// These two serve until the real ones have been looked up, which itself needs them.
void* move_bytes(void* to, const void* from, size_t bytes) noexcept {
  auto* target = static_cast<volatile char*>(to);
  const auto* source = static_cast<const char*>(from);
  for (size_t done = 0; done < bytes; ++done) {
    const size_t index = to < from ? done : bytes - 1 - done;
    target[index] = source[index];
  }
  return to;
}

void* set_bytes(void* to, int value, size_t bytes) noexcept {
  for (size_t index = 0; index < bytes; ++index) {
    static_cast<volatile char*>(to)[index] = static_cast<char>(value);
  }
  return to;
}

// Facts of the process, which are needed before there is a world.
constinit auto* real_move = &move_bytes;
constinit auto* real_set = &set_bytes;

void reads(const void* address, size_t bytes, Address caller) {
  if (!inside_simulator()) host::library_access(Range::at(address, bytes), Access::kRead, caller);
}

void writes(const void* address, size_t bytes, Address caller) {
  if (!inside_simulator()) host::library_access(Range::at(address, bytes), Access::kWrite, caller);
}

[[gnu::noinline]] void* checked_move(void* to, const void* from, size_t bytes, Address caller) {
  reads(from, bytes, caller);
  writes(to, bytes, caller);
  return real_move(to, from, bytes);
}

[[gnu::noinline]] void* checked_set(void* to, int value, size_t bytes, Address caller) {
  writes(to, bytes, caller);
  return real_set(to, value, bytes);
}

// The fortified functions abort if the destination is too small.
void require_room(size_t bytes, size_t room) {
  if (bytes > room) abort();
}

}  // namespace

void libc::find_string_functions() {
  real_move = REAL(memmove);
  real_set = REAL(memset);
  // So that no execution has to look them up again.
  const char* volatile text = "";
  const volatile size_t length = strlen(text);
  [[maybe_unused]] const volatile int order = memcmp(text, "", length);
}

HEDDLE_EXPORT void* memcpy(void* to, const void* from, size_t bytes) noexcept {
  return inside_simulator() ? real_move(to, from, bytes) : checked_move(to, from, bytes, CALLER);
}

HEDDLE_EXPORT void* memmove(void* to, const void* from, size_t bytes) noexcept {
  return inside_simulator() ? real_move(to, from, bytes) : checked_move(to, from, bytes, CALLER);
}

HEDDLE_EXPORT void* memset(void* to, int value, size_t bytes) noexcept {
  return inside_simulator() ? real_set(to, value, bytes) : checked_set(to, value, bytes, CALLER);
}

HEDDLE_EXPORT void* __memcpy_chk(void* to, const void* from, size_t bytes, size_t room) noexcept {
  writes(to, bytes > room ? bytes : 0, CALLER);
  require_room(bytes, room);
  return checked_move(to, from, bytes, CALLER);
}

HEDDLE_EXPORT void* __memmove_chk(void* to, const void* from, size_t bytes, size_t room) noexcept {
  writes(to, bytes > room ? bytes : 0, CALLER);
  require_room(bytes, room);
  return checked_move(to, from, bytes, CALLER);
}

HEDDLE_EXPORT void* __memset_chk(void* to, int value, size_t bytes, size_t room) noexcept {
  writes(to, bytes, CALLER);
  require_room(bytes, room);
  return real_set(to, value, bytes);
}

HEDDLE_EXPORT int memcmp(const void* first, const void* second, size_t bytes) noexcept {
  reads(first, bytes, CALLER);
  reads(second, bytes, CALLER);
  return REAL(memcmp)(first, second, bytes);
}

HEDDLE_EXPORT size_t strlen(const char* text) noexcept {
  const size_t length = REAL(strlen)(text);
  reads(text, length + 1, CALLER);
  return length;
}

HEDDLE_EXPORT char* strcpy(char* to, const char* from) noexcept {
  checked_move(to, from, REAL(strlen)(from) + 1, CALLER);
  return to;
}

HEDDLE_EXPORT char* strcat(char* to, const char* from) noexcept {
  checked_move(to + REAL(strlen)(to), from, REAL(strlen)(from) + 1, CALLER);
  return to;
}

HEDDLE_EXPORT char* strncpy(char* to, const char* from, size_t bytes) noexcept {
  const size_t length = strnlen(from, bytes);
  checked_move(to, from, length, CALLER);
  checked_set(to + length, 0, bytes - length, CALLER);
  return to;
}
