#include "sim/cli/doctor/doctor_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <map>
#include <regex>
#include <sstream>

#include "sim/base/demangle.hpp"
#include "sim/base/units.hpp"
#include "sim/cli/doctor/modelled.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/run/program.hpp"
#include "sim/cli/run/symbolizer.hpp"
#include "sim/ptx/load/fat_binary.hpp"
#include "sim/ptx/module.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

Names refused_calls() {
  Names names = refused_host_calls();
  std::istringstream stand_ins(HEDDLE_STAND_INS);
  for (std::string name; stand_ins >> name;) {
    if (const auto library = read_elf(library_folder() / name))
      names.insert(library->exports.begin(), library->exports.end());
  }
  return names;
}

// The C, C++ and OpenMP libraries import much that they use only when asked to.
bool is_system_library(const fs::path& path) {
  constexpr std::array kNames = {"libc.so",       "libm.so",  "libstdc++.so",
                                 "libgcc_s.so",   "ld-linux", "libdl.so",
                                 "libpthread.so", "librt.so", "libgomp.so"};
  const std::string name = path.filename();
  return path.parent_path() == library_folder() ||
         std::ranges::any_of(kNames, [&](const char* known) { return name.starts_with(known); });
}

// Asked to, the loader lists "name => path (address)" for each library in place of starting.
std::vector<fs::path> libraries_of(const fs::path& program, std::vector<std::string>& problems) {
  prepend_to_variable("LD_LIBRARY_PATH", library_folder());
  setenv("HEDDLE_PROGRAM", fs::canonical(program).c_str(), 1);
  FILE* pipe = popen("LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD='libheddle-sim.so " HEDDLE_STAND_INS
                     "' /lib64/ld-linux-x86-64.so.2 \"$HEDDLE_PROGRAM\" </dev/null",
                     "r");
  std::vector<fs::path> libraries;
  if (pipe == nullptr) return libraries;
  for (std::array<char, 8192> buffer{}; fgets(buffer.data(), buffer.size(), pipe) != nullptr;) {
    const std::string line = buffer.data();
    const size_t arrow = line.find(" => ");
    if (line.ends_with("=> not found\n")) {
      problems.push_back(line.substr(1, arrow - 1) + ": the loader cannot find this library");
    } else if (line.find('/') != std::string::npos) {
      const size_t begin = arrow != std::string::npos ? arrow + 4 : 1;
      libraries.emplace_back(line.substr(begin, line.rfind(" (") - begin));
    }
  }
  if (pclose(pipe) != 0) problems.emplace_back("the loader failed to list the libraries");
  return libraries;
}

struct OwnFile {
  fs::path path;
  ElfFile elf;
};

// The program, then the libraries that are loaded for its sake, and not only for Heddle's.
std::vector<OwnFile> own_files(OwnFile program, std::vector<fs::path> loaded) {
  std::erase_if(loaded, is_system_library);
  std::vector<OwnFile> files;
  files.push_back(std::move(program));
  for (size_t index = 0; index < files.size(); ++index) {
    const std::vector<std::string> needed = files[index].elf.needed;  // `files` grows below.
    for (const fs::path name : needed) {
      const auto library = std::ranges::find(loaded, name.filename(), &fs::path::filename);
      if (library == loaded.end()) continue;
      if (auto elf = read_elf(*library)) files.push_back({*library, std::move(*elf)});
      loaded.erase(library);
    }
  }
  return files;
}

// A section holds containers one after another, each with a 16-byte header that gives its size.
std::vector<std::string> ptx_in(const std::string& section, size_t& without_ptx) {
  constexpr std::string_view kMagic = "\x50\xed\x55\xba";
  std::vector<std::string> texts;
  for (size_t place = 0;
       (place = section.find(kMagic, place)) < section.size() && section.size() - place >= 16;) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, &section[place + 8], sizeof(bytes));
    if (bytes > section.size() - place - 16) break;
    try {
      for (std::string& text : ptx::extract_ptx(&section[place])) texts.push_back(std::move(text));
    } catch (const ptx::LoadError&) {
      ++without_ptx;
    }
    place += 16 + bytes;
  }
  return texts;
}

void examine_device_code(const fs::path& path, const std::function<void(const std::string&)>& add) {
  size_t without_ptx = 0;
  std::vector<std::vector<std::string>> modules;
  for (std::string& text : ptx_in(read_section(path, ".nv_fatbin"), without_ptx))
    modules.push_back({std::move(text)});
  // Under -rdc the linked image has no PTX, and its parts do.
  if (auto parts = ptx_in(read_section(path, "__nv_relfatbin"), without_ptx); !parts.empty()) {
    modules.push_back(std::move(parts));
  }
  if (modules.empty() && without_ptx > 0)
    add("its device code has no PTX; build it with `heddle nvcc`");
  std::map<std::string, Names> kernels_of;
  for (const std::vector<std::string>& texts : modules) {
    try {
      for (const ptx::Unmodelled& use : ptx::Module::load_text(texts)->unmodelled()) {
        kernels_of[use.instruction + (use.reason.empty() ? "" : " (" + use.reason + ")")].insert(
            use.kernel);
      }
    } catch (const ptx::LoadError& error) {
      add(error.what());
    }
  }
  for (const auto& [instruction, kernels] : kernels_of) {
    add(fmt::format(
        "uses the instruction {} in {}{}", instruction, demangle(*kernels.begin()).substr(0, 80),
        kernels.size() > 1 ? " and " + format_count(kernels.size() - 1, "other kernel") : ""));
  }
}

// Where the symbols have been stripped, the runtime's own messages still give it away.
bool has_runtime_messages(const fs::path& path) {
  const std::string constants = read_section(path, ".rodata");
  return constants.find("cuGetExportTable") != std::string::npos &&
         constants.find("cudaErrorInsufficientDriver") != std::string::npos;
}

// A stale object file, or a library that was left out, hides its races without a sign.
std::string part_without_probes(const ElfFile& elf) {
  static const std::regex source(R"((?:tmpxft_\w+-\d+_)?(.*\.(?:c|cc|cpp|cxx)))");
  static const std::regex from_nvcc(R"((\.compute_\w+)?\.cudafe1\.cpp$)");
  static const std::regex toolkit(R"((crt(stuff|fastmath|prec)|offloadstuff)\.c|probes\.cpp|)"
                                  R"(unity_heddle.*|g(test|mock).*|.*link\.stub.*)");
  if (!elf.imports.contains("heddle_probe_read") && !elf.imports.contains("__tsan_init"))
    return "all of it";
  std::string list;
  for (const auto& [name, has_probes] : elf.sources) {
    std::smatch match;
    if (has_probes || !std::regex_match(name, match, source) || std::regex_match(name, toolkit))
      continue;
    list += (list.empty() ? "" : ", ") + std::regex_replace(match.str(1), from_nvcc, ".cu");
  }
  return list;
}

}  // namespace

Diagnosis diagnose(const std::string& program) {
  std::error_code error;
  // A library need not be executable.
  const bool is_file =
      program.find('/') != std::string::npos && fs::is_regular_file(program, error);
  const fs::path path = is_file ? fs::path(program) : find_program(program);
  const std::optional<ElfFile> main = read_elf(path);
  if (!main || main->is_cut_short || main->needed.empty() || !main->is_x86_64)
    (void)Program(program);  // Says why not.
  Diagnosis diagnosis;
  std::vector<std::string>& problems = diagnosis.problems;
  const std::vector<OwnFile> files = own_files({path, main.value()}, libraries_of(path, problems));
  const Names refused = refused_calls();
  const Names modelled = simulated_calls();
  for (const OwnFile& file : files) {
    const auto add = [&](const std::string& text) {
      problems.push_back(file.path.filename().string() + ": " + text);
    };
    if (file.elf.has_static_cuda_runtime() || has_runtime_messages(file.path)) {
      add("has the CUDA runtime linked in statically; build it with `heddle nvcc` or `-cudart "
          "shared`");
    }
    for (const std::string& name : file.elf.imports) {
      if (refused.contains(name) || (name.starts_with("GOMP_") && !modelled.contains(name)))
        add("calls " + name);
    }
    examine_device_code(file.path, add);
    if (const std::string part = part_without_probes(file.elf); !part.empty()) {
      diagnosis.without_probes.push_back(file.path.filename().string() + ": " + part);
    }
  }
  return diagnosis;
}

}  // namespace heddle::sim
