// Sizes, times and counts, as people type and read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/base/input_error.hpp"

namespace heddle::sim {

// "16GiB", "16 GB", "1.5g", "4096". Every unit is a power of 1024, as on a graphics card's box.
uint64_t parse_size(std::string_view text);
// "30", "90s", "5m", "1.5h", "250ms".
double parse_seconds(std::string_view text);
// "1000", "1,000", "1_000", "10k", "1e6".
uint64_t parse_count(std::string_view text);

// "512 bytes", "15.6 GiB".
std::string format_size(uint64_t bytes);
// "1 execution", "1,000 executions".
std::string format_count(uint64_t count, std::string_view noun);

}  // namespace heddle::sim
