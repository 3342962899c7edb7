#include "sim/ptx/load/fat_binary.hpp"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <cstring>
#include <optional>

#include "sim/ptx/module.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kWrapperMagic = 0x466243b1;
constexpr uint32_t kContainerMagic = 0xba55ed50;
constexpr uint32_t kLinkedVersion = 2;
constexpr uint16_t kPtxEntry = 1;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kMaxTextBytes = uint64_t{1} << 30;
// From sm_90 on, libraries switch to instructions that are not modelled.
constexpr uint32_t kLastPreferredArchitecture = 89;

struct Wrapper {
  uint32_t magic;
  uint32_t version;
  const char* container;
  const char* const* linked_containers;  // Ends with null.
};

struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entry_bytes;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t payload_bytes;
  uint32_t compressed_bytes;
  uint32_t unused[2];
  uint32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t text_bytes;
};
static_assert(sizeof(EntryHeader) == 64);

struct Entry {
  EntryHeader header;
  const char* payload;
  uint64_t offset;
};

template <class Header>
Header read(const void* bytes) {
  Header header;
  std::memcpy(&header, bytes, sizeof header);
  return header;
}

[[noreturn]] void damaged(uint64_t offset, std::string_view cause) {
  throw LoadError(fmt::format(
      "The program's device code is damaged at byte {} of its fat binary: {}. Build it again.",
      offset, cause));
}

bool is_better(uint32_t architecture, uint32_t than) {
  const bool both_preferred = std::max(architecture, than) <= kLastPreferredArchitecture;
  return both_preferred ? architecture > than : architecture < than;
}

std::optional<Entry> best_ptx_entry(const char* container) {
  const auto header = read<ContainerHeader>(container);
  if (header.magic != kContainerMagic) damaged(0, "it does not begin as fat binaries do");
  std::optional<Entry> best;
  for (uint64_t used = 0; used < header.entry_bytes;) {
    const uint64_t offset = header.header_bytes + used;
    const uint64_t left = header.entry_bytes - used;
    if (left < sizeof(EntryHeader)) damaged(offset, "an entry is cut short");
    const auto entry = read<EntryHeader>(container + offset);
    if (entry.header_bytes < sizeof(EntryHeader) || entry.header_bytes > left ||
        entry.payload_bytes > left - entry.header_bytes) {
      damaged(offset, "an entry does not fit in it");
    }
    if (entry.kind == kPtxEntry &&
        (!best || is_better(entry.architecture, best->header.architecture))) {
      best = Entry{entry, container + offset + entry.header_bytes, offset};
    }
    used += entry.header_bytes + entry.payload_bytes;
  }
  return best;
}

std::string text_of(const Entry& entry) {
  const EntryHeader& header = entry.header;
  std::string text;
  if ((header.flags & (kLz4Flag | kZstdFlag)) == 0) {
    text.assign(entry.payload, header.payload_bytes);
  } else {
    if (header.compressed_bytes > header.payload_bytes || header.text_bytes > kMaxTextBytes) {
      damaged(entry.offset, "the sizes of its compressed PTX are impossible");
    }
    text.resize(header.text_bytes);
    const size_t size =
        (header.flags & kZstdFlag) != 0
            ? ZSTD_decompress(text.data(), text.size(), entry.payload, header.compressed_bytes)
            : LZ4_decompress_safe(entry.payload, text.data(),
                                  static_cast<int>(header.compressed_bytes),
                                  static_cast<int>(text.size()));
    if (size != text.size()) damaged(entry.offset, "its PTX does not decompress");
  }
  text.resize(std::strlen(text.c_str()));
  return text;
}

}  // namespace

std::vector<std::string> extract_ptx(const void* wrapper) {
  std::vector<std::string> texts;
  const auto add = [&](const char* container) {
    if (const auto entry = best_ptx_entry(container)) texts.push_back(text_of(*entry));
  };
  if (read<uint32_t>(wrapper) != kWrapperMagic) {
    add(static_cast<const char*>(wrapper));
  } else {
    const auto header = read<Wrapper>(wrapper);
    if (header.version == kLinkedVersion && header.linked_containers != nullptr) {
      for (const char* const* part = header.linked_containers; *part != nullptr; ++part) add(*part);
    }
    if (texts.empty()) add(header.container);
  }
  if (texts.empty()) {
    throw LoadError(
        "The program's device code has no PTX, only machine code for particular GPUs. Build it "
        "with `heddle nvcc`, or add -gencode arch=compute_80,code=compute_80 (in CMake, add "
        "80-virtual to CMAKE_CUDA_ARCHITECTURES).");
  }
  return texts;
}

}  // namespace heddle::sim::ptx
