#include "sim/abi/loader/static_libraries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "sim/abi/loader/redirection.hpp"
#include "sim/abi/loader/replacements.hpp"
#include "sim/core/findings.hpp"
#include "sim/process/module_functions.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim::loader {
namespace {

using Functions = std::vector<ModuleFunction>;

constexpr const StandIn& kRuntime = stand_in_named("CUDA runtime");
// A program may define a few of a library's names itself, to count the calls or to mock them.
constexpr size_t kFewestOfWholeLibrary = 20;

const StandIn* library_of(std::string_view function) {
  const StandIn* library = stand_in_for_function(function);
  return library == nullptr || library->is_driver ? nullptr : library;
}

// NVIDIA gives the runtime's inner functions such names, and a hash or a number.
bool is_inside_runtime(std::string_view function) {
  return function.starts_with("libcudart_static_") || function.starts_with("__cudart");
}

// As in 12090, or 0. Every release from 11.8 to 13.2 has an inner function that ends with the
// instructions `movl $version, (%rdi); xor %eax, %eax; ret`.
int version_given_by(const ModuleFunction& function) {
  const std::string_view code(reinterpret_cast<const char*>(function.code.begin),
                              function.code.size());
  constexpr std::string_view kStore = "\xc7\x07";
  constexpr std::string_view kReturn = "\x31\xc0\xc3";
  for (size_t at = 0; (at = code.find(kStore, at)) != std::string_view::npos; ++at) {
    const std::string_view rest = code.substr(at + kStore.size());
    int version = 0;
    if (rest.size() < sizeof version || !rest.substr(sizeof version).starts_with(kReturn)) continue;
    std::memcpy(&version, rest.data(), sizeof version);
    if (version >= 1000 && version < 100'000 && version % 10 == 0) return version;
  }
  return 0;
}

// Ends the execution as inconclusive unless that version of the runtime is modelled.
const char* runtime_to_match(int version, const LoadedModule& module) {
  const char* soname = stand_in_for_file(fmt::format("libcudart.so.{}", version / 1000)).soname;
  if (soname != nullptr) return soname;
  const std::string release = version == 0
                                  ? "an unknown version of CUDA"
                                  : fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  refuse(Cause::kLibraryVersion,
         fmt::format("the runtime of {}, which {} has linked in (Heddle models {})", release,
                     file_name_of(module), kRuntime.release));
}

}  // namespace

void redirect_static_libraries(const LoadedModule& module) {
  // Each of them finds the driver with dlopen. Most modules are passed over here, unread.
  constexpr std::string_view kImport("dlopen", sizeof "dlopen");
  if (module.symbol_names.find(kImport) == std::string_view::npos) return;

  std::map<const StandIn*, Functions> libraries;
  std::optional<int> version;  // Of the runtime, if it is there.
  const auto is_wanted = [](std::string_view name) {
    return is_inside_runtime(name) || library_of(name) != nullptr;
  };
  for (ModuleFunction& function : functions_of(module, SymbolTable::kFull, is_wanted)) {
    const StandIn* library = library_of(function.name);
    if (is_inside_runtime(function.name)) {
      if (version.value_or(0) == 0) version = version_given_by(function);
    } else if (replacement_of(library->newest(), function.name) != nullptr) {
      libraries[library].push_back(std::move(function));
    }
  }
  std::erase_if(libraries, [&](const auto& entry) {
    return entry.first == &kRuntime ? !version : entry.second.size() < kFewestOfWholeLibrary;
  });
  const bool is_older =
      version && std::string_view(runtime_to_match(*version, module)) != kRuntime.newest();
  Redirections changes;
  for (const auto& [library, functions] : libraries) {
    const char* soname = is_older ? *library->versions.begin() : library->newest();
    for (const ModuleFunction& function : functions) {
      changes.send(function.code, replacement_of(soname, function.name));
    }
  }
  changes.apply();
}

}  // namespace heddle::sim::loader
