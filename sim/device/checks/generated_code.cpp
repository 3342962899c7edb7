// The host code that nvcc generates races on two variables of its own, which no program can help.
// A stripped binary has no names for them, so each is found by the code that stores to it:
//
// - Without optimisation, the host function of a kernel stores the kernel's address in a static
//   variable at every launch. All the code inside such a function is nvcc's.
// - Before a use of a __managed__ variable, `if (!ready) ready = __cudaInitModule(handle)`
//   runs with no lock. `ready` and `handle` are static variables of the source file.
#include <unwind.h>

#include <algorithm>
#include <cstring>

#include "sim/device/checks/detectors.hpp"
#include "sim/device/modules.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim::checks {
namespace {

bool is_static_variable(Range range) {
  const std::optional<LoadedModule> module = module_at(range.begin);
  return module &&
         std::ranges::any_of(module->writable, [&](Range data) { return data.contains(range); });
}

bool is_inside_host_function_of_kernel() {
  // A stream runs on the stack of some thread, which may be in the middle of a launch.
  if (!scheduler().current().is_thread() || device::this_thread().configurations.empty()) {
    return false;
  }
  const auto visit_frame = [](_Unwind_Context* frame, void* found) {
    const auto* function = reinterpret_cast<const void*>(_Unwind_GetRegionStart(frame));
    if (device::find_function(function) == nullptr) return _URC_NO_REASON;
    *static_cast<bool*>(found) = true;
    return _URC_END_OF_STACK;
  };
  bool found = false;
  _Unwind_Backtrace(visit_frame, &found);
  return found;
}

}  // namespace

void excuse_variables_of_launches() {
  host::excuse_races_where([](Address address) {
    const Range variable = Range::sized(address, sizeof(void*));
    if (!is_inside_host_function_of_kernel() || !is_static_variable(variable)) return false;
    host::excuse_races(variable);
    return true;
  });
}

void excuse_flag_of_managed_variables(const void* handle) {
  // In a file without probes the store to `ready` goes unseen, and the next one that is seen is the
  // program's. The file has probes if they have just seen `handle` being loaded.
  const Range loaded = Range::sized(host::last_probed_load(), sizeof handle);
  if (!is_static_variable(loaded) ||
      std::memcmp(reinterpret_cast<const void*>(loaded.begin), &handle, sizeof handle) != 0) {
    return;
  }
  host::watch_next_store(host::excuse_races);
}

}  // namespace heddle::sim::checks
