// Reads a file whose path the program has given to one of NVIDIA's calls.
#pragma once

#include <fcntl.h>

#include <fstream>
#include <optional>
#include <sstream>
#include <string>

#include "sim/host/files.hpp"

namespace heddle::sim {

// As this execution sees it, since it may have written the file itself. Nothing if it cannot be
// opened. Call it inside a SimulatorScope.
inline std::optional<std::string> contents_of_file(const std::string& path) {
  std::ifstream file(host::redirect(AT_FDCWD, path.c_str(), host::FileUse::kRead, true));
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace heddle::sim
