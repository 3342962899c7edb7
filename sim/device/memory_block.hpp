// A stretch of memory with a life of its own: an allocation, or a block that a pool cut from one.
//
// A block has two lives. The host's view (`held`) changes when the program calls, and decides what
// calls accept and what counts as a leak. The device's view (`life`) changes when a stream gets to
// that place, and decides what kernels and copies may touch.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/base/access.hpp"
#include "sim/device/access_record.hpp"
#include "sim/device/contents.hpp"
#include "sim/host/services.hpp"
#include "sim/order/range_history.hpp"

namespace heddle::sim::device {

struct Allocation;
struct Context;
class MemoryPool;

enum class Life : uint8_t {
  kPending,  // The call has returned, but its stream has not reached the allocation yet.
  kLive,
  kEnded,
};

struct MemoryBlock {
  Range range;
  Allocation* allocation = nullptr;  // What it lies in. Null in ordinary host memory.
  MemoryBlock* parent = nullptr;     // Null for an allocation.
  std::string name;

  bool held = true;
  SiteId step_site = SiteId::kNone;  // Where it was allocated; see Memory::mark_steps.
  bool is_pool = false;              // A pool has handed out a part of it.

  Life life = Life::kLive;
  AccessRecord beginning;  // Its allocation, which counts as a write.
  AccessRecord ending;     // Its free, likewise. The serial number is 0 until then.
  // The blocks last cut from it, live or not, without overlap. If there are any, nothing between
  // them may be touched.
  std::map<Address, MemoryBlock*> parts;

  bool is_reservation() const;
  // Whether calls accept it. A graph's memory is named in nodes before any launch has allocated it.
  bool is_usable() const;
  // "the 4 KiB pool block 'weights'"
  std::string description() const;
  // "offset 512 of the 4 KiB pool block 'weights'"
  std::string describe(Address address) const;
};

// The order matters: the host can touch kManaged and all that follow it.
enum class MemoryKind : uint8_t {
  kDevice,
  kStreamOrdered,
  kDeviceHeap,  // From malloc in a kernel.
  kVariable,
  kReserved,  // Addresses from cuMemAddressReserve.
  kPhysical,  // Memory from cuMemCreate.
  kArray,     // The texels of a CUDA array.
  kManaged,
  kManagedVariable,
  kPinned,
  kRegistered,
};

struct Allocation : MemoryBlock {
  MemoryKind kind = MemoryKind::kDevice;
  int device = 0;
  unsigned flags = 0;
  uint64_t charge = 0;  // How much of the device's memory it takes.
  Address handle = 0;   // For an array: what the program holds instead of its address.
  MemoryPool* pool = nullptr;
  Context* context = nullptr;  // Null for the primary one.
  int mappings = 0;            // How often physical memory is mapped.
  bool in_graph = false;       // It begins a new life at each launch of its graph.
  // The program reaches it through a library's handle, so it is no leak at exit.
  bool is_held_by_library = false;
  host::CallChain origin;     // For the leak check at a reset.
  bool synchronizes = false;  // Some kernel has released through an atomic in it.

  // Only for memory that the host cannot touch. The host's model keeps and checks the rest.
  std::optional<Contents> contents;
  order::RangeHistory<AccessRecord> history;

  bool on_host() const { return kind >= MemoryKind::kManaged; }
  bool is_pinned() const { return kind >= MemoryKind::kPinned; }
  bool is_variable() const {
    return kind == MemoryKind::kVariable || kind == MemoryKind::kManagedVariable;
  }
  bool outlives_its_context() const {
    return kind == MemoryKind::kStreamOrdered || kind == MemoryKind::kManagedVariable ||
           kind == MemoryKind::kReserved || kind == MemoryKind::kPhysical;
  }
  // The bytes of `part`, up to date.
  std::byte* bytes(Range part) {
    return contents ? contents->bytes(part) : reinterpret_cast<std::byte*>(part.begin);
  }
};

// Tells the timeline, which must be on, that the program has got the block or released it.
void add_to_timeline(const MemoryBlock& block, bool begins, AgentId stream = {});

// The block of `blocks` that begins last at or before `address`, which it need not hold.
template <typename T>
T* last_at_or_before(const std::map<Address, T*>& blocks, Address address) {
  const auto after = blocks.upper_bound(address);
  return after == blocks.begin() ? nullptr : std::prev(after)->second;
}

template <typename T>
T* holder_of(const std::map<Address, T*>& blocks, Address address) {
  T* block = last_at_or_before(blocks, address);
  return block != nullptr && block->range.contains(address) ? block : nullptr;
}

// Removes from `blocks` all that overlap `range`.
template <typename T>
void erase_overlapping(std::map<Address, T*>& blocks, Range range) {
  const T* first = holder_of(blocks, range.begin);
  blocks.erase(blocks.lower_bound(first != nullptr ? first->range.begin : range.begin),
               blocks.lower_bound(range.end));
}

}  // namespace heddle::sim::device
