#include "sim/cli/doctor/modelled.hpp"

#include <fmt/core.h>

#include <map>
#include <regex>

#include "sim/cli/elf_file.hpp"
#include "sim/cli/installation.hpp"
#include "sim/protocol/stand_ins.hpp"
#include "sim/protocol/unmodelled_calls.hpp"
#include "sim/ptx/module.hpp"

namespace heddle::sim {
namespace {

using Names = std::set<std::string>;

constexpr const char* kIntroduction = R"(# What is modelled

`heddle doctor --modelled` prints this page from the simulator's own tables. Any other function of
NVIDIA's, or PTX instruction, ends a check as inconclusive, but for those of the
[run-time compilers](toolkits.md#compiling-at-run-time). Other functions of the C library
run as they are. `heddle doctor PROGRAM` lists what one program would miss; see also
[limits](limits.md).
)";

// The heading that a function is listed under.
std::string_view family_of(const std::string& function) {
  if (const StandIn* library = stand_in_for_function(function)) return library->name;
  if (function.starts_with("pthread_") || function.starts_with("sem_")) return "Threads";
  if (function.starts_with("GOMP_") || function.starts_with("omp_")) return "OpenMP";
  return "C library";
}

// Programs reach these only through a compiler or a header.
bool is_internal(const std::string& name) {
  static const std::regex form_of_one_version("_(newest|so[0-9]+)$");
  return name.starts_with("_") || name.starts_with("heddle_") ||
         name.starts_with("InitializeInjection") || name.ends_with("_ptsz") ||
         name.ends_with("_ptds") || std::regex_search(name, form_of_one_version);
}

// The names in backquotes, wrapped at 100 columns.
std::string paragraph_of(const Names& names) {
  std::string text;
  size_t column = 0;
  for (const std::string& name : names) {
    const bool breaks = column + name.size() + 3 > 100;
    text += fmt::format("{}`{}`", text.empty() ? "" : breaks ? "\n" : " ", name);
    column = (breaks ? 0 : column) + name.size() + 3;
  }
  return text;
}

}  // namespace

Names simulated_calls() {
  return read_elf(library_folder() / kSimulatorLibrary).value().exports;
}

Names refused_host_calls() {
#define NAME(name, remedy) #name,
  return {HEDDLE_UNMODELLED_CALLS(NAME)};
#undef NAME
}

std::string describe_modelled() {
  const Names refused = refused_host_calls();
  std::map<std::string_view, Names> calls;
  for (const std::string& name : simulated_calls()) {
    if (is_internal(name) || refused.contains(name)) continue;
    calls[family_of(name)].insert(name);
  }
  std::map<std::string_view, Names> instructions;
  for (const ptx::Modelled& entry : ptx::modelled()) instructions[entry.group].emplace(entry.name);

  std::string page = kIntroduction;
  for (const auto& [title, names] : calls) {
    page += fmt::format("\n## {}\n\n{}\n", title, paragraph_of(names));
  }
  page += fmt::format("\n## Refused calls of the C library\n\n{}\n", paragraph_of(refused));
  page += "\n## PTX\n";
  for (const auto& [title, names] : instructions) {
    page += fmt::format("\n### {}\n\n{}\n", title, paragraph_of(names));
  }
  return page;
}

}  // namespace heddle::sim
