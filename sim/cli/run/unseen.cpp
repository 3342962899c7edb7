#include "sim/cli/run/unseen.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "sim/base/demangle.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/module_origin.hpp"
#include "sim/report/fold.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

// Adds the loaded libraries that `module` needs, directly or through others. The platform's are
// left out, since the stand-ins among them need the simulator.
void add_needed(const std::string& module, const std::set<std::string>& loaded,
                Symbolizer& symbolizer, std::set<std::string>& found) {
  for (const fs::path needed : symbolizer.libraries_needed_by(module)) {
    for (const std::string& library : loaded) {
      if (fs::path(library).filename() == needed.filename() &&
          origin_of(library) != Origin::kPlatform && found.insert(library).second) {
        add_needed(library, loaded, symbolizer, found);
      }
    }
  }
}

// Leaves out the libraries that are loaded only for the simulator's sake.
std::set<std::string> modules_of_program(const Observations& observed, Symbolizer& symbolizer) {
  const std::set<std::string> loaded(observed.modules.begin(), observed.modules.end());
  std::set<std::string> of_simulator;
  for (const std::string& module : loaded) {
    const fs::path name = fs::path(module).filename();
    if (name != kSimulatorLibrary && name != "libopenblas.so.0") continue;
    of_simulator.insert(module);
    add_needed(module, loaded, symbolizer, of_simulator);
  }
  std::set<std::string> modules;
  for (const std::string& module : loaded) {
    if (of_simulator.contains(module)) continue;
    if (origin_of(symbolizer.path_of(module)) == Origin::kPlatform) continue;
    modules.insert(module);
    add_needed(module, loaded, symbolizer, modules);
  }
  return modules;
}

void add_missing_probes(Unseen& unseen, const std::string& module, Symbolizer& symbolizer) {
  const fs::path path = symbolizer.path_of(module);
  const std::string name = path.filename();
  const Origin origin = origin_of(path);
  if (origin == Origin::kPlatform) return;
  const ElfFile& elf = symbolizer.elf_of(module);
  if (!has_probes(elf) && origin != Origin::kOwn) {
    unseen.libraries_without_probes.push_back(name);
  } else if (!has_probes(elf)) {
    unseen.without_probes.push_back({name});
  } else if (elf.sources.empty()) {
    unseen.stripped.push_back(name);
  }
  if (!has_probes(elf)) return;
  for (std::string& source : sources_without_probes(elf)) {
    unseen.without_probes.push_back({name, std::move(source)});
  }
}

void add_kernels(Report& report, const Observations& observed, Symbolizer& symbolizer) {
  std::map<std::string, bool> is_installed;   // By module.
  std::map<std::string, bool> is_of_library;  // By kernel.
  for (Frame kernel : observed.kernels) {
    const auto [module, is_new] = is_installed.try_emplace(kernel.module);
    if (is_new) module->second = origin_of(symbolizer.path_of(kernel.module)) != Origin::kOwn;
    kernel.function = demangle(kernel.function);
    if (is_of_library.contains(kernel.function)) continue;
    is_of_library[kernel.function] = module->second || symbolizer.is_library_kernel(kernel);
  }
  std::set<std::string> launched;
  for (const std::string& name : observed.launched_kernels) launched.insert(demangle(name));
  for (const auto& [name, of_library] : is_of_library) {
    if (launched.contains(name)) {
      (of_library ? report.coverage.library_kernels : report.coverage.kernels).push_back(name);
    } else if (of_library) {
      ++report.unseen.unlaunched_library_kernels;
    } else {
      report.unseen.unlaunched_kernels.push_back(name);
    }
  }
}

}  // namespace

void add_unseen(Report& report, const Observations& observed, Symbolizer& symbolizer) {
  Unseen& unseen = report.unseen;
  for (const std::string& module : modules_of_program(observed, symbolizer)) {
    add_missing_probes(unseen, module, symbolizer);
  }
  for (const Observations::FailedCall& failed : observed.failed_calls) {
    const Site site = symbolizer.resolve(failed.place);
    unseen.failed_calls.push_back({failed.call, failed.error, site.file, site.line, site.function});
  }
  add_kernels(report, observed, symbolizer);
  unseen.running_threads = observed.running_threads;
  fold_equal_entries(unseen);
}

}  // namespace heddle::sim
