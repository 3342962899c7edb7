// What an executable or shared library says about itself.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace heddle::sim {

struct ElfFile {
  bool is_x86_64 = false;
  bool is_cut_short = false;
  bool has_interpreter = false;
  std::vector<std::string> needed;  // The libraries that it names, in order.
  std::set<std::string> imports;    // Undefined symbols, weak ones too, and dynamic variables.
  std::set<std::string> exports;    // Functions.
  std::set<std::string> sections;
  bool defines_cuda_runtime = false;
  bool has_googletest = false;
  // The source files in its symbol table, and whether each was compiled with probes.
  std::vector<std::pair<std::string, bool>> sources;

  // Whether it has the CUDA runtime linked in, but not the symbols by which to redirect it.
  bool has_stripped_cuda_runtime() const {
    // What nvcc links has the section even with no kernels, and then only unregisters.
    const bool imports_runtime = imports.contains("__cudaRegisterFatBinary") ||
                                 imports.contains("__cudaUnregisterFatBinary");
    return sections.contains(".nvFatBinSegment") && !imports_runtime && !defines_cuda_runtime;
  }
};

// Nothing if it is not an ELF file.
std::optional<ElfFile> read_elf(const std::filesystem::path& path);
// Only `needed`, which is far quicker.
std::vector<std::string> read_needed_libraries(const std::filesystem::path& path);
// The bytes of a section. Empty if there is no such section.
std::string read_section(const std::filesystem::path& path, std::string_view name);

}  // namespace heddle::sim
