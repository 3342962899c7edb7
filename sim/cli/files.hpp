// Files that `heddle` reads and writes itself. Failures are InputErrors that name the file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace heddle::sim {

// Text saved as UTF-16, as PowerShell does, comes back as UTF-8; a byte-order mark is dropped.
std::string read_text_file(const std::filesystem::path& path);

// A device, a pipe or the like, such as /dev/stdout. It is appended to, and never replaced.
bool is_stream(const std::filesystem::path& path);

// Writes it whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view contents);
// So that a long search does not end in a report that cannot be written.
void require_writable(const std::filesystem::path& path);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace heddle::sim
