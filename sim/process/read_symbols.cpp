// The sizes of global variables, from a module's symbol table.
#include <gelf.h>

#include <algorithm>
#include <string_view>

#include "sim/process/module_readers.hpp"

namespace heddle::sim {
namespace {

// A wider gap between two symbols is more than alignment, and may hold data without a name.
constexpr uint64_t kMostPadding = 63;

// A section in which the compiler places ordinary variables. In any other, a program may have the
// linker gather variables into one array.
struct DataSection {
  Range range;
  bool names_everything = false;  // Constants such as string literals have no symbols.
  std::vector<Range> symbols;
};

std::string_view elf_string(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

void add_globals(DataSection& section, bool has_padding, std::vector<GlobalVariable>& globals) {
  std::ranges::sort(section.symbols, {}, &Range::begin);
  for (size_t next = 0; next < section.symbols.size();) {
    Range range = section.symbols[next++];
    // One variable may have several names, for the whole of it or for a part.
    for (; next < section.symbols.size(); ++next) {
      const Range other = section.symbols[next];
      if (other.begin >= range.end && other.begin != range.begin) break;
      range.end = std::max(range.end, other.end);
    }
    if (range.empty()) continue;
    const Address gap_end =
        next < section.symbols.size() ? section.symbols[next].begin : section.range.end;
    const bool is_padding = has_padding && gap_end - range.end <= kMostPadding;
    globals.push_back({range, is_padding ? gap_end : range.end});
  }
}

}  // namespace

Symbols read_symbols(Elf* elf) {
  size_t section_names = 0;
  if (elf_getshdrstrndx(elf, &section_names) != 0) return {};
  std::map<size_t, DataSection> sections;
  Elf_Data* table = nullptr;
  size_t symbol_names = 0;
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf, handle)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(handle, &header) == nullptr) continue;
    const std::string_view name = elf_string(elf, section_names, header.sh_name);
    const bool is_writable = name == ".data" || name == ".bss";
    if (is_writable || name == ".rodata" || name == ".data.rel.ro") {
      sections[elf_ndxscn(handle)] = {Range::sized(header.sh_addr, header.sh_size), is_writable};
    }
    if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && table == nullptr)) {
      table = elf_getdata(handle, nullptr);
      symbol_names = header.sh_link;
    }
  }

  Symbols symbols;
  bool has_static_variables = false;  // Stripping removes their symbols, and leaves false gaps.
  bool is_in_source_file = false;
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    const std::string_view name = elf_string(elf, symbol_names, symbol.st_name);
    const Range range = Range::sized(symbol.st_value, symbol.st_size);
    if (type == STT_FILE) is_in_source_file = !name.empty();
    if (type == STT_FUNC && name.starts_with("__tsan_")) symbols.probes.push_back(range);
    const auto section = sections.find(symbol.st_shndx);
    if (section == sections.end() || (type != STT_OBJECT && type != STT_NOTYPE)) continue;
    section->second.symbols.push_back(range);
    has_static_variables |= is_in_source_file && GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
  }
  for (auto& [index, section] : sections) {
    add_globals(section, has_static_variables && section.names_everything, symbols.globals);
  }
  std::ranges::sort(symbols.globals, {},
                    [](const GlobalVariable& global) { return global.range.begin; });
  return symbols;
}

}  // namespace heddle::sim
