// What printf's and scanf's families do to the memory that their arguments point at.
//
// Call these from outside the simulator. Neither uses up `arguments`.
#pragma once

#include <cstdarg>

#include "sim/base/access.hpp"

namespace heddle::sim::libc {

// The format and the strings of `%s` are read, and the counts of `%n` are written.
void declare_format_accesses(const char* format, va_list arguments, Address caller);

// After a scanf that returned `assigned`: the format was read, and that many targets were written.
void declare_scan_accesses(const char* format, va_list arguments, int assigned, Address caller);

}  // namespace heddle::sim::libc

#define PARAMETERS(...) __VA_ARGS__

// Defines a variadic function and its twin that takes a `list`, both as the last argument. Their
// parameters end with `format`. The C library's headers may rename them, so ours have other C++
// names.
#define WITH_AND_WITHOUT_LIST(name, list_name, parameters, ...)                              \
  HEDDLE_EXPORT int heddle_##list_name(PARAMETERS parameters, va_list list) asm(#list_name); \
  int heddle_##list_name(PARAMETERS parameters, va_list list) {                              \
    const libc::Accesses call = {CALLER};                                                    \
    return __VA_ARGS__;                                                                      \
  }                                                                                          \
  HEDDLE_EXPORT int heddle_##name(PARAMETERS parameters, ...) asm(#name);                    \
  int heddle_##name(PARAMETERS parameters, ...) {                                            \
    const libc::Accesses call = {CALLER};                                                    \
    va_list list;                                                                            \
    va_start(list, format);                                                                  \
    const int result = __VA_ARGS__;                                                          \
    va_end(list);                                                                            \
    return result;                                                                           \
  }
