// The places and sizes of local variables and of results, from a module's debugging information.
//
// A variable that is left out only goes unchecked, but a wrong one is a false alarm. So whatever is
// not plainly a whole object at a fixed place is left out.
#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <string_view>

#include "sim/process/address_map.hpp"
#include "sim/process/module_readers.hpp"

namespace heddle::sim {
namespace {

// Where the reader is in a function.
struct Surroundings {
  FrameBase frame_base = FrameBase::kTop;
  bool is_inlined = false;
  // The size of the struct that the innermost function returns. A local of that size may be built
  // straight in the caller's object, of which it is then only a part.
  uint64_t returned_bytes = 0;
  std::vector<Range> scope;
  bool has_exact_scopes = false;
};

std::string_view text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text != nullptr ? text : "";
}

std::vector<Range> code_of(Dwarf_Die& entry) {
  std::vector<Range> ranges;
  Dwarf_Addr base = 0;
  Range range;
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges(&entry, next, &base, &range.begin, &range.end)) > 0;) {
    // The linker moves the code that it has dropped to address zero.
    if (range.begin >= address_map::kPage && range.begin < range.end) ranges.push_back(range);
  }
  return ranges;
}

bool holds(Dwarf_Die& entry, Address code) {
  return std::ranges::any_of(code_of(entry), [&](Range range) { return range.contains(code); });
}

// Without its typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0) {
    return std::nullopt;
  }
  return type;
}

// The type itself, unless it is an array.
std::optional<Dwarf_Die> element_of(Dwarf_Die type) {
  std::optional<Dwarf_Die> element = type;
  while (element && dwarf_tag(&*element) == DW_TAG_array_type) element = type_of(*element);
  return element;
}

// The call of a destructor, which may wait for other threads, need not count as part of its block.
bool has_destructor(Dwarf_Die type) {
  Dwarf_Die element = element_of(type).value_or(type);
  Dwarf_Die member;
  for (int status = dwarf_child(&element, &member); status == 0;
       status = dwarf_siblingof(&member, &member)) {
    if (dwarf_tag(&member) == DW_TAG_subprogram && text_of(member, DW_AT_name).starts_with('~'))
      return true;
  }
  return false;
}

// 0 if it is not known.
uint64_t size_of_type(Dwarf_Die type) {
  std::optional<Dwarf_Die> element = element_of(type);
  // libdw takes a pointer to a member function for one word, and it has two.
  if (!element || dwarf_tag(&*element) == DW_TAG_ptr_to_member_type) return 0;
  Dwarf_Word bytes = 0;
  return dwarf_aggregate_size(&type, &bytes) == 0 ? bytes : 0;
}

bool is_struct(Dwarf_Die type) {
  const int tag = dwarf_tag(&type);
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

uint64_t size_of_returned_struct(Dwarf_Die& function) {
  const std::optional<Dwarf_Die> type = type_of(function);
  return type && is_struct(*type) ? size_of_type(*type) : 0;
}

// Null unless the attribute is an expression of one operation.
const Dwarf_Op* single_operation(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  const bool is_expression =
      dwarf_getlocation(dwarf_attr(&entry, name, &attribute), &steps, &count) == 0;
  return is_expression && count == 1 ? steps : nullptr;
}

void add_local(Dwarf_Die& entry, const Surroundings& around, std::vector<LocalVariable>& locals) {
  const Dwarf_Op* place = single_operation(entry, DW_AT_location);
  if (place == nullptr) return;
  if (place->atom != DW_OP_fbreg && place->atom != DW_OP_breg0 + kDwarfFramePointer) return;
  const std::optional<Dwarf_Die> type = type_of(entry);
  const uint64_t bytes = type ? size_of_type(*type) : 0;
  if (bytes == 0 || (around.is_inlined && is_struct(*type) && bytes == around.returned_bytes))
    return;
  locals.push_back(
      {std::string(text_of(entry, DW_AT_name)),
       place->atom == DW_OP_fbreg ? around.frame_base : FrameBase::kFramePointer,
       static_cast<int64_t>(place->number), bytes,
       around.has_exact_scopes && !has_destructor(*type) ? around.scope : std::vector<Range>()});
}

void add_locals(Dwarf_Die& parent, const Surroundings& around, std::vector<LocalVariable>& locals) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    // An inlined function's parameter may be said to lie in the object that it was copied from.
    if (tag == DW_TAG_variable || (tag == DW_TAG_formal_parameter && !around.is_inlined)) {
      add_local(child, around, locals);
    } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
      Surroundings inner = around;
      if (std::vector<Range> code = code_of(child); !code.empty()) inner.scope = std::move(code);
      if (tag == DW_TAG_inlined_subroutine) {
        inner.is_inlined = true;
        inner.returned_bytes = size_of_returned_struct(child);
      }
      add_locals(child, inner, locals);
    }
  }
}

void add_function(Dwarf_Die& function, Surroundings around,
                  std::vector<FunctionLocals>& functions) {
  const Dwarf_Op* base = single_operation(function, DW_AT_frame_base);
  if (base == nullptr) return;
  const bool counts_from_top = base->atom == DW_OP_call_frame_cfa;
  if (!counts_from_top && base->atom != DW_OP_reg0 + kDwarfFramePointer) return;
  const auto locals = std::make_shared<std::vector<LocalVariable>>();
  around.frame_base = counts_from_top ? FrameBase::kTop : FrameBase::kFramePointer;
  add_locals(function, around, *locals);
  if (locals->empty()) return;
  for (const Range code : code_of(function)) functions.push_back({code, locals});
}

// Functions are described inside namespaces, classes and other functions too.
void add_functions(Dwarf_Die& parent, const Surroundings& around,
                   std::vector<FunctionLocals>& functions) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_subprogram) add_function(child, around, functions);
    add_functions(child, around, functions);
  }
}

bool was_compiled_with(Dwarf_Die& unit, std::string_view option) {
  return text_of(unit, DW_AT_producer).find(option) != std::string_view::npos;
}

// Otherwise a temporary may lie where a smaller variable does at another time. For C++, gcc also
// needs -fno-lifetime-dse, which probes.specs gives with this option.
bool keeps_locals_apart(Dwarf_Die& unit) {
  return was_compiled_with(unit, "-fstack-reuse=none") ||
         was_compiled_with(unit, "-no-stack-coloring");
}

// Otherwise two blocks may share one call, or the compiler may add calls that belong to no block.
bool keeps_blocks_apart(Dwarf_Die& unit) {
  return was_compiled_with(unit, "-fno-crossjumping") &&
         was_compiled_with(unit, "-fno-tree-tail-merge") && !was_compiled_with(unit, "-fopenmp");
}

class DebugInformation {
 public:
  explicit DebugInformation(Elf* elf)
      : dwarf_(elf != nullptr ? dwarf_begin_elf(elf, DWARF_C_READ, nullptr) : nullptr, dwarf_end) {}

  std::optional<Dwarf_Die> unit_at(Address code) const {
    Dwarf_CU* position = nullptr;
    Dwarf_Die unit;
    while (dwarf_get_units(dwarf_.get(), position, &position, nullptr, nullptr, &unit, nullptr) ==
           0) {
      if (holds(unit, code)) return unit;
    }
    return std::nullopt;
  }

 private:
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

std::optional<Dwarf_Die> function_at(Dwarf_Die& parent, Address code) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_subprogram && holds(child, code)) return child;
    if (std::optional<Dwarf_Die> inner = function_at(child, code)) return inner;
  }
  return std::nullopt;
}

// With -g1 it does not, and every function seems to return nothing.
bool describes_types(Dwarf_Die& unit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&unit, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_base_type) return true;
  }
  return false;
}

}  // namespace

CompilationUnit read_compilation_unit(Elf* elf, Address code) {
  const DebugInformation information(elf);
  std::optional<Dwarf_Die> entry = information.unit_at(code);
  if (!entry) return {};
  CompilationUnit unit = {code_of(*entry)};
  if (keeps_locals_apart(*entry)) {
    add_functions(*entry, {.has_exact_scopes = keeps_blocks_apart(*entry)}, unit.functions);
  }
  return unit;
}

std::optional<uint64_t> read_returned_bytes(Elf* elf, Address code) {
  const DebugInformation information(elf);
  std::optional<Dwarf_Die> unit = information.unit_at(code);
  if (!unit || !describes_types(*unit)) return std::nullopt;
  std::optional<Dwarf_Die> function = function_at(*unit, code);
  if (!function) return std::nullopt;
  if (dwarf_hasattr_integrate(&*function, DW_AT_type) == 0) return 0;
  const std::optional<Dwarf_Die> type = type_of(*function);
  const uint64_t bytes = type ? size_of_type(*type) : 0;
  return bytes != 0 ? std::optional(bytes) : std::nullopt;
}

}  // namespace heddle::sim
