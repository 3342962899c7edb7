// Whose code an executable or library is, and which of its parts have no probes. `heddle doctor`
// and the reports of checks both go by this.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/cli/elf_file.hpp"

namespace heddle::sim {

enum class Origin {
  kPlatform,   // The C, C++ and OpenMP libraries, test frameworks, and Heddle. Never mentioned.
  kNvidia,     // A closed library of NVIDIA's that Heddle has no stand-in for.
  kInstalled,  // It came with the system or in a package, so the user does not build it.
  kOwn,
};

Origin origin_of(const std::filesystem::path& module);

// Whether any of it was compiled with probes.
bool has_probes(const ElfFile& module);
// The source files that were not, under the names that their authors gave them. The symbol table
// tells, so a stripped module has none.
std::vector<std::string> sources_without_probes(const ElfFile& module);

}  // namespace heddle::sim
