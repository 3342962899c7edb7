// The part of `heddle doctor` that reads the device code in a program or library.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace heddle::sim {

struct DeviceCodeDiagnosis {
  bool lacks_ptx = false;
  bool is_partial = false;
  // One line for each instruction that is not modelled, and for device code that cannot be loaded.
  std::vector<std::string> problems;
};

// A framework can have gigabytes of PTX. This reads at most `bytes_left`, and takes that off.
DeviceCodeDiagnosis diagnose_device_code(const std::filesystem::path& path, uint64_t& bytes_left);

}  // namespace heddle::sim
