// Invariants of Heddle itself. They hold in every build; a broken one is Heddle's bug, and is never
// reported as the checked program's.
#pragma once

namespace heddle::sim {

[[noreturn]] void invariant_broken(const char* condition, const char* file, int line);

}  // namespace heddle::sim

#define HEDDLE_ASSERT(condition)                     \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? void()                                      \
       : ::heddle::sim::invariant_broken(#condition, __FILE__, __LINE__))
