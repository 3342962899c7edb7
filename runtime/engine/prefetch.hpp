// Memory that a worker will need soon.
//
// A pushing thread writes an operation's records on one core, and a worker reads them on another.
// Fetched on demand, their twenty or so cache lines cost half as much as a launch. So each
// operation notes those of the next, and the worker fetches them while it launches. The addresses
// are only hints, and may be stale.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace heddle::runtime {

class Prefetch {
 public:
  // Drops what it has no room for.
  void add(const void* data, size_t bytes) {
    if (bytes == 0 || count_ == pieces_.size()) return;
    pieces_[count_++] = {reinterpret_cast<uintptr_t>(data),
                         bytes < kMostBytes ? bytes : kMostBytes};
  }

  void start() const {
    for (const auto [address, bytes] : std::span(pieces_).first(count_)) {
      // By offsets, so that where the memory lies changes nothing in what this code does.
      for (size_t offset = 0; offset < bytes + kLine - 1; offset += kLine) {
        fetch_for_writing(address + offset);
      }
    }
  }

 private:
  static constexpr size_t kLine = 64;
  static constexpr size_t kMostBytes = 8 * kLine;

  struct Piece {
    uintptr_t address;
    size_t bytes;
  };

  static void fetch_for_writing(uintptr_t address) {
#ifdef __x86_64__
    asm volatile("prefetchw (%0)" : : "r"(address));  // The built-in would fetch for reading.
#else
    __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
  }

  size_t count_ = 0;
  std::array<Piece, 8> pieces_;
};

}  // namespace heddle::runtime
