// Where the race detector keeps the history of host memory, and its quick way for usual accesses.
//
// An access is remembered in one of three places, and every access is compared with all three:
// in the cells of its words, which is fastest; in its line's list, which keeps sites and is compact
// for long runs; or, if it covers a page, in that page's list, so that a large copy costs little.
#pragma once

#include <algorithm>
#include <array>

#include "sim/base/address_table.hpp"
#include "sim/core/agent.hpp"
#include "sim/order/word_history.hpp"
#include "sim/process/address_map.hpp"

namespace heddle::sim::checks {

inline constexpr uint64_t kLine = 64;

struct Record {
  uint64_t bytes;  // A bit for each of the line's.
  uint32_t tick;
  AgentId agent;
  Access access;
  SiteId site;
};

// A vector that takes one word while it is empty, as most are.
class Records {
 public:
  Record* begin() const {
    return block_ != nullptr ? reinterpret_cast<Record*>(block_ + 1) : nullptr;
  }
  Record* end() const { return begin() + size(); }
  size_t size() const { return block_ != nullptr ? block_->size : 0; }
  bool empty() const { return size() == 0; }

  void add(const Record& record) {
    if (block_ == nullptr || block_->size == block_->capacity) grow();
    begin()[block_->size++] = record;
  }
  // The last record takes its place.
  void remove(Record& record) { record = begin()[--block_->size]; }

 private:
  struct Block {
    uint32_t size;
    uint32_t capacity;
  };

  [[gnu::noinline]] void grow() {
    const auto count = static_cast<uint32_t>(size());
    const uint32_t capacity = 2 * count + 1;
    auto* larger = static_cast<Block*>(operator new(sizeof(Block) + capacity * sizeof(Record)));
    *larger = {count, capacity};
    std::copy(begin(), end(), reinterpret_cast<Record*>(larger + 1));
    if (block_ != nullptr) operator delete(block_);
    block_ = larger;
  }

  Block* block_ = nullptr;  // Pages are never destroyed.
};

struct LineCells {
  Address base = 0;
  // The bytes that the line's list has writes of, and any access of.
  uint64_t listed_writes = 0;
  uint64_t listed = 0;
  std::array<Cell, kLine / Cell::kBytes> words;

  bool is_listed_against(Access access, uint64_t bytes) const {
    return ((writes(access) ? listed : listed_writes) & bytes) != 0;
  }
};

struct HostPage {
  static constexpr uint64_t kLines = address_map::kPage / kLine;

  Records whole;
  uint64_t used_lines = 0;
  std::array<LineCells*, kLines> cells{};
  std::array<Records, kLines> lists;
};

inline constinit AddressTable<HostPage> host_pages;

// A cache of the lines with cells, in pages whose own list is empty.
inline LineCells*& recent_line(Address address) {
  static constinit std::array<LineCells*, 512> lines{};
  return lines[address / kLine * 0x9e3779b97f4a7c15 >> 55];
}

inline LineCells* plain_line_at(Address address) {
  LineCells*& recent = recent_line(address);
  if (recent != nullptr && recent->base == address / kLine * kLine) [[likely]] {
    return recent;
  }
  const HostPage* page = host_pages.find(address / address_map::kPage * address_map::kPage);
  if (page == nullptr || !page->whole.empty()) return nullptr;
  return recent = page->cells[address / kLine % HostPage::kLines];
}

// Does what check_race would for an access with no site, unless it returns false. It calls nothing,
// so it may run outside the simulator. `access` is no atomic write.
[[gnu::always_inline]] inline bool check_race_quickly(const Agent& agent, Address address,
                                                      uint64_t size, Access access) {
  if (size - 1 >= Cell::kBytes || ((address | size) & (size - 1)) != 0) return false;
  LineCells* line = plain_line_at(address);
  if (line == nullptr) return false;
  if (line->listed != 0 &&
      line->is_listed_against(access, ((uint64_t{1} << size) - 1) << address % kLine)) {
    return false;
  }
  Cell* cell = line->words[address % kLine / Cell::kBytes].part(address, size);
  return cell != nullptr && cell->try_note(agent.clock(), {agent.tick(), agent.id(), access});
}

}  // namespace heddle::sim::checks
