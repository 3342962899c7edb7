/* The compiler gives _mm_mfence no probe, so a fence that has one is added to it. */
#ifndef HEDDLE_EMMINTRIN_H
#define HEDDLE_EMMINTRIN_H

#include_next <emmintrin.h>

#define _mm_mfence() (_mm_mfence(), __atomic_thread_fence(__ATOMIC_SEQ_CST))

#endif
