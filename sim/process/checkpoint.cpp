#include "sim/process/checkpoint.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <string>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/region.hpp"

namespace heddle::sim {
namespace {

using address_map::kPage;

constexpr uint64_t kLearningRestores = 24;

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

// Elsewhere in the address map, pages are also emptied by madvise, with no fault.
bool can_protect(Range range) {
  constexpr uint64_t kLeastEmptied = own_heap::kReturnedToSystem;
  return !address_map::kEverything.overlaps(range) || address_map::kSmallBlocks.contains(range) ||
         address_map::kHeapStates.contains(range) ||
         (address_map::kSimulatorHeap.contains(range) && range.size() < kLeastEmptied);
}

// Linux keeps the number of the processor in the real thread's record.
bool is_written_by_kernel(Range page) {
  return page.overlaps(Range::at(__builtin_thread_pointer(), kPage));
}

Checkpoint* protector() {
  return static_cast<Checkpoint*>(persistent_root(PersistentRoot::kCheckpoint));
}

void set_writable(Range range, bool writable) {
  system_call(SYS_mprotect, range.begin, range.size(), PROT_READ | (writable ? PROT_WRITE : 0));
}

}  // namespace

std::unique_ptr<Checkpoint> Checkpoint::take(uint64_t max_bytes) {
  unprotect();
  auto checkpoint = std::make_unique<Checkpoint>();
  std::vector<Range> ranges = writable_mappings();
  for (const Region& region : Region::all()) {
    checkpoint->regions_.push_back(region.used());
    if (!region.used().empty()) ranges.push_back(region.used());
  }
  uint64_t total = 0;
  for (const Range range : ranges) total += range.size();
  if (total > max_bytes) return nullptr;
  std::ranges::sort(ranges, {}, &Range::begin);
  for (const Range range : ranges) checkpoint->add_pieces(range);
  checkpoint->copies_.reserve(checkpoint->pieces_.size());
  checkpoint->bytes_.resize(total);
  for (const Piece& piece : checkpoint->pieces_) {
    std::memcpy(&checkpoint->bytes_[piece.offset], reinterpret_cast<void*>(piece.range.begin),
                piece.range.size());
  }
  return checkpoint;
}

void Checkpoint::add_pieces(Range range) {
  const bool by_page = can_protect(range);
  for (Address begin = range.begin; begin < range.end;) {
    const Address end = by_page ? std::min(round_up(begin + 1, kPage), range.end) : range.end;
    const Range piece = {begin, end};
    const size_t offset = pieces_.empty() ? 0 : pieces_.back().offset + pieces_.back().range.size();
    const bool always_copied = !by_page || piece.size() != kPage || is_written_by_kernel(piece);
    pieces_.push_back({piece, offset, always_copied});
    begin = end;
  }
}

void Checkpoint::learn() {
  for (Piece& piece : pieces_) {
    piece.written = piece.written || std::memcmp(reinterpret_cast<void*>(piece.range.begin),
                                                 &bytes_[piece.offset], kPage) != 0;
  }
  copies_stale_ = true;
}

void Checkpoint::protect() {
  persistent_root(PersistentRoot::kCheckpoint) = this;
  Range run;
  for (const Piece& piece : pieces_) {
    if (piece.written) continue;
    if (piece.range.begin != run.end) set_writable(std::exchange(run, piece.range), false);
    run.end = piece.range.end;
  }
  set_writable(run, false);
}

bool Checkpoint::handle_fault(Address address) {
  Checkpoint* checkpoint = protector();
  if (checkpoint == nullptr) return false;
  const auto piece = std::ranges::upper_bound(checkpoint->pieces_, address, {},
                                              [](const Piece& known) { return known.range.end; });
  if (piece == checkpoint->pieces_.end() || !piece->range.contains(address) || piece->written) {
    return false;
  }
  set_writable(piece->range, true);
  piece->written = checkpoint->copies_stale_ = true;
  return true;
}

void Checkpoint::unprotect() {
  Checkpoint* checkpoint = protector();
  if (checkpoint == nullptr) return;
  for (Piece& piece : checkpoint->pieces_) {
    if (!std::exchange(piece.written, true)) set_writable(piece.range, true);
  }
  checkpoint->copies_stale_ = true;
  persistent_root(PersistentRoot::kCheckpoint) = nullptr;
}

void Checkpoint::list_copies() {
  copies_stale_ = false;
  copies_.clear();
  for (const Piece& piece : pieces_) {
    if (!piece.written) continue;
    if (!copies_.empty() && copies_.back().range.end == piece.range.begin) {
      copies_.back().range.end = piece.range.end;
    } else {
      copies_.push_back(piece);
    }
  }
}

void Checkpoint::restore(bool may_protect) {
  if (++restores_ <= kLearningRestores) learn();
  if (copies_stale_) list_copies();
  const std::span<Region> regions = Region::all();
  for (size_t index = 0; index < regions.size(); ++index) {
    if (regions[index].contents() != Region::Contents::kZeroed) continue;
    const Range used = regions[index].used();
    const Range kept = index < regions_.size() ? regions_[index] : Range{used.end, used.end};
    if (used.begin < kept.begin) clear_memory({used.begin, kept.begin});
    if (kept.end < used.end) clear_memory({kept.end, used.end});
  }
  for (const Piece& piece : copies_) {
    std::memcpy(reinterpret_cast<void*>(piece.range.begin), &bytes_[piece.offset],
                piece.range.size());
  }
  if (restores_ != kLearningRestores) return;
  protect();
  if (!may_protect) unprotect();
}

uint64_t mapped_pages() {
  const std::string sizes = read_file("/proc/self/statm");
  uint64_t pages = 0;
  std::from_chars(sizes.data(), sizes.data() + sizes.size(), pages);
  return pages;
}

}  // namespace heddle::sim
