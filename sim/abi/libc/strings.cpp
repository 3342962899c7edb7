// The functions that copy and fill memory and strings: their accesses are declared, and the C
// library does the work. A fortified form declares the same, and the real one checks its room.
#undef _FORTIFY_SOURCE

#include "sim/abi/libc/strings.hpp"

#include <cstring>

#include "sim/abi/libc/accesses.hpp"

using namespace heddle::sim;
using libc::Accesses;
using libc::pointer;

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

[[gnu::noinline]] void* checked_move(void* to, const void* from, size_t bytes, Accesses call) {
  call.read(from, bytes);
  call.write(to, bytes);
  return real_move(to, from, bytes);
}

[[gnu::noinline]] void* checked_set(void* to, int value, size_t bytes, Accesses call) {
  call.write(to, bytes);
  return real_set(to, value, bytes);
}

template <typename Char>
void copies_array(Accesses call, long to, long from, size_t count) {
  call.read(pointer(from), count * sizeof(Char));
  call.write(pointer(to), count * sizeof(Char));
}

template <typename Char>
void copies_string(Accesses call, long to, long from) {
  copies_array<Char>(call, to, from, libc::length_of(pointer<Char>(from)) + 1);
}

// strncpy fills the rest of the destination with zeros.
template <typename Char>
void copies_and_pads(Accesses call, long to, long from, size_t count) {
  call.read_string(pointer<Char>(from), count);
  call.write(pointer(to), count * sizeof(Char));
}

template <typename Char>
void appends(Accesses call, long to, long from, size_t limit = libc::kNoLimit) {
  Char* start = pointer<Char>(to);
  call.read_string(start);
  call.read_string(pointer<Char>(from), limit);
  call.write(start + libc::length_of(start),
             (libc::length_of(pointer<Char>(from), limit) + 1) * sizeof(Char));
}

// strlcpy and strlcat keep the whole result, which begins with `kept` characters, within `room`.
void copies_within(Accesses call, long to, long from, size_t room, size_t kept) {
  call.read(pointer(to), std::min(kept, room));
  call.read_string(pointer(from));
  call.write(pointer(to) + kept, std::min(libc::length_of(pointer(from)) + 1, room - kept));
}

template <typename Char>
void duplicates(Accesses call, long copy, long original, size_t limit = libc::kNoLimit) {
  call.read_string(pointer<Char>(original), limit);
  if (copy != 0) call.write_string(pointer<Char>(copy));
}

}  // namespace

void libc::find_string_functions() {
  real_move = REAL(memmove);
  real_set = REAL(memset);
}

HEDDLE_EXPORT void* memcpy(void* to, const void* from, size_t bytes) noexcept {
  return inside_simulator() ? real_move(to, from, bytes) : checked_move(to, from, bytes, {CALLER});
}

HEDDLE_EXPORT void* memmove(void* to, const void* from, size_t bytes) noexcept {
  return inside_simulator() ? real_move(to, from, bytes) : checked_move(to, from, bytes, {CALLER});
}

HEDDLE_EXPORT void* memset(void* to, int value, size_t bytes) noexcept {
  return inside_simulator() ? real_set(to, value, bytes) : checked_set(to, value, bytes, {CALLER});
}

// A function and its fortified form, whose first arguments are the same.
#define ALSO_FORTIFIED(name, ...) \
  BEFORE_REAL(name, __VA_ARGS__) BEFORE_REAL(__##name##_chk, __VA_ARGS__)

// clang-format off
BEFORE_REAL(__memcpy_chk, copies_array<char>(call, words[0], words[1], words[2]))
BEFORE_REAL(__memmove_chk, copies_array<char>(call, words[0], words[1], words[2]))
BEFORE_REAL(bcopy, copies_array<char>(call, words[1], words[0], words[2]))
ALSO_FORTIFIED(mempcpy, copies_array<char>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(wmemcpy, copies_array<wchar_t>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(wmemmove, copies_array<wchar_t>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(wmempcpy, copies_array<wchar_t>(call, words[0], words[1], words[2]))
AFTER_REAL(memccpy, copies_array<char>(call, words[0], words[1],
                                       result != 0 ? result - words[0] : words[3]))

BEFORE_REAL(__memset_chk, call.write(pointer(words[0]), words[2]))
BEFORE_REAL(bzero, call.write(pointer(words[0]), words[1]))
ALSO_FORTIFIED(explicit_bzero, call.write(pointer(words[0]), words[1]))
ALSO_FORTIFIED(wmemset, call.write(pointer(words[0]), words[2] * sizeof(wchar_t)))

ALSO_FORTIFIED(strcpy, copies_string<char>(call, words[0], words[1]))
ALSO_FORTIFIED(stpcpy, copies_string<char>(call, words[0], words[1]))
ALSO_FORTIFIED(wcscpy, copies_string<wchar_t>(call, words[0], words[1]))
ALSO_FORTIFIED(wcpcpy, copies_string<wchar_t>(call, words[0], words[1]))
ALSO_FORTIFIED(strncpy, copies_and_pads<char>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(stpncpy, copies_and_pads<char>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(wcsncpy, copies_and_pads<wchar_t>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(strcat, appends<char>(call, words[0], words[1]))
ALSO_FORTIFIED(wcscat, appends<wchar_t>(call, words[0], words[1]))
ALSO_FORTIFIED(strncat, appends<char>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(wcsncat, appends<wchar_t>(call, words[0], words[1], words[2]))
ALSO_FORTIFIED(strlcpy, copies_within(call, words[0], words[1], words[2], 0))
ALSO_FORTIFIED(strlcat, copies_within(call, words[0], words[1], words[2],
                                      libc::length_of(pointer(words[0]), words[2])))

AFTER_REAL(strdup, duplicates<char>(call, result, words[0]))
AFTER_REAL(strndup, duplicates<char>(call, result, words[0], words[1]))
AFTER_REAL(wcsdup, duplicates<wchar_t>(call, result, words[0]))

BEFORE_REAL(qsort, call.write(pointer(words[0]), words[1] > 1 ? words[1] * words[2] : 0))
BEFORE_REAL(qsort_r, call.write(pointer(words[0]), words[1] > 1 ? words[1] * words[2] : 0))
// clang-format on
