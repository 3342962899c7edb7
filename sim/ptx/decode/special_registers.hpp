// The special registers that are modelled, such as %tid.x and %clock.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sim/ptx/decode/decoder.hpp"

namespace heddle::sim::ptx {

// The row that holds the register's value, if `name` is one. A clock is read at this point.
std::optional<Operand> special_register(Decoder& decoder, std::string_view name);
std::vector<std::string_view> special_register_names();

}  // namespace heddle::sim::ptx
