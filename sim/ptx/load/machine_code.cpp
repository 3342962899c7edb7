#include "sim/ptx/load/machine_code.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/ptx/load/elf_bytes.hpp"

namespace heddle::sim::ptx {
namespace {

// The records of the section .nv.info.
struct InfoHeader {
  uint8_t format;
  uint8_t attribute;
  uint16_t bytes;  // Of what follows, if the format is kSizedFormat. Otherwise nothing does.
};
struct InfoValue {
  uint32_t symbol;
  uint32_t value;
};
constexpr uint8_t kSizedFormat = 4;
constexpr uint8_t kFrameSize = 0x11;
constexpr uint8_t kMinimumStackSize = 0x12;
constexpr uint8_t kRegisterCount = 0x2f;
constexpr uint32_t kUnknownStackSize = UINT32_MAX;

// A function's frame, from the DWARF instructions that say how to unwind it: after some steps
// through its code, the caller's stack pointer is register 1 plus the frame's size.
uint32_t frame_in_instructions(std::string_view instructions) {
  constexpr char kAdvanceLocation4 = 0x04;
  constexpr std::string_view kDefineFrameByRegister1 = "\x0c\x81\x80\x80\x28";
  while (instructions.starts_with(kAdvanceLocation4)) instructions = part_of(instructions, 5);
  if (!instructions.starts_with(kDefineFrameByRegister1)) return 0;
  uint32_t bytes = 0;
  int shift = 0;
  for (const char digit : part_of(instructions, kDefineFrameByRegister1.size(), 4)) {
    bytes |= (digit & 0x7fU) << std::exchange(shift, shift + 7);
    if ((digit & 0x80) == 0) break;
  }
  return bytes;
}

// By the offset and the size of each function's code. Where two agree in both, the smaller counts.
std::map<std::pair<uint64_t, uint64_t>, uint32_t> unwound_frames(std::string_view section) {
  constexpr uint32_t kMarkOf64BitEntry = UINT32_MAX;
  constexpr uint64_t kCommonEntry = UINT64_MAX;
  struct FunctionEntry {
    uint64_t common_entry;
    uint64_t offset;
    uint64_t size;
  };
  std::map<std::pair<uint64_t, uint64_t>, uint32_t> frames;
  while (record_at<uint32_t>(section, 0) == kMarkOf64BitEntry) {
    const std::string_view rest = part_of(section, sizeof(uint32_t) + sizeof(uint64_t));
    const std::string_view body = rest.substr(0, record_at<uint64_t>(section, sizeof(uint32_t)));
    section = rest.substr(body.size());
    const auto entry = record_at<FunctionEntry>(body, 0);
    if (entry.common_entry == kCommonEntry) continue;
    const uint32_t bytes = frame_in_instructions(part_of(body, sizeof entry));
    uint32_t& least = frames.try_emplace({entry.offset, entry.size}, bytes).first->second;
    least = std::min(least, bytes);
  }
  return frames;
}

}  // namespace

MachineFunctions read_machine_functions(std::string_view cubin) {
  MachineFunctions functions;
  if (!cubin.starts_with(ELFMAG)) return functions;
  const std::string_view symbols = section_named(cubin, ".symtab");
  const std::string_view names = section_named(cubin, ".strtab");
  auto unwound = unwound_frames(section_named(cubin, ".debug_frame"));
  for (std::string_view rest = section_named(cubin, ".nv.info"); !rest.empty();) {
    const auto header = record_at<InfoHeader>(rest, 0);
    const size_t bytes = header.format == kSizedFormat ? header.bytes : 0;
    const auto [index, value] = record_at<InfoValue>(rest, sizeof header);
    rest = part_of(rest, sizeof header + bytes);
    if (bytes != sizeof(InfoValue)) continue;
    const auto symbol = record_at<Elf64_Sym>(symbols, uint64_t{index} * sizeof(Elf64_Sym));
    const std::string name(string_at(names, symbol.st_name));
    if (header.attribute == kRegisterCount) {
      functions[name].registers = value;
    } else if (header.attribute == kMinimumStackSize && value != kUnknownStackSize) {
      functions[name].stack_bytes = value;
    } else if (header.attribute == kFrameSize) {
      // From sm_90 on, the record of a kernel's copy of a function only repeats the kernel's.
      functions[name].frame_bytes =
          name.starts_with('$') ? unwound[{symbol.st_value, symbol.st_size}] : value;
    }
  }
  for (auto& [name, function] : functions) {
    function.stack_bytes = std::max(function.stack_bytes, function.frame_bytes);
  }
  return functions;
}

}  // namespace heddle::sim::ptx
