// The program's loads and stores of host memory, as probes and intercepted functions show them.
//
// Each access is checked against the heap's blocks and for races, and may be a scheduling point.
// `caller` is always a return address into the program.
#pragma once

#include "sim/base/access.hpp"
#include "sim/core/agent.hpp"
#include "sim/core/sites.hpp"

namespace heddle::sim::host {

// Notes that the module which holds this code was built with probes.
void add_probed_module(Address code);
// Whether what this code does to memory can be checked for races. Code without probes, in a program
// with them, may be ordered by atomics that we cannot see.
bool is_race_checked(Address code);

// The next three are called from outside the simulator, and enter it only when they must.
void probed_read(Range range, Address caller);
void probed_write(Range range, Address caller);
// An access by a C library function such as memcpy.
void library_access(Range range, Access access, Address caller);

// A volatile access is a scheduling point. In memory that a device shares it is also the usual way
// to signal, and orders like an atomic; elsewhere it races like any plain access.
void volatile_access(Range range, Access access, Address caller);

// The probe performs the atomic operation between these two, on the newest value. The first is its
// scheduling point. host/atomics.hpp has the usual ending, which may read an older value.
void begin_atomic(Range range, bool may_write, Address caller);
void end_atomic(Range range, bool reads, bool writes, MemoryOrder order, bool changed_value);

// These two are for the atomic operation that has begun.
struct AtomicSetting {
  SiteId site;
  bool has_others;  // There is a second thread, or memory that a device shares.
  bool is_shared_with_device;
};
AtomicSetting atomic_setting(Range range);
void check_atomic(Range range, bool writes);

// A call on a mutex or the like needs it alive; making or destroying one counts as a write.
void use_object(const volatile void* object);
void replace_object(const volatile void* object);

// Stands for the places in the code that have accessed memory so far, and for what they wrote to.
// It leaves out where they read from, which a table-driven checksum of padding would change.
uint64_t access_digest();
void add_to_access_digest(uint64_t digest);

// Shows `watcher` every read from now on, before it happens, and every write by the C library.
using AccessWatcher = void (*)(const Agent& agent, Range range, Access access, SiteId site);
void watch_every_access(AccessWatcher watcher);

// A long computation has a scheduling point every so many accesses. This starts the count again.
void restart_access_count();
// How many plain accesses the probes have seen, rounded down by some tens of thousands.
uint64_t rough_access_count();

// From now on accesses are remembered for the race detector.
void expect_several_threads();
// Until there are two threads, or a device can see the memory, no access needs remembering.
bool can_race(Range range);

}  // namespace heddle::sim::host
