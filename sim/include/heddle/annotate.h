/* Optional annotations: what a program can tell Heddle that the pthread and CUDA ABIs cannot.
 *
 * This C header needs no library. Each annotation is a weak reference that only the simulator
 * defines, so anywhere else it costs one test of a null pointer. Strings are copied.
 *
 * A `pool` or `task` is any address that identifies it. A `stream` is a cudaStream_t.
 */
#ifndef HEDDLE_ANNOTATE_H
#define HEDDLE_ANNOTATE_H

#include <stddef.h>

/* In place of a stream: the calling thread hands out or takes back the block, on no stream. */
#define HEDDLE_NO_STREAM ((const void*)~(size_t)0)

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_HOOK __attribute__((weak, visibility("default")))
HEDDLE_HOOK void heddle_hook_pool_request(const void* pool, size_t bytes);
HEDDLE_HOOK void heddle_hook_pool_hand_out(const void* pool, const void* block, size_t bytes,
                                           const void* stream);
HEDDLE_HOOK void heddle_hook_pool_take_back(const void* pool, const void* block,
                                            const void* stream);
HEDDLE_HOOK void heddle_hook_pool_expect_empty(const void* pool);
HEDDLE_HOOK void heddle_hook_name_block(const void* block, const char* name);
HEDDLE_HOOK void heddle_hook_name_thread(const char* name);
HEDDLE_HOOK void heddle_hook_task_begin(const void* task, const char* name);
HEDDLE_HOOK void heddle_hook_task_complete(const void* task);
HEDDLE_HOOK void heddle_hook_step_end(void);
#undef HEDDLE_HOOK

/* The pool was asked for this many bytes, before any rounding. */
static inline void heddle_pool_request(const void* pool, size_t bytes) {
  if (heddle_hook_pool_request) heddle_hook_pool_request(pool, bytes);
}

/* From this place in `stream` on, the block is checked like an allocation of `bytes` whose
 * contents are undefined. Counts as a write of the block on that stream. */
static inline void heddle_pool_hand_out(const void* pool, const void* block, size_t bytes,
                                        const void* stream) {
  if (heddle_hook_pool_hand_out) heddle_hook_pool_hand_out(pool, block, bytes, stream);
}

/* The block's life ends at this place in `stream`. Counts as a write of it on that stream. */
static inline void heddle_pool_take_back(const void* pool, const void* block, const void* stream) {
  if (heddle_hook_pool_take_back) heddle_hook_pool_take_back(pool, block, stream);
}

/* The pool is being destroyed, or should be empty: a block still handed out is a leak. */
static inline void heddle_pool_expect_empty(const void* pool) {
  if (heddle_hook_pool_expect_empty) heddle_hook_pool_expect_empty(pool);
}

/* Names a pool block or a device allocation in reports. */
static inline void heddle_name_block(const void* block, const char* name) {
  if (heddle_hook_name_block) heddle_hook_name_block(block, name);
}

/* Names the calling thread in reports. */
static inline void heddle_name_thread(const char* name) {
  if (heddle_hook_name_thread) heddle_hook_name_thread(name);
}

/* A deadlock or livelock report lists the tasks that began and never completed. */
static inline void heddle_task_begin(const void* task, const char* name) {
  if (heddle_hook_task_begin) heddle_hook_task_begin(task, name);
}

static inline void heddle_task_complete(const void* task) {
  if (heddle_hook_task_complete) heddle_hook_task_complete(task);
}

/* One step of a loop ended, with no work in flight. Live bytes from one allocation site that rise
 * over four steps in a row are a leak. */
static inline void heddle_step_end(void) {
  if (heddle_hook_step_end) heddle_hook_step_end();
}

#ifdef __cplusplus
}
#endif

#endif /* HEDDLE_ANNOTATE_H */
