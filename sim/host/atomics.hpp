// The program's atomic operations. order/weak_memory.hpp says what each may read, and here that
// becomes a choice.
#pragma once

#include "sim/order/weak_memory.hpp"

namespace heddle::sim::host {

using order::AtomicValue;

struct AtomicRequest {
  order::AtomicAccess access;  // `perform_atomic` fills in its time and site.
  bool is_weak = false;        // It is a swap that may fail for no reason.
  // Gives the value to write from the one that is read.
  AtomicValue (*change)(AtomicValue old, AtomicValue operand) = nullptr;
  AtomicValue operand = 0;
};

struct AtomicResult {
  AtomicValue old = 0;  // What it read.
  bool wrote = false;
  AtomicValue in_memory = 0;  // The caller must put this there before any other step.
};

// Comes after begin_atomic, in place of end_atomic.
AtomicResult perform_atomic(AtomicRequest& request);

// The kernel compares a futex word, after a full fence, and always sees its newest value.
void read_futex_word(const uint32_t* word);

// For memory that is about to be reused: no later load reads one of its earlier stores.
void forget_stores(Range range);

}  // namespace heddle::sim::host
