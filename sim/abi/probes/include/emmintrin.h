/* The compiler gives _mm_mfence no probe, so a fence that has one is added to it. */
#ifndef HEDDLE_EMMINTRIN_H
#define HEDDLE_EMMINTRIN_H

#include_next <emmintrin.h>

extern __inline __attribute__((__gnu_inline__, __always_inline__)) void heddle_mm_mfence(void) {
  _mm_mfence();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
#define _mm_mfence heddle_mm_mfence

#endif
