/* libstdc++'s std::atomic<std::shared_ptr> lets go of its inner lock with a relaxed store. That
 * works, but by the language's rules it would be a race, and one that no user could mend. */
#include <bits/atomic_base.h>

#define memory_order_relaxed memory_order_seq_cst
#define memory_order_acquire memory_order_seq_cst /* Or a swap would fail more strongly. */
#include_next <bits/shared_ptr_atomic.h>
#undef memory_order_acquire
#undef memory_order_relaxed
