// A copy of all the memory of this process, which can be put back in place.
//
// It covers every private writable mapping and the used part of every Region. It leaves out the
// lasting heap, where it lives itself, and the stack of the controller, which alone may use it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "sim/base/access.hpp"

namespace heddle::sim {

class Checkpoint {
 public:
  // Null if there are more than `max_bytes` to copy.
  static std::unique_ptr<Checkpoint> take(uint64_t max_bytes);

  void restore() const;

 private:
  struct Piece {
    Range range;
    size_t offset;  // Into `bytes_`.
  };

  std::vector<Range> regions_;  // What each Region used.
  std::vector<Piece> pieces_;
  std::vector<std::byte> bytes_;
};

// The size of the address space, in pages. It grows if executions leave mappings behind.
uint64_t mapped_pages();

}  // namespace heddle::sim
