// Leads from a cubin back to the PTX that it was compiled from.
//
// One that was built with -lineinfo or -G holds its PTX, without the lines' numbers. To one that
// NVRTC or a linker makes under Heddle, the whole PTX is added as a section, which a GPU ignores.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/load/target.hpp"

namespace heddle::sim::ptx {

// All the bytes of the ELF file that begins at `start`.
std::string_view cubin_at(const char* start);
// 90 for sm_90 and sm_90a.
int architecture_of_cubin(std::string_view cubin);

// One text for each unit that was linked into it. Empty if it has none.
std::vector<std::string> ptx_in_cubin(std::string_view cubin);
std::string cubin_with_ptx(std::string cubin, const std::vector<std::string>& texts);
// One that holds no machine code.
std::string empty_cubin(int architecture);

// The PTX in any input of a linker: a text, a cubin, a fat binary, or a host object or archive. Of
// several architectures it takes the newest up to `architecture`. Throws LoadError if it is
// damaged.
std::vector<std::string> ptx_in_link_input(const std::string& bytes, int architecture);

}  // namespace heddle::sim::ptx
