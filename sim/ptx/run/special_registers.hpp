// The rows that a kernel reads and never writes: %tid and its kin, parameters, and the addresses
// of variables.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

class Decoder;

std::optional<Operand> special_register(Decoder& decoder, std::string_view name);
std::vector<std::string_view> special_register_names();

Preset parameter_preset(uint32_t offset, Type type);
Preset variable_preset(uint32_t variable);
Preset dynamic_shared_preset(Storage storage);

// Gives every lane of the one or two rows at `row` the same value.
void fill_row(Row* row, Storage storage, uint64_t bits);
// Works out a bank's rows. For a warp's, `place` is that of its first lane.
void fill_presets(std::vector<Row>& rows, Bank bank, Place place);

// The coordinates of the `index`th element of `extent`.
Dim3 coordinates(uint64_t index, Dim3 extent);

}  // namespace heddle::sim::ptx
