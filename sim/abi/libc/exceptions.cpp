// Exceptions that pass between threads.
//
// The C++ library counts the references to an exception with atomics that have no probes. Whoever
// drops the last one destroys the object, and must be ordered after all who used it.
#include <cxxabi.h>

#include <exception>

#include "sim/abi/libc/real.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

HEDDLE_EXPORT void _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void** pointer) noexcept;

namespace {

void drop_reference(const void* exception) {
  const SimulatorScope simulator;
  if (exception == nullptr) return;
  host::synchronize(host::self(), reinterpret_cast<Address>(exception), true, true,
                    MemoryOrder::kAcquireRelease);
}

// An exception_ptr is just the object's address.
const void* current_exception_object() {
  const SimulatorScope simulator;
  const std::exception_ptr current = std::current_exception();
  return *reinterpret_cast<void* const*>(&current);
}

}  // namespace

void _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void** pointer) noexcept {
  if (!inside_simulator()) drop_reference(*pointer);
  REAL(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)(pointer);
}

HEDDLE_EXPORT void __cxa_end_catch() {
  if (!inside_simulator()) drop_reference(current_exception_object());
  REAL(__cxa_end_catch)();
}
