// The storage of WordHistory: pages of 4 KiB, each made of lines of 64 bytes.
//
// An access is remembered in one of three places, and every access is compared with all three:
//   - the cells of its words, which are fastest but keep no sites and no atomic writes;
//   - its line's list, which keeps everything and is compact for long runs of bytes;
//   - its page's list, if it covers the whole page, so that a large copy costs little.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sim/base/address_table.hpp"
#include "sim/order/word_cell.hpp"

namespace heddle::sim::order {

struct WordShadow {
  static constexpr uint64_t kLineBytes = 64;
  static constexpr uint64_t kPageBytes = 4096;
  static constexpr uint64_t kLinesInPage = kPageBytes / kLineBytes;

  // An access in a list.
  struct Entry {
    uint64_t bytes;  // A bit for each byte of the line. In a page's list, all are set.
    uint32_t tick;
    AgentId agent;
    Access access;
    SiteId site;
  };

  // A vector of entries that takes one word while it is empty, as most are.
  class List {
   public:
    List() = default;
    List(const List&) = delete;
    List& operator=(const List&) = delete;
    ~List() { operator delete(header_); }

    Entry* begin() const {
      return header_ != nullptr ? reinterpret_cast<Entry*>(header_ + 1) : nullptr;
    }
    Entry* end() const { return begin() + size(); }
    size_t size() const { return header_ != nullptr ? header_->size : 0; }
    bool empty() const { return size() == 0; }

    void add(const Entry& entry) {
      if (header_ == nullptr || header_->size == header_->capacity) grow();
      begin()[header_->size++] = entry;
    }
    // The last entry takes the place of the removed one.
    void remove(Entry& entry) { entry = begin()[--header_->size]; }

   private:
    // The entries follow it in the same allocation.
    struct Header {
      uint32_t size;
      uint32_t capacity;
    };

    [[gnu::noinline]] void grow() {
      const auto count = static_cast<uint32_t>(size());
      const uint32_t capacity = 2 * count + 1;
      auto* larger = static_cast<Header*>(operator new(sizeof(Header) + capacity * sizeof(Entry)));
      *larger = {count, capacity};
      std::copy(begin(), end(), reinterpret_cast<Entry*>(larger + 1));
      if (header_ != nullptr) operator delete(header_);
      header_ = larger;
    }

    Header* header_ = nullptr;
  };

  // The cells of one line, with a summary of the line's list that saves most looks at the list.
  struct Line {
    Address base = 0;
    uint64_t listed_writes = 0;  // The bytes that some entry of the list writes.
    uint64_t listed = 0;         // The bytes that some entry of the list touches.
    std::array<WordCell, kLineBytes / WordCell::kBytes> words;

    bool may_conflict_with_list(Access access, uint64_t bytes) const {
      return ((writes(access) ? listed : listed_writes) & bytes) != 0;
    }
  };

  struct Page {
    ~Page();

    List whole;                               // Accesses that cover all of the page.
    uint64_t used_lines = 0;                  // A bit for each line that has had a history.
    std::array<Line*, kLinesInPage> cells{};  // Owned. Null for a line that has only its list.
    std::array<List, kLinesInPage> lists;
  };

  // The cells of the line that holds `address`. Null if it has none, or if its page's own list is
  // not empty, since then the cells and the line's list are not the whole history.
  Line* cells_at(Address address) {
    Line*& cached = cache_slot(address);
    if (cached != nullptr && cached->base == address / kLineBytes * kLineBytes) [[likely]] {
      return cached;
    }
    const Page* page = pages.find(address / kPageBytes * kPageBytes);
    if (page == nullptr || !page->whole.empty()) return nullptr;
    return cached = page->cells[address / kLineBytes % kLinesInPage];
  }

  // Must be set to null when the line's cells are deleted, or its page's list gains an entry.
  Line*& cache_slot(Address address) {
    return cache[address / kLineBytes * 0x9e3779b97f4a7c15 >> (64 - kCacheBits)];
  }

  static constexpr int kCacheBits = 9;

  std::array<Line*, size_t{1} << kCacheBits> cache{};  // Recent answers of `cells_at`.
  AddressTable<Page> pages;
  // How many more lines may get cells on their first access. It is negative once overdrawn.
  int64_t cell_budget = 0;
};

}  // namespace heddle::sim::order
