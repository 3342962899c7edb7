// Invariants of Heddle itself. They hold in every build; a broken one is Heddle's bug, and is never
// reported as the checked program's.
#pragma once

namespace heddle::sim {

[[noreturn]] void invariant_broken(const char* condition, const char* file, int line);
// The last one, as text; empty if there has been none.
const char* broken_invariant();
// Where that says so, in place of standard error.
void complain_to(int descriptor);

}  // namespace heddle::sim

#define HEDDLE_ASSERT(condition)                     \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? void()                                      \
       : ::heddle::sim::invariant_broken(#condition, __FILE__, __LINE__))
