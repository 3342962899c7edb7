// A Linux system call with no C library in between, for code that stands in for that library.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <cerrno>

namespace heddle::sim {

// Returns the result, or the negated error number.
template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
  const std::array<long, 6> words = {(long)arguments...};  // Pointers and integers alike.
  register long fourth asm("r10") = words[3];
  register long fifth asm("r8") = words[4];
  register long sixth asm("r9") = words[5];
  long result = 0;
  asm volatile("syscall"
               : "=a"(result)
               : "a"(number), "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth),
                 "r"(sixth)
               : "rcx", "r11", "memory");
  return result;
}

// Turns such a result into the C library's form.
inline long with_errno(long result) {
  if (result >= 0 || result < -4095) return result;
  errno = static_cast<int>(-result);
  return -1;
}

}  // namespace heddle::sim
