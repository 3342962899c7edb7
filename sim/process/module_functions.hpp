// The functions that a loaded module defines, from the symbol tables in its file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/process/modules.hpp"

namespace heddle::sim {

struct ModuleFunction {
  std::string name;
  Range code;  // In memory, with any padding that is known to follow it.
  bool is_weak = false;
};

enum class SymbolTable : uint8_t { kExports, kFull };

// Empty if the file lacks that table, as a stripped one lacks the full table.
std::vector<ModuleFunction> functions_of(const LoadedModule& module, SymbolTable table,
                                         bool (*is_wanted)(std::string_view name));

// Without its folder, for reports.
std::string file_name_of(const LoadedModule& module);

}  // namespace heddle::sim
