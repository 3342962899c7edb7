#include "sim/core/checkpoint.hpp"

#include <fcntl.h>

#include <array>
#include <charconv>
#include <cstring>
#include <string>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/core/address_map.hpp"
#include "sim/core/region.hpp"

namespace heddle::sim {
namespace {

std::string read_file(const char* path) {
  const long file = system_call(SYS_open, path, O_RDONLY | O_CLOEXEC);
  HEDDLE_ASSERT(file >= 0);
  std::string text;
  std::array<char, 4096> buffer{};
  for (long count = 0; (count = system_call(SYS_read, file, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  system_call(SYS_close, file);
  return text;
}

// Lines read "begin-end permissions offset device inode name". The process's own stack is left
// out: the program has moved off it before any checkpoint.
std::vector<Range> writable_mappings() {
  const std::string maps = read_file("/proc/self/maps");
  std::vector<Range> mappings;
  for (std::string_view rest = maps; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    Range range;
    const char* dash = std::from_chars(line.begin(), line.end(), range.begin, 16).ptr;
    const char* permissions = std::from_chars(dash + 1, line.end(), range.end, 16).ptr + 1;
    if (permissions[1] == 'w' && permissions[3] == 'p' && !line.ends_with("[stack]") &&
        !address_map::kEverything.overlaps(range)) {
      mappings.push_back(range);
    }
  }
  return mappings;
}

}  // namespace

std::unique_ptr<Checkpoint> Checkpoint::take(uint64_t max_bytes) {
  auto checkpoint = std::make_unique<Checkpoint>();
  std::vector<Range> ranges = writable_mappings();
  for (const Region& region : Region::all()) {
    checkpoint->regions_.push_back(region.used());
    if (!region.used().empty()) ranges.push_back(region.used());
  }
  uint64_t total = 0;
  for (const Range range : ranges) {
    checkpoint->pieces_.push_back({range, total});
    total += range.size();
  }
  if (total > max_bytes) return nullptr;
  checkpoint->bytes_.resize(total);
  for (const Piece& piece : checkpoint->pieces_) {
    std::memcpy(&checkpoint->bytes_[piece.offset], reinterpret_cast<void*>(piece.range.begin),
                piece.range.size());
  }
  return checkpoint;
}

void Checkpoint::restore() const {
  const std::span<Region> regions = Region::all();
  for (size_t index = 0; index < regions.size(); ++index) {
    if (regions[index].contents() != Region::Contents::kZeroed) continue;
    const Range used = regions[index].used();
    const Range kept = index < regions_.size() ? regions_[index] : Range{used.end, used.end};
    if (used.begin < kept.begin) clear_memory({used.begin, kept.begin});
    if (kept.end < used.end) clear_memory({kept.end, used.end});
  }
  for (const Piece& piece : pieces_) {
    std::memcpy(reinterpret_cast<void*>(piece.range.begin), &bytes_[piece.offset],
                piece.range.size());
  }
}

uint64_t mapped_pages() {
  const std::string sizes = read_file("/proc/self/statm");
  uint64_t pages = 0;
  std::from_chars(sizes.data(), sizes.data() + sizes.size(), pages);
  return pages;
}

}  // namespace heddle::sim
