// Sees each module after the loader has relocated it and before its constructors run, so that none
// of NVIDIA's own code ever runs against the virtual device.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/abi/compilers/fronts.hpp"
#include "sim/abi/export.hpp"
#include "sim/abi/loader/redirection.hpp"
#include "sim/abi/loader/replacements.hpp"
#include "sim/abi/loader/static_libraries.hpp"
#include "sim/base/demangle.hpp"
#include "sim/core/world.hpp"
#include "sim/process/module_functions.hpp"
#include "sim/protocol/nvidia_libraries.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim::loader {
namespace {

struct SeenModules {
  uint64_t generation = 0;
  std::set<Address> starts;
};

// Such a library also exports its copies of the C++ library's functions, which others may share.
bool may_be_interface(std::string_view name) {
  if (name.starts_with("_ZN")) return !name.starts_with("_ZNS") && !name.starts_with("_ZNKS");
  return !name.starts_with('_') || name.starts_with("__nv") || name.starts_with("__cuda");
}

// These give constants, and so need no constructor to have run.
bool does_no_work(std::string_view name) {
  return name.ends_with("Version") || name.ends_with("GetProperty") ||
         name == "nvrtcGetErrorString";
}

// Each function goes to `replacement_for` its name. Where that gives null, it refuses.
template <typename Find>
void take_over(const LoadedModule& module, const Find& replacement_for) {
  Redirections changes;
  for (const ModuleFunction& function :
       functions_of(module, SymbolTable::kExports, may_be_interface)) {
    if (function.is_weak && function.name.starts_with("_Z")) continue;  // Inline, so shared.
    if (const void* replacement = replacement_for(function.name)) {
      changes.send(function.code, replacement);
    } else if (!does_no_work(function.name)) {
      changes.refuse(function.code,
                     fmt::format("{} of {}", demangle(function.name), file_name_of(module)));
    }
  }
  changes.apply();
  drop_constructors_and_destructors(module);
}

void examine(const LoadedModule& module) {
  if (module.extent == own_module()) return;
  const StandInMatch match = stand_in_for_file(module.path);
  if (match.is_other_version()) {
    refuse(Cause::kLibraryVersion,
           fmt::format("{} (Heddle models {})", file_name_of(module), match.library->release));
  }
  if (match.library != nullptr) {
    // A stand-in has taken the place of all but a copy that a wheel has given another name.
    if (file_name_of(module) == match.soname) return;
    return take_over(module,
                     [&](const std::string& name) { return replacement_of(match.soname, name); });
  }
  const std::optional<LibraryUse> use = use_of_nvidia_library(module.path);
  if (use == LibraryUse::kCompiles) {
    const compilers::Fronts fronts(module.path);
    take_over(module, [&](const std::string& name) { return fronts.find(name); });
  } else if (use == LibraryUse::kRefused) {
    // cuDNN's parts export some of the functions of the whole.
    take_over(module, [](const std::string& name) {
      const StandIn* library = stand_in_for_function(name);
      return library != nullptr ? replacement_of(library->newest(), name) : nullptr;
    });
  } else if (!use) {
    redirect_static_libraries(module);
  }
}

}  // namespace
}  // namespace heddle::sim::loader

using namespace heddle::sim;

// The start files give every module an _init, which calls this if anything defines it. It is meant
// for gprof.
HEDDLE_EXPORT void __gmon_start__() {
  if (inside_simulator()) return;
  const SimulatorScope scope;
  auto& seen = state<loader::SeenModules>();
  if (std::exchange(seen.generation, module_generation()) == module_generation()) return;
  for (const LoadedModule& module : loaded_modules()) {
    if (seen.starts.insert(module.extent.begin).second) loader::examine(module);
  }
}
