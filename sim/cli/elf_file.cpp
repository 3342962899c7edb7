#include "sim/cli/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>

#include <memory>
#include <string_view>

#include "sim/cli/descriptor.hpp"

namespace heddle::sim {
namespace {

std::string_view string_at(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

void read_symbols(Elf* elf, Elf_Data* data, const GElf_Shdr& section, ElfFile& file) {
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const std::string_view name = string_at(elf, section.sh_link, symbol.st_name);
    const bool defined = symbol.st_shndx != SHN_UNDEF;
    if (section.sh_type == SHT_SYMTAB) {
      file.defines_cuda_runtime |= defined && name == "__cudaRegisterFatBinary";
    } else if (!defined || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT) {
      file.imports.emplace(name);
    } else {
      file.exports.emplace(name);
    }
  }
}

void read_section(Elf* elf, Elf_Scn* handle, size_t names, ElfFile& file) {
  GElf_Shdr section;
  if (gelf_getshdr(handle, &section) == nullptr) return;
  file.sections.emplace(string_at(elf, names, section.sh_name));
  if (section.sh_type == SHT_DYNSYM || section.sh_type == SHT_SYMTAB) {
    read_symbols(elf, elf_getdata(handle, nullptr), section, file);
  } else if (section.sh_type == SHT_DYNAMIC) {
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(elf_getdata(handle, nullptr), index, &entry) != nullptr;
         ++index) {
      if (entry.d_tag == DT_NEEDED)
        file.needed.emplace_back(string_at(elf, section.sh_link, entry.d_un.d_val));
    }
  }
}

}  // namespace

std::optional<ElfFile> read_elf(const std::filesystem::path& path) {
  elf_version(EV_CURRENT);
  const Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_begin(descriptor.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  GElf_Ehdr header;
  if (!elf || gelf_getehdr(elf.get(), &header) == nullptr) return std::nullopt;
  ElfFile file = {.is_x86_64 =
                      header.e_machine == EM_X86_64 && header.e_ident[EI_CLASS] == ELFCLASS64};
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index) {
    file.has_interpreter |= segment.p_type == PT_INTERP;
  }
  size_t names = 0;
  elf_getshdrstrndx(elf.get(), &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    read_section(elf.get(), section, names, file);
  }
  return file;
}

}  // namespace heddle::sim
