// Finds the instructions that checks/wgmma_registers.hpp must see.
#pragma once

#include <vector>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

// Whether it only moves bits about. The compiler puts such instructions between a wgmma and its
// wait, and the assembler takes them out again.
bool only_moves_bits(const Instruction& instruction);

// The registers that an instruction keeps in flight beside its outputs. None unless it is a wgmma
// whose A is in registers.
std::span<const Operand> factor_registers(const Code& code, const Instruction& instruction);

// Returns, by register, whether it is an operand of a wgmma or may hold a copy of a result. Sets
// `is_watched` in the other instructions that touch one.
std::vector<bool> watch_registers(const Code& code, Function& function);

}  // namespace heddle::sim::ptx
