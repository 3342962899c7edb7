// What the file of a loaded module says about its memory: how its frames are laid out, and where
// its variables begin and end.
//
// Each part is read on first use and kept in the persistent heap, so only one execution pays for
// it. Addresses are those of the file, without the module's bias.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/base/address_table.hpp"

namespace heddle::sim {

// The two addresses from which compilers count places in a frame, and the stack pointer.
enum class FrameBase : uint8_t {
  kTop,  // The caller's stack pointer, which DWARF calls the canonical frame address.
  kFramePointer,
  kStackPointer,
};

// How to get from a frame to its caller's, at one place in the code.
struct UnwindRule {
  FrameBase base = FrameBase::kStackPointer;
  int64_t top_offset = 0;           // From `base`.
  int64_t saved_frame_pointer = 0;  // From the top, or 0 if the register is unchanged.
  int64_t lowest_saved = 0;         // From the top: the return address and the saved registers.
  bool is_in_probe = false;         // The code belongs to the probes' own library.
};

struct LocalVariable {
  std::string name;
  FrameBase base = FrameBase::kTop;
  int64_t offset = 0;
  uint64_t bytes = 0;
  // The code during which it lives. Empty if that is all of its function, or is not known.
  std::vector<Range> scope;
};

// The locals that have a name and a fixed place, by the code of their function.
struct FunctionLocals {
  Range code;
  std::shared_ptr<const std::vector<LocalVariable>> variables;
};

struct GlobalVariable {
  Range range;
  Address padding_end = 0;  // The bytes from the variable's end up to here belong to nothing.
};

struct Symbols {
  std::vector<GlobalVariable> globals;  // Disjoint, and in order of address.
  std::vector<Range> probes;            // The code of the probes' own library.
};

class ModuleFile {
 public:
  // `path` is empty for the executable. A file that cannot be read describes nothing.
  static ModuleFile& at(const std::string& path);

  // Null where the module has no rule, or one that needs more than these registers.
  const UnwindRule* rule_at(Address code);
  // Empty unless the function was compiled so that no two of its locals share their bytes.
  std::span<const LocalVariable> locals_at(Address code);
  // Whether the function there is known to return nothing, or less than a pointer takes.
  bool returns_no_pointer(Address code);
  // The last variable that begins at or before the address, and the next one. Either may be null.
  std::pair<const GlobalVariable*, const GlobalVariable*> globals_around(Address address);

 private:
  const Symbols& symbols();

  std::string path_;
  std::optional<Symbols> symbols_;
  AddressTable<std::optional<UnwindRule>> rules_;
  AddressTable<std::span<const LocalVariable>> locals_;
  AddressTable<bool> returns_no_pointer_;
  std::map<Address, FunctionLocals> functions_;  // By the end of their code.
  std::vector<Range> code_of_read_units_;
};

}  // namespace heddle::sim
