// An ELF file, opened for libelf.
#pragma once

#include <fcntl.h>
#include <gelf.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "sim/cli/run/descriptor.hpp"

namespace heddle::sim {

// The handle is null for a file that cannot be read. libelf's functions accept that, and fail.
class OpenElf {
 public:
  explicit OpenElf(const std::filesystem::path& path)
      : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
  }

  Elf* get() const { return elf_.get(); }

 private:
  Descriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

// Empty if the string table has no such offset.
inline std::string_view string_at(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

}  // namespace heddle::sim
