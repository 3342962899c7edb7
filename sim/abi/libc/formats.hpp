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
