// The program's own pools, as heddle/annotate.h describes them.
//
// Handing out and taking back are work on the stream that they name, and count as writes there.
// Where the caller knows that stream to be idle they take effect at once, as the caller's own, so
// that an annotation never demands an order that the program does not need.
#pragma once

#include <list>
#include <map>
#include <vector>

#include "sim/device/memory_block.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::device {

class AnnotatedPools {
 public:
  // A null `stream` means the calling thread itself.
  void hand_out(const void* pool, Range range, Stream* stream);
  void take_back(const void* pool, Address address, Stream* stream);
  void expect_empty(const void* pool);

  // The innermost block that the program holds at `address`, or null.
  MemoryBlock* held_block(Address address) const;
  // A block that holds `range`, and whose stream has yet to reach its handing out; or null.
  const MemoryBlock* pending_block(Range range) const;
  std::vector<const MemoryBlock*> handed_out() const;

 private:
  struct Pool {
    std::map<Address, MemoryBlock*> held;
    // The last block returned at each address, to explain a second return.
    std::map<Address, MemoryBlock*> returned;
    std::map<Address, int> empty_blocks;  // How many blocks of 0 bytes are out at each address.
  };

  std::map<const void*, Pool> pools_;
  std::list<MemoryBlock> blocks_;
};

}  // namespace heddle::sim::device
