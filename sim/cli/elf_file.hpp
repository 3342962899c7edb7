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
  std::vector<std::string> needed;
  std::set<std::string> imports;  // Weak ones, and variables that it copies, too.
  std::set<std::string> exports;
  std::set<std::string> sections;
  bool defines_cuda_runtime = false;
  bool has_googletest = false;
  // The source files in its symbol table, and whether each was compiled with probes.
  std::vector<std::pair<std::string, bool>> sources;

  bool has_static_cuda_runtime() const {
    return defines_cuda_runtime ||
           (sections.contains(".nvFatBinSegment") && !imports.contains("__cudaRegisterFatBinary"));
  }
};

// Nothing if it is not an ELF file.
std::optional<ElfFile> read_elf(const std::filesystem::path& path);
// Its bytes; empty if there is no such section.
std::string read_section(const std::filesystem::path& path, std::string_view name);

}  // namespace heddle::sim
