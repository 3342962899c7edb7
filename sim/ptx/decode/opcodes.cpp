#include "sim/ptx/decode/opcodes.hpp"

#include <algorithm>

#include "sim/ptx/decode/special_registers.hpp"

namespace heddle::sim::ptx {
namespace {

struct Group {
  std::string_view title;
  std::span<const Opcode> (*opcodes)();
  bool needs_float = false;  // Its opcodes mean something else for integers.
};

constexpr auto kGroups = std::to_array<Group>({
    {"Moves and conversions", move_opcodes},
    {"Floating point", float_opcodes, true},
    {"Integers", integer_opcodes},
    {"Video", video_opcodes},
    {"Bits", bit_opcodes},
    {"Comparisons", comparison_opcodes},
    {"Memory", memory_opcodes},
    {"Textures and surfaces", texture_opcodes},
    {"Atomics and fences", atomic_opcodes},
    {"Warps", warp_opcodes},
    {"Tensor cores", matrix_opcodes},
    {"Control", control_opcodes},
});

bool names_float(std::string_view modifier) {
  return named(kTypeNames, modifier).value_or(kU32).is_float();
}

}  // namespace

const Opcode* find_opcode(const Statement& statement) {
  for (const Group& group : kGroups) {
    for (const Opcode& opcode : group.opcodes()) {
      if (opcode.name != statement.opcode) continue;
      if (!group.needs_float || std::ranges::any_of(statement.modifiers, names_float)) {
        return &opcode;
      }
    }
  }
  return nullptr;
}

std::vector<Modelled> modelled() {
  std::vector<Modelled> result;
  for (const Group& group : kGroups) {
    for (const Opcode& opcode : group.opcodes()) result.push_back({group.title, opcode.name});
  }
  for (const std::string_view name : special_register_names()) {
    result.push_back({"Special registers", name});
  }
  for (const Builtin& builtin : builtins()) result.push_back({"Device library", builtin.name});
  return result;
}

}  // namespace heddle::sim::ptx
