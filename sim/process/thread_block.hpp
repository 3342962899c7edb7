// What the thread pointer points at: glibc's record of a thread, with its thread-local storage.
//
// Real threads would be slow to make and could not be rolled back. So one is made at start-up, its
// block is kept as it stood when the thread began, and every simulated thread gets a copy with the
// inner pointers moved. Beyond the x86-64 TLS ABI, this relies only on where the record
// keeps its list node and its id.
#pragma once

#include "sim/base/access.hpp"

namespace heddle::sim::thread_block {

// The module that holds `shared_code` has the same thread-local storage in every block.
void capture_template(Address shared_code);

// How many bytes a block takes, just below a page-aligned `top`.
uint64_t size();
Address thread_pointer_below(Address top);

// Makes a fresh block, and returns its thread pointer.
Address make(Address top);

}  // namespace heddle::sim::thread_block
