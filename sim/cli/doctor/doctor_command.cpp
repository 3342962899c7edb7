#include "sim/cli/doctor/doctor_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "sim/cli/doctor/called_imports.hpp"
#include "sim/cli/doctor/device_code.hpp"
#include "sim/cli/doctor/modelled.hpp"
#include "sim/cli/elf_file.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/module_origin.hpp"
#include "sim/cli/run/program.hpp"
#include "sim/protocol/nvidia_libraries.hpp"
#include "sim/protocol/stand_ins.hpp"
#include "sim/report/escape.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

// A stand-in refuses those of its library's functions that the simulator does not define.
Names refused_calls() {
  Names names = refused_host_calls();
  for (const StandIn& library : kStandIns) {
    for (const char* soname : library.versions) {
      if (auto stand_in = read_elf(library_folder() / soname)) names.merge(stand_in->exports);
    }
  }
  const Names host_calls = refused_host_calls();
  for (const std::string& name : simulated_calls()) {
    if (!host_calls.contains(name)) names.erase(name);
  }
  return names;
}

// With LD_TRACE_LOADED_OBJECTS, the loader prints "name => path (address)" for each library, and
// does not start the program.
std::vector<fs::path> libraries_of(const fs::path& program, std::vector<std::string>& problems) {
  prepend_to_variable("LD_LIBRARY_PATH", library_folder());
  setenv("HEDDLE_PROGRAM", fs::canonical(program).c_str(), 1);
  const std::string command = "LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD='" + preloaded_libraries({}) +
                              "' /lib64/ld-linux-x86-64.so.2 \"$HEDDLE_PROGRAM\" </dev/null";
  const std::optional<std::string> listing = output_of_shell(command);
  if (!listing) problems.emplace_back("the loader failed to list the libraries");
  std::vector<fs::path> libraries;
  std::istringstream lines(listing.value_or(""));
  for (std::string line; std::getline(lines, line);) {
    const size_t arrow = line.find(" => ");
    if (line.ends_with("=> not found")) {
      problems.push_back(line.substr(1, arrow - 1) + ": the loader cannot find this library");
    } else if (line.find('/') != std::string::npos) {
      const size_t begin = arrow != std::string::npos ? arrow + 4 : 1;
      libraries.emplace_back(line.substr(begin, line.rfind(" (") - begin));
    }
  }
  return libraries;
}

struct ExaminedFile {
  fs::path path;
  ElfFile elf;
  Origin origin = Origin::kOwn;

  std::string name() const { return path.filename(); }
};

// The program, then the libraries that are loaded for its sake. Those that only Heddle needs are
// left out, and so are those that only NVIDIA's closed libraries need.
std::vector<ExaminedFile> files_of(ExaminedFile program, std::vector<fs::path> loaded) {
  std::vector<ExaminedFile> files;
  files.push_back(std::move(program));
  for (size_t index = 0; index < files.size(); ++index) {
    if (files[index].origin == Origin::kNvidia) continue;
    const std::vector<std::string> needed = files[index].elf.needed;  // `files` grows below.
    for (const fs::path name : needed) {
      const auto library = std::ranges::find(loaded, name.filename(), &fs::path::filename);
      if (library == loaded.end()) continue;
      const Origin origin = origin_of(*library);
      if (auto elf = origin == Origin::kPlatform ? std::nullopt : read_elf(*library)) {
        files.push_back({*library, std::move(*elf), origin});
      }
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

std::string joined_names(const auto& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

class Doctor {
 public:
  Doctor(std::vector<ExaminedFile> files, Diagnosis& diagnosis)
      : files_(std::move(files)), diagnosis_(diagnosis) {}

  void examine_all() {
    if (files_[0].origin == Origin::kNvidia) {
      return add_problem(files_[0], "is a closed library of NVIDIA's, which Heddle does not model");
    }
    for (const ExaminedFile& file : files_) {
      if (file.origin == Origin::kNvidia) continue;  // Its callers are named instead.
      examine_build(file);
      examine_calls(file);
      examine_device_code(file);
      examine_probes(file);
    }
  }

 private:
  void add_problem(const ExaminedFile& file, const std::string& text) {
    diagnosis_.problems.push_back(file.name() + ": " + text);
  }

  void add_doubt(const ExaminedFile& file, const std::string& text) {
    diagnosis_.doubts.push_back(file.name() + ": " + text);
  }

  // Only the user's own files can be built again.
  static std::string advice_for(const ExaminedFile& file, const char* how) {
    return file.origin == Origin::kOwn ? fmt::format("; build it with {}", how) : "";
  }

  void examine_build(const ExaminedFile& file) {
    if (file.elf.defines_cuda_runtime) {
      add_doubt(file, "has the CUDA runtime linked in, so its calls of that cannot be listed");
    } else if (file.elf.has_stripped_cuda_runtime() || has_runtime_messages(file.path)) {
      add_problem(file, "has the CUDA runtime linked in statically, and is stripped" +
                            advice_for(file, "its symbols, `heddle nvcc` or `-cudart shared`"));
    }
    for (const std::string& name : file.elf.needed) {
      if (const StandInMatch match = stand_in_for_file(name); match.is_other_version()) {
        add_problem(file,
                    fmt::format("needs {}, and Heddle models {}", name, match.library->release));
      }
    }
  }

  // The words for a call of that function, if Heddle does not model it.
  std::optional<std::string> unmodelled_call(const std::string& name) const {
    if (refused_.contains(name) || (name.starts_with("GOMP_") && !modelled_.contains(name))) {
      return "calls " + name;
    }
    for (const ExaminedFile& library : files_) {
      // Such a library also exports its copies of C++ templates.
      if (use_of_nvidia_library(library.name()) == LibraryUse::kRefused &&
          library.elf.exports.contains(name) && !name.starts_with('_') &&
          !modelled_.contains(name)) {
        return fmt::format("calls {} of {}, a library that Heddle does not model", name,
                           library.name());
      }
    }
    return std::nullopt;
  }

  bool is_used(const ExaminedFile& file, const std::string& function) const {
    // Any function of a library that is examined by itself may be.
    return &file == &files_[0] || std::ranges::any_of(files_, [&](const ExaminedFile& other) {
      return other.elf.imports.contains(function);
    });
  }

  void examine_calls(const ExaminedFile& file) {
    const auto is_unmodelled = [&](const std::string& name) {
      return unmodelled_call(name).has_value();
    };
    if (std::ranges::none_of(file.elf.imports, is_unmodelled)) return;
    Names called =
        called_imports(file.path, [&](const std::string& name) { return is_used(file, name); });
    std::erase_if(called, std::not_fn(is_unmodelled));
    // A general library offers far more than one program asks of it, and is usually stripped.
    if (file.origin == Origin::kInstalled && &file != &files_[0]) {
      if (!called.empty()) add_doubt(file, "may call " + joined_names(called));
      return;
    }
    for (const std::string& name : called) add_problem(file, *unmodelled_call(name));
  }

  void examine_device_code(const ExaminedFile& file) {
    const DeviceCodeDiagnosis found = diagnose_device_code(file.path, ptx_bytes_left_);
    // nvcc's link step registers device code even for a program that has no kernel.
    const bool has_no_kernel = file.elf.imports.contains("__cudaUnregisterFatBinary") &&
                               !file.elf.imports.contains("__cudaRegisterFunction");
    if (found.lacks_ptx && !has_no_kernel) {
      add_problem(file, "its device code has no PTX" + advice_for(file, "`heddle nvcc`"));
    }
    for (const std::string& problem : found.problems) add_problem(file, problem);
    if (found.is_partial) add_doubt(file, "has too much device code to read it all");
  }

  void examine_probes(const ExaminedFile& file) {
    const std::string part =
        has_probes(file.elf) ? joined_names(sources_without_probes(file.elf)) : "all of it";
    if (!part.empty()) diagnosis_.without_probes.push_back(file.name() + ": " + part);
  }

  const std::vector<ExaminedFile> files_;
  Diagnosis& diagnosis_;
  const Names refused_ = refused_calls();
  const Names modelled_ = simulated_calls();
  uint64_t ptx_bytes_left_ = 48 << 20;  // Reading that much takes a few seconds.
};

std::string section_of(const char* title, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("{}:\n", title);
  for (const std::string& line : lines) text += "  " + printable_line(line) + "\n";
  return text + "\n";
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
  const Origin origin = origin_of(path);
  Doctor(files_of({path, main.value(), origin}, libraries_of(path, diagnosis.problems)), diagnosis)
      .examine_all();
  return diagnosis;
}

std::string to_text(const Diagnosis& diagnosis) {
  std::string text =
      section_of("Built without probes, so that its loads, stores and atomics go unseen",
                 diagnosis.without_probes) +
      section_of("Only a check can tell whether these matter", diagnosis.doubts);
  for (const std::string& problem : diagnosis.problems) text += printable_line(problem) + "\n";
  if (!diagnosis.problems.empty()) {
    return text + "\nA check is inconclusive if it reaches any of these.\n";
  }
  return text + (diagnosis.doubts.empty()
                     ? "Heddle models all that this program and its libraries use.\n"
                     : "Heddle models all else that this program and its libraries use.\n");
}

}  // namespace heddle::sim
