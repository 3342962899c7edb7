// Turns modules and offsets into functions, files and lines. Each module's file is read only once.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/cli/elf_file.hpp"
#include "sim/protocol/finding.hpp"

namespace heddle::sim {

class Symbolizer {
 public:
  // Frames with no module are the executable's.
  explicit Symbolizer(std::string executable);
  ~Symbolizer();

  // Expands inlined calls, marks library frames, and sets the site's own place.
  Site resolve(const Place& place);
  Finding resolve(const RecordedFinding& raw);

  // Whether the kernel comes from a header of the system or the toolkit, as CUB's do. Its name
  // must be demangled, and its offset is that of its host function.
  bool is_library_kernel(Frame kernel);

  const std::string& path_of(const std::string& module) const {
    return module.empty() ? executable_ : module;
  }
  // These are empty for a file that cannot be read.
  const ElfFile& elf_of(const std::string& module);
  const std::vector<std::string>& libraries_needed_by(const std::string& module);

 private:
  class Module;

  Module& module_named(const std::string& name);
  std::vector<Site> resolve(const std::vector<Party>& parties);

  std::string executable_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::map<std::string, ElfFile> files_;
  std::map<std::string, std::vector<std::string>> needed_;
};

}  // namespace heddle::sim
