// The file of a loaded module, opened for libelf.
#pragma once

#include <fcntl.h>
#include <libelf.h>

#include <string>

#include "sim/base/system_call.hpp"

namespace heddle::sim {

// An execution must leave no descriptor or mapping behind, so a file is open only while it is read.
class OpenModule {
 public:
  // `path` is empty for the executable.
  explicit OpenModule(const std::string& path)
      : file_(static_cast<int>(system_call(SYS_open, path.empty() ? "/proc/self/exe" : path.c_str(),
                                           O_RDONLY | O_CLOEXEC))) {
    elf_version(EV_CURRENT);
    if (file_ >= 0) elf_ = elf_begin(file_, ELF_C_READ_MMAP, nullptr);
  }
  OpenModule(const OpenModule&) = delete;
  OpenModule& operator=(const OpenModule&) = delete;
  ~OpenModule() {
    elf_end(elf_);
    if (file_ >= 0) system_call(SYS_close, file_);
    errno = programs_error_;
  }

  Elf* elf() const { return elf_; }

 private:
  int programs_error_ = errno;
  int file_;
  Elf* elf_ = nullptr;
};

}  // namespace heddle::sim
