#include "sim/cli/doctor/doctor_command.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <regex>

#include "sim/cli/doctor/device_code.hpp"
#include "sim/cli/doctor/modelled.hpp"
#include "sim/cli/elf_file.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/run/program.hpp"
#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

// A stand-in defines exactly those of its library's functions that the simulator does not.
Names refused_calls() {
  Names names = refused_host_calls();
  for (const StandIn& library : kStandIns) {
    for (const char* soname : library.versions) {
      if (auto stand_in = read_elf(library_folder() / soname)) names.merge(stand_in->exports);
    }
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

// With LD_TRACE_LOADED_OBJECTS, the loader prints "name => path (address)" for each library, and
// does not start the program.
std::vector<fs::path> libraries_of(const fs::path& program, std::vector<std::string>& problems) {
  prepend_to_variable("LD_LIBRARY_PATH", library_folder());
  setenv("HEDDLE_PROGRAM", fs::canonical(program).c_str(), 1);
  const std::string command = "LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD='" + preloaded_libraries() +
                              "' /lib64/ld-linux-x86-64.so.2 \"$HEDDLE_PROGRAM\" </dev/null";
  FILE* pipe = popen(command.c_str(), "r");
  std::vector<fs::path> libraries;
  if (pipe == nullptr) {
    problems.emplace_back("the loader failed to list the libraries");
    return libraries;
  }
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

// Finds a static CUDA runtime in a stripped file, by strings that only the runtime holds.
bool has_runtime_messages(const fs::path& path) {
  const std::string constants = read_section(path, ".rodata");
  return constants.find("cuGetExportTable") != std::string::npos &&
         constants.find("cudaErrorInsufficientDriver") != std::string::npos;
}

// Names the sources that were compiled without probes, if any. Races in them go unseen, and nothing
// else shows that an object file was stale.
std::string part_without_probes(const ElfFile& elf) {
  static const std::regex source(R"((?:tmpxft_\w+-\d+_)?(.*\.(?:c|cc|cpp|cxx)))");
  static const std::regex from_nvcc(R"((\.compute_\w+)?\.cudafe1\.cpp$)");
  static const std::regex toolkit(R"((crt(stuff|fastmath|prec)|offloadstuff)\.c|probes\.cpp|)"
                                  R"(unity_heddle.*|g(test|mock).*|.*link\.stub.*)");
  if (!elf.imports.contains("heddle_probe_read") && !elf.imports.contains("__tsan_init")) {
    return "all of it";
  }
  std::string list;
  for (const auto& [name, has_probes] : elf.sources) {
    std::smatch match;
    if (has_probes || !std::regex_match(name, match, source) || std::regex_match(name, toolkit)) {
      continue;
    }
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
  if (!main || main->is_cut_short || main->needed.empty() || !main->is_x86_64) {
    (void)Program(program);  // Throws an InputError that says what is wrong with the file.
  }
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
    for (const std::string& name : file.elf.needed) {
      if (const StandInMatch match = stand_in_for_file(name); match.is_other_version()) {
        add("needs " + name + ", and Heddle models " + std::string(match.library->release));
      }
    }
    for (const std::string& name : file.elf.imports) {
      if (refused.contains(name) || (name.starts_with("GOMP_") && !modelled.contains(name))) {
        add("calls " + name);
      }
    }
    for (const std::string& problem : problems_in_device_code(file.path)) add(problem);
    if (const std::string part = part_without_probes(file.elf); !part.empty()) {
      diagnosis.without_probes.push_back(file.path.filename().string() + ": " + part);
    }
  }
  return diagnosis;
}

}  // namespace heddle::sim
