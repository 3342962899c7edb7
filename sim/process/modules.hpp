// The executable and shared libraries that are loaded in this process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/access.hpp"

namespace heddle::sim {

struct LoadedModule {
  std::string path;  // Empty for the executable.
  Address bias = 0;  // Added to the addresses in the file.
  Range extent;
  std::vector<Range> writable;
  std::string_view symbol_names;  // Of all that it imports and exports, with nulls between.
  const void* dynamic_section = nullptr;
  size_t thread_local_index = 0;
  Range thread_locals;  // The running thread's.
};

std::vector<LoadedModule> loaded_modules();
std::optional<LoadedModule> module_at(Address address);
// The simulator's own library.
Range own_module();
// Functions that the loader calls at exit, as against the exit handlers of static objects.
bool any_module_has_destructors();
// Changes whenever a module is loaded or unloaded.
uint64_t module_generation();

}  // namespace heddle::sim
