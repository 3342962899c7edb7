/* libstdc++'s notify looks for waiters with no fence after the caller's store. By the language's
 * rules it could miss one, and no user could mend that. So its own loads never read a stale value.
 */
#ifndef HEDDLE_ATOMIC_WAIT_H
#define HEDDLE_ATOMIC_WAIT_H

#include <bits/c++config.h>

extern "C" int __heddle_load_newest(const volatile int* __address, int __order) noexcept;

#define __atomic_load(address, result, order) \
  (void)(*(result) = __heddle_load_newest(address, order))
#include_next <bits/atomic_wait.h>
#undef __atomic_load

#endif
