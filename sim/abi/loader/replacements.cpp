#include "sim/abi/loader/replacements.hpp"

#include <map>

#include "sim/core/world.hpp"
#include "sim/process/module_functions.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim::loader {
namespace {

struct Replacements {
  std::map<std::string, std::map<std::string, Address>> by_soname;
};

}  // namespace

const void* replacement_of(const char* soname, const std::string& name) {
  const auto [entry, is_new] = state<Replacements>().by_soname.try_emplace(soname);
  std::map<std::string, Address>& functions = entry->second;
  const auto is_nvidias = [](std::string_view function) {
    return stand_in_for_function(function) != nullptr;
  };
  if (is_new) {
    // The stand-in comes first among the modules, so its form of a function is the one kept.
    for (const LoadedModule& module : loaded_modules()) {
      if (module.extent != own_module() && file_name_of(module) != soname) continue;
      for (const ModuleFunction& function :
           functions_of(module, SymbolTable::kExports, is_nvidias)) {
        functions.emplace(function.name, function.code.begin);
      }
    }
  }
  const auto found = functions.find(name);
  return found != functions.end() ? reinterpret_cast<const void*>(found->second) : nullptr;
}

}  // namespace heddle::sim::loader
