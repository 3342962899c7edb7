// The PTX instructions that are modelled, by name.
//
// Each family has a file in opcodes/, which ends with its part of the table. A row's function takes
// the statement's modifiers and operands from the Decoder, and emits operations.
#pragma once

#include <span>
#include <string_view>

#include "sim/ptx/decode/decoder.hpp"

namespace heddle::sim::ptx {

struct Opcode {
  std::string_view name;
  void (*decode)(Decoder&);
};

// Null if the statement's opcode is not modelled.
const Opcode* find_opcode(const Statement& statement);

std::span<const Opcode> move_opcodes();
std::span<const Opcode> float_opcodes();
std::span<const Opcode> integer_opcodes();
std::span<const Opcode> video_opcodes();
std::span<const Opcode> bit_opcodes();
std::span<const Opcode> comparison_opcodes();
std::span<const Opcode> memory_opcodes();
std::span<const Opcode> texture_opcodes();
std::span<const Opcode> atomic_opcodes();
std::span<const Opcode> warp_opcodes();
std::span<const Opcode> matrix_opcodes();
std::span<const Opcode> control_opcodes();

// A function that the device's own library provides, so that the program has no PTX for it.
struct Builtin {
  std::string_view name;
  size_t arguments;
  Op op;
};
std::span<const Builtin> builtins();

}  // namespace heddle::sim::ptx
