#include "sim/process/module_functions.hpp"

#include <gelf.h>

#include "sim/process/open_module.hpp"

namespace heddle::sim {
namespace {

// Compilers align functions to 16 bytes, and fill the gaps with no-ops of several lengths or traps.
Range with_padding(Range code) {
  constexpr uint64_t kAlignment = 16;
  const Range padded = {code.begin, round_up(code.end, kAlignment)};
  const std::string_view gap(reinterpret_cast<const char*>(code.end), padded.end - code.end);
  const bool is_filler = gap.find_first_of("\x90\xcc\x66") == 0 || gap.starts_with("\x0f\x1f");
  return code.begin % kAlignment == 0 && is_filler ? padded : code;
}

}  // namespace

std::vector<ModuleFunction> functions_of(const LoadedModule& module, SymbolTable table,
                                         bool (*is_wanted)(std::string_view name)) {
  const OpenModule file(module.path);
  const unsigned type = table == SymbolTable::kFull ? SHT_SYMTAB : SHT_DYNSYM;
  GElf_Shdr header = {};
  Elf_Scn* section = nullptr;
  while ((section = elf_nextscn(file.elf(), section)) != nullptr) {
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == type) break;
  }
  Elf_Data* symbols = elf_getdata(section, nullptr);

  std::vector<ModuleFunction> functions;
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const char* name = elf_strptr(file.elf(), header.sh_link, symbol.st_name);
    if (name == nullptr || !is_wanted(name)) continue;
    functions.push_back({name,
                         with_padding(Range::sized(module.bias + symbol.st_value, symbol.st_size)),
                         GELF_ST_BIND(symbol.st_info) == STB_WEAK});
  }
  return functions;
}

std::string file_name_of(const LoadedModule& module) {
  return module.path.empty() ? "the program" : module.path.substr(module.path.rfind('/') + 1);
}

}  // namespace heddle::sim
