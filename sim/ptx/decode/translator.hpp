// Builds the code of one kernel: finds the functions that it may call, has each decoded, and lays
// out what they share.
#pragma once

#include <map>
#include <vector>

#include "sim/ptx/decode/code.hpp"
#include "sim/ptx/load/program.hpp"

namespace heddle::sim::ptx {

class Translator {
 public:
  Translator(const Program& program, Kernel& kernel, Code& code);
  void translate(const Symbol& entry);

  const Program& program() const { return program_; }
  Code& code() { return code_; }
  const Parameter& parameter(size_t index) const { return kernel_.parameters[index]; }

  Operand constant(uint64_t bits, Type type);
  Operand preset(Bank bank, const Preset& preset);
  Operand shared_address(const Declaration& variable, Type type);
  // The address of the bytes that the driver sets aside in each block, which cooperative groups
  // use.
  Operand reserved_shared_address();
  // Adds a function to the code, if it is new. Its body is decoded later.
  const Function* function(const Symbol& symbol);
  // Adds every function whose address the program takes.
  void include_pointer_targets();

 private:
  uint32_t place_shared(std::string_view name, uint64_t size, uint32_t alignment);

  const Program& program_;
  Kernel& kernel_;
  Code& code_;
  std::vector<const Symbol*> symbols_;  // One for each of the code's functions.
  std::map<std::pair<uint64_t, Storage>, Operand> constants_;
  std::map<const char*, uint32_t> shared_offsets_;  // By where the variable is declared.
  uint32_t shared_end_ = 0;
  bool has_pointer_targets_ = false;
};

}  // namespace heddle::sim::ptx
