// The simulator's side of the probes and of the annotations about tasks.
//
// Probed code also runs inside the simulator, as when a report asks an exception for its message.
// The probes then do nothing.
#include "sim/abi/probes/hooks.hpp"

#include "sim/abi/export.hpp"
#include "sim/host/bounds.hpp"
#include "sim/host/checks/deadlock.hpp"
#include "sim/host/checks/races.hpp"
#include "sim/host/frames.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/modules.hpp"

using namespace heddle::sim;

namespace {

Address address_of(const volatile void* pointer) {
  return reinterpret_cast<Address>(pointer);
}

}  // namespace

// The probes reach their hooks by a jump, so the hook's caller is the program's function.
#define PROGRAMS_STACK_POINTER address_of(__builtin_dwarf_cfa())

HEDDLE_EXPORT void heddle_probe_read(const void* address, size_t size, const void* caller) {
  if (inside_simulator()) return;
  const Range range = Range::at(address, size);
  host::check_probed_bounds(range, Access::kRead, address_of(caller), PROGRAMS_STACK_POINTER);
  host::probed_read(range, address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_write(const void* address, size_t size, const void* caller) {
  if (inside_simulator()) return;
  const Range range = Range::at(address, size);
  host::check_probed_bounds(range, Access::kWrite, address_of(caller), PROGRAMS_STACK_POINTER);
  host::probed_write(range, address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_volatile(const void* address, size_t size, bool writes,
                                         const void* caller) {
  if (inside_simulator()) return;
  const Range range = Range::at(address, size);
  const Access access = writes ? Access::kWrite : Access::kRead;
  {
    const SimulatorScope simulator;
    host::volatile_access(range, access, address_of(caller));
  }
  // Only now, since a frame may have returned during the access's scheduling point.
  host::check_probed_bounds(range, access, address_of(caller), PROGRAMS_STACK_POINTER);
}

HEDDLE_EXPORT void heddle_probe_enter(const void* caller) {
  if (inside_simulator()) return;
  host::note_function_entry(PROGRAMS_STACK_POINTER, address_of(caller));
  if (!sites().detailed()) return;
  const SimulatorScope simulator;
  host::self().frame = sites().call(host::self().frame, address_of(caller));
}

HEDDLE_EXPORT void heddle_probe_leave() {
  if (inside_simulator()) return;
  host::note_function_return(PROGRAMS_STACK_POINTER);
  if (sites().detailed()) host::self().frame = sites().caller_of(host::self().frame);
}

// Version 1 announced itself so.
HEDDLE_EXPORT void heddle_probe_present(const void* code) {
  heddle_probe_module(code, 1);
}

HEDDLE_EXPORT void heddle_probe_module(const void* code, int version) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  if (version != heddle::probes::kVersion) {
    const std::string path = module_at(address_of(code)).value_or(LoadedModule{}).path;
    report_and_stop({Cause::kStaleProbes, (path.empty() ? "The program" : path) +
                                              " has the probes of another release of Heddle."});
  }
  host::add_probed_module(address_of(code));
  host::list_modules_again();
  state<host::Bounds>().has_probes = true;
}

HEDDLE_EXPORT void heddle_probe_excuse(const void* address, size_t size) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  checks::excuse_races(Range::at(address, size));
}

HEDDLE_EXPORT void heddle_hook_task_begin(const void* task, const char* name) {
  const SimulatorScope simulator;
  checks::begin_task(address_of(task), name != nullptr ? name : "");
}

HEDDLE_EXPORT void heddle_hook_task_complete(const void* task) {
  const SimulatorScope simulator;
  checks::complete_task(address_of(task));
}
