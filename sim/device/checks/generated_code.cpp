// The host code that nvcc generates races on two variables of its own, which no program can help.
// A stripped binary has no names for them, so each is found by the code that stores to it:
//
// - Without optimisation, the host function of a kernel stores the kernel's address in a static
//   variable at every launch. All the code inside such a function is nvcc's.
// - Before a use of a __managed__ variable, `if (!ready) ready = __cudaInitModule(handle)`
//   runs with no lock. `ready` and `handle` are static variables of the source file.
#include <dlfcn.h>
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

bool is_host_function_of_kernel(const void* function) {
  if (device::find_function(function) != nullptr) return true;
  // A program that is not position-independent knows a library's function by another address.
  Dl_info symbol = {};
  return dladdr(function, &symbol) != 0 && symbol.dli_saddr == function &&
         device::find_function(dlsym(RTLD_DEFAULT, symbol.dli_sname)) != nullptr;
}

bool is_stored_by_host_function_of_kernel(Address variable) {
  // A stream runs on the stack of some thread, which may be in the middle of a launch.
  if (!scheduler().current().is_thread() || device::this_thread().configurations.empty() ||
      !is_static_variable(Range::sized(variable, sizeof(void*)))) {
    return false;
  }
  struct Walk {
    Range module;
    bool found = false;
    bool was_cut_short = false;
  } walk = {module_at(variable)->extent};
  const auto visit_frame = [](_Unwind_Context* frame, void* state) {
    Walk& walk = *static_cast<Walk*>(state);
    const Address code = _Unwind_GetIP(frame);
    const void* function = _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(code));
    walk.was_cut_short = function == nullptr && walk.module.contains(code);
    walk.found = function != nullptr && is_host_function_of_kernel(function);
    return walk.found ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit_frame, &walk);
  // Code without unwind tables does not say which function it is. There the variable must at least
  // hold a kernel's address already.
  return walk.found || (walk.was_cut_short &&
                        device::find_function(*reinterpret_cast<void**>(variable)) != nullptr);
}

}  // namespace

void excuse_variables_of_launches() {
  host::excuse_races_where([](Address address) {
    if (!is_stored_by_host_function_of_kernel(address)) return false;
    host::excuse_races(Range::sized(address, sizeof(void*)));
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
