// Reads the parts of an ELF file that lies in memory and may be damaged.
#pragma once

#include <elf.h>

#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::sim::ptx {

// Empty if it begins beyond the end.
inline std::string_view part_of(std::string_view bytes, uint64_t offset,
                                uint64_t size = UINT64_MAX) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

// Zeros if it does not lie within `bytes`.
template <typename Record>
Record record_at(std::string_view bytes, uint64_t offset) {
  Record record{};
  const std::string_view part = part_of(bytes, offset, sizeof record);
  if (part.size() == sizeof record) std::memcpy(&record, part.data(), sizeof record);
  return record;
}

inline std::string_view string_at(std::string_view table, uint64_t offset) {
  const std::string_view rest = part_of(table, offset);
  return rest.substr(0, rest.find('\0'));
}

// Their names and contents.
inline std::vector<std::pair<std::string_view, std::string_view>> sections_of(
    std::string_view elf) {
  const auto file = record_at<Elf64_Ehdr>(elf, 0);
  const auto header = [&](uint64_t index) {
    return record_at<Elf64_Shdr>(elf, file.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto contents = [&](const Elf64_Shdr& section) {
    return part_of(elf, section.sh_offset, section.sh_size);
  };
  const std::string_view names = contents(header(file.e_shstrndx));
  std::vector<std::pair<std::string_view, std::string_view>> sections;
  sections.reserve(file.e_shnum);
  for (uint64_t index = 0; index < file.e_shnum; ++index) {
    sections.emplace_back(string_at(names, header(index).sh_name), contents(header(index)));
  }
  return sections;
}

inline std::string_view section_named(std::string_view elf, std::string_view name) {
  for (const auto& [own_name, contents] : sections_of(elf)) {
    if (own_name == name) return contents;
  }
  return {};
}

}  // namespace heddle::sim::ptx
