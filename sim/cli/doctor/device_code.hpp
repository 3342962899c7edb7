// The part of `heddle doctor` that reads the device code in a program or library.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace heddle::sim {

// One line for each instruction that is not modelled, and for device code that cannot be loaded.
std::vector<std::string> problems_in_device_code(const std::filesystem::path& path);

}  // namespace heddle::sim
