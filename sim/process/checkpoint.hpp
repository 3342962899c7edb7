// A copy of all the memory of this process, which can be put back in place.
//
// It covers every private writable mapping and the used part of every Region. It leaves out the
// persistent heap, where it lives itself, and the stack of the controller, which alone may use it.
//
// Most pages are never written. So the first restores learn which are; the others are then made
// read-only and left out, until a fault shows that one is written after all.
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

  Checkpoint() = default;
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint() { unprotect(); }

  // Unless it `may_protect` when it has done learning, it goes on copying everything.
  void restore(bool may_protect);

  // Whether this was a write to a page that is left out, which may now be tried again.
  static bool handle_fault(Address address);
  // Makes all memory writable for good. A system call fails where an instruction would fault.
  static void unprotect();

 private:
  struct Piece {
    Range range;
    size_t offset;  // Into `bytes_`.
    bool written;
  };

  void add_pieces(Range range);
  void learn();
  void protect();
  void list_copies();

  std::vector<Range> regions_;  // What each Region used.
  std::vector<Piece> pieces_;   // In order of address. Those that can be left out are single pages.
  std::vector<Piece> copies_;   // The written ones, joined.
  uint64_t restores_ = 0;
  bool copies_stale_ = true;
  std::vector<std::byte> bytes_;
};

// The size of the address space, in pages. It grows if executions leave mappings behind.
uint64_t mapped_pages();

}  // namespace heddle::sim
