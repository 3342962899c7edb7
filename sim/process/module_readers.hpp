// Reads the parts of a ModuleFile, with libelf and libdw.
#pragma once

#include <libelf.h>

#include "sim/process/module_file.hpp"

namespace heddle::sim {

// DWARF's numbers for registers of x86-64.
inline constexpr unsigned kDwarfFramePointer = 6;
inline constexpr unsigned kDwarfStackPointer = 7;

// `elf` may be null, which gives empty results.
Symbols read_symbols(Elf* elf);
std::optional<UnwindRule> read_unwind_rule(Elf* elf, Address code);

struct CompilationUnit {
  std::vector<Range> code;
  std::vector<FunctionLocals> functions;
};
// The one that holds `code`.
CompilationUnit read_compilation_unit(Elf* elf, Address code);
// The size of what the function at `code` returns, if the debugging information tells.
std::optional<uint64_t> read_returned_bytes(Elf* elf, Address code);

}  // namespace heddle::sim
