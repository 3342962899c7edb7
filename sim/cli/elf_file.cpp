#include "sim/cli/elf_file.hpp"

#include <algorithm>
#include <string_view>

#include "sim/cli/open_elf.hpp"

namespace heddle::sim {
namespace {

void read_symbols(Elf* elf, Elf_Data* data, const GElf_Shdr& section, ElfFile& file) {
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const std::string_view name = string_at(elf, section.sh_link, symbol.st_name);
    const bool defined = symbol.st_shndx != SHN_UNDEF;
    file.has_googletest |= name.starts_with("_ZN7testing8internal23MakeAndRegisterTestInfo");
    if (section.sh_type == SHT_SYMTAB) {
      file.defines_cuda_runtime |= defined && name == "__cudaRegisterFatBinary";
      if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) file.sources.emplace_back(name, false);
      // gcc's and clang's names for the constructor that each instrumented file gets.
      const bool is_probed = name.starts_with("_sub_I_00099_") || name == "tsan.module_ctor";
      if (is_probed && !file.sources.empty()) file.sources.back().second = true;
    } else if (!defined || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT) {
      file.imports.emplace(name);
    } else {
      file.exports.emplace(name);
    }
  }
}

void note_section(Elf* elf, Elf_Scn* handle, size_t names, ElfFile& file) {
  GElf_Shdr section;
  if (gelf_getshdr(handle, &section) == nullptr) return;
  file.sections.emplace(string_at(elf, names, section.sh_name));
  if (section.sh_type == SHT_DYNSYM || section.sh_type == SHT_SYMTAB) {
    read_symbols(elf, elf_getdata(handle, nullptr), section, file);
  } else if (section.sh_type == SHT_DYNAMIC) {
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(elf_getdata(handle, nullptr), index, &entry) != nullptr;
         ++index) {
      if (entry.d_tag == DT_NEEDED) {
        file.needed.emplace_back(string_at(elf, section.sh_link, entry.d_un.d_val));
      }
    }
  }
}

}  // namespace

std::optional<ElfFile> read_elf(const std::filesystem::path& path) {
  const OpenElf elf(path);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr) return std::nullopt;
  ElfFile file = {.is_x86_64 =
                      header.e_machine == EM_X86_64 && header.e_ident[EI_CLASS] == ELFCLASS64};
  size_t bytes = 0;
  elf_rawfile(elf.get(), &bytes);
  file.is_cut_short =
      std::max(header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize,
               header.e_phoff + uint64_t{header.e_phnum} * header.e_phentsize) > bytes;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index) {
    file.has_interpreter |= segment.p_type == PT_INTERP;
    file.is_cut_short |= segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > bytes;
  }
  size_t names = 0;
  elf_getshdrstrndx(elf.get(), &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    note_section(elf.get(), section, names, file);
  }
  return file;
}

std::vector<std::string> read_needed_libraries(const std::filesystem::path& path) {
  const OpenElf elf(path);
  ElfFile file;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr && header.sh_type == SHT_DYNAMIC) {
      note_section(elf.get(), section, 0, file);
    }
  }
  return file.needed;
}

std::string read_section(const std::filesystem::path& path, std::string_view name) {
  const OpenElf file(path);
  size_t names = 0;
  elf_getshdrstrndx(file.get(), &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        string_at(file.get(), names, header.sh_name) != name) {
      continue;
    }
    const Elf_Data* data = elf_getdata(section, nullptr);
    if (data != nullptr && data->d_buf != nullptr) {
      return {static_cast<const char*>(data->d_buf), data->d_size};
    }
  }
  return "";
}

}  // namespace heddle::sim
