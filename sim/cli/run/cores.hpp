// How many workers this machine can keep busy.
#pragma once

#include <cstdint>
#include <filesystem>

namespace heddle::sim {

// A container often sees all of its host's cores, and has the time of only a few.
uint64_t usable_cores(const std::filesystem::path& control_group = "/sys/fs/cgroup");

}  // namespace heddle::sim
