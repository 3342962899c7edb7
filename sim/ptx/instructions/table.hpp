// The instructions that are modelled. Each family has a file, which ends with its part of the
// table; a new instruction is a function and a line there.
#pragma once

#include <span>
#include <string_view>

#include "sim/ptx/decode/code.hpp"
#include "sim/ptx/decode/decoder.hpp"

namespace heddle::sim::ptx {

struct Opcode {
  std::string_view name;
  void (*decode)(Decoder&);
};

// Null if the statement's opcode is not modelled.
const Opcode* find_opcode(const Statement& statement);

std::span<const Opcode> integer_opcodes();
std::span<const Opcode> bit_opcodes();
std::span<const Opcode> float_opcodes();
std::span<const Opcode> comparison_opcodes();
std::span<const Opcode> move_opcodes();
std::span<const Opcode> memory_opcodes();
std::span<const Opcode> atomic_opcodes();
std::span<const Opcode> warp_opcodes();
std::span<const Opcode> control_opcodes();

// The functions that the device's own library provides.
struct Builtin {
  std::string_view name;
  size_t arguments;
  Handler run;
};
std::span<const Builtin> builtins();

// What one family lends to the others.
Handler move_handler(Storage to, Storage from, bool is_signed);
Handler add_handler(Storage storage);
enum class Logic : uint8_t { kAnd, kOr, kXor };
void emit_logic(Decoder& decoder, Logic operation, Type type, Operand to, Operand a, Operand b);
// Makes the bits of a cell above `type`, which are otherwise arbitrary, those of its value.
void emit_extension(Decoder& decoder, Operand to, Operand from, Type type);
// An integer input, so extended.
Operand extended_input(Decoder& decoder, size_t index, Type type);
// One half of `value` if it is packed, as an f32.
Operand emit_as_float(Decoder& decoder, Operand value, Type type, int half, bool flush);
void emit_pack(Decoder& decoder, Operand to, std::span<const Operand> parts, Type whole);
void decode_conversion(Decoder& decoder);
void decode_asynchronous_copy(Decoder& decoder);
void decode_warp_barrier(Decoder& decoder);
// Takes .relaxed, .gpu and the like. Returns whether there was a memory order.
bool take_ordering(Decoder& decoder, MemoryUse& use);
// A load into `values`, or a store of them, `skip` bytes after `address`.
Instruction& emit_access(Decoder& decoder, const Term& address, int64_t skip, MemoryUse use,
                         Type type, std::vector<Operand> values);
Instruction& emit_access(Decoder& decoder, const Decoder::Pointer& pointer, MemoryUse use,
                         Type type, std::vector<Operand> values);
void ignore_cache_hints(Decoder& decoder);
void run_strong_access(Warp& warp, const Instruction& instruction, Mask lanes);
void emit_refusal(Decoder& decoder, Refusal refusal);

}  // namespace heddle::sim::ptx
