#include "sim/ptx/load/cubin.hpp"

#include <ar.h>

#include <algorithm>
#include <cstdlib>

#include "sim/base/access.hpp"
#include "sim/ptx/load/elf_bytes.hpp"
#include "sim/ptx/load/fat_binary.hpp"

namespace heddle::sim::ptx {
namespace {

using Texts = std::vector<std::string>;

constexpr std::string_view kOwnSection = ".heddle.ptx";  // Texts, each ended by a null.
// A text with nulls for its line ends. A linker keeps one such section for each unit.
constexpr std::string_view kDebugSection = ".nv_debug_ptx_txt";
constexpr std::string_view kFatBinaryStart = "\x50\xed\x55\xba";
// From this version of the format on, the architecture is the second byte of the flags.
constexpr int kSecondByteAbi = 8;

template <typename Record>
void append(std::string& bytes, const Record& record) {
  bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

void append(Texts& texts, const Texts& more) {
  texts.insert(texts.end(), more.begin(), more.end());
}

Texts ptx_in_fat_binary(std::string_view bytes, int architecture) {
  // Its header gives its own size at byte 6, and that of its entries at byte 8.
  const std::string_view entries = part_of(bytes, record_at<uint16_t>(bytes, 6));
  if (!bytes.starts_with(kFatBinaryStart) || entries.size() < record_at<uint64_t>(bytes, 8))
    return {};
  const FatBinary binary = read_fat_binary(bytes.data());
  const Image* best = nullptr;
  for (const Image& image : binary.objects.at(0)) {
    if (!image.is_ptx || image.target.architecture > architecture) continue;
    if (best == nullptr || image.target > best->target) best = &image;
  }
  return best != nullptr ? Texts{contents_of(*best)} : Texts{};
}

Texts ptx_in_archive(std::string_view rest, int architecture) {
  Texts texts;
  while (rest.size() >= sizeof(ar_hdr)) {
    const auto member = record_at<ar_hdr>(rest, 0);
    const uint64_t size = std::strtoull(std::string(member.ar_size, 10).c_str(), nullptr, 10);
    const std::string_view object = part_of(rest, sizeof member, size);
    append(texts, ptx_in_fat_binary(section_named(object, "__nv_relfatbin"), architecture));
    rest = part_of(rest, sizeof member + round_up(object.size(), 2));
  }
  return texts;
}

}  // namespace

std::string_view cubin_at(const char* start) {
  const auto file = record_at<Elf64_Ehdr>({start, sizeof(Elf64_Ehdr)}, 0);
  return {start, std::max(file.e_shoff + uint64_t{file.e_shnum} * sizeof(Elf64_Shdr),
                          file.e_phoff + uint64_t{file.e_phnum} * sizeof(Elf64_Phdr))};
}

int architecture_of_cubin(std::string_view cubin) {
  const auto file = record_at<Elf64_Ehdr>(cubin, 0);
  return static_cast<uint8_t>(file.e_flags >>
                              (file.e_ident[EI_ABIVERSION] >= kSecondByteAbi ? 8 : 0));
}

Texts ptx_in_cubin(std::string_view cubin) {
  Texts texts;
  std::string_view own;  // The last, since a linker also keeps those of its inputs.
  for (const auto& [name, contents] : sections_of(cubin)) {
    if (name == kOwnSection) own = contents;
    if (name.starts_with(kDebugSection))
      std::ranges::replace(texts.emplace_back(contents), '\0', '\n');
  }
  if (!own.empty()) texts.clear();
  while (!own.empty()) own = part_of(own, texts.emplace_back(string_at(own, 0)).size() + 1);
  return texts;
}

// The new section, a longer copy of the sections' names, and a longer copy of their headers go
// after the old end, so that nothing moves.
std::string cubin_with_ptx(std::string cubin, const Texts& texts) {
  if (texts.empty() || !cubin.starts_with(ELFMAG)) return cubin;
  auto file = record_at<Elf64_Ehdr>(cubin, 0);
  std::vector<Elf64_Shdr> headers;
  headers.reserve(file.e_shnum + 1);
  for (uint64_t index = 0; index < file.e_shnum; ++index) {
    headers.push_back(record_at<Elf64_Shdr>(cubin, file.e_shoff + index * sizeof(Elf64_Shdr)));
  }
  Elf64_Shdr& names = headers.at(file.e_shstrndx);
  Elf64_Shdr added = {.sh_name = static_cast<uint32_t>(names.sh_size),
                      .sh_type = SHT_PROGBITS,
                      .sh_offset = cubin.size(),
                      .sh_addralign = 1};
  for (const std::string& text : texts) cubin.append(text.c_str()).push_back('\0');
  added.sh_size = cubin.size() - added.sh_offset;

  const std::string old_names(part_of(cubin, names.sh_offset, names.sh_size));
  names.sh_offset = cubin.size();
  cubin.append(old_names).append(kOwnSection).push_back('\0');
  names.sh_size = cubin.size() - names.sh_offset;

  headers.push_back(added);
  cubin.resize(round_up(cubin.size(), alignof(Elf64_Shdr)));
  file.e_shoff = cubin.size();
  file.e_shnum = headers.size();
  for (const Elf64_Shdr& header : headers) append(cubin, header);
  std::memcpy(cubin.data(), &file, sizeof file);
  return cubin;
}

std::string empty_cubin(int architecture) {
  std::string cubin;
  append(cubin, Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                       EV_CURRENT},
                           .e_type = ET_EXEC,
                           .e_machine = EM_CUDA,
                           .e_version = EV_CURRENT,
                           .e_shoff = sizeof(Elf64_Ehdr),
                           .e_flags = static_cast<uint32_t>(architecture),
                           .e_ehsize = sizeof(Elf64_Ehdr),
                           .e_shentsize = sizeof(Elf64_Shdr),
                           .e_shnum = 2,
                           .e_shstrndx = 1});
  append(cubin, Elf64_Shdr{});
  // The only name is the empty one, for which a zero byte of the first header serves.
  append(cubin, Elf64_Shdr{.sh_type = SHT_STRTAB, .sh_offset = sizeof(Elf64_Ehdr), .sh_size = 1});
  return cubin;
}

Texts ptx_in_link_input(const std::string& bytes, int architecture) {
  if (bytes.starts_with(ARMAG)) return ptx_in_archive(part_of(bytes, SARMAG), architecture);
  if (!bytes.starts_with(ELFMAG)) {
    const std::string_view text = bytes.c_str();
    const bool is_ptx = text.find(".target") != std::string_view::npos;
    return is_ptx ? Texts{std::string(text)} : ptx_in_fat_binary(bytes, architecture);
  }
  if (record_at<Elf64_Ehdr>(bytes, 0).e_machine == EM_CUDA) return ptx_in_cubin(bytes);
  return ptx_in_fat_binary(section_named(bytes, "__nv_relfatbin"), architecture);
}

}  // namespace heddle::sim::ptx
