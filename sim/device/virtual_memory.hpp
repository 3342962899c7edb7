// The driver's virtual memory: address ranges, physical memory, and mappings of one to the other.
//
// A reserved range is one allocation, so that an access may cross from one mapping to the next. Its
// parts are the runs that are mapped and accessible. Physical memory is another allocation, which
// bears the charge and keeps the bytes while nothing maps it. Its address serves as its handle.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "sim/device/memory_block.hpp"

namespace heddle::sim::device {

// Each function fails the call where the driver would.
class VirtualMemory {
 public:
  static constexpr uint64_t kGranularity = uint64_t{2} << 20;

  Address reserve(uint64_t bytes, uint64_t alignment);
  void unreserve(Range range);

  Address create(int device, uint64_t bytes);
  void release(Address handle);
  // The handle of what is mapped there, which must be released once more.
  Address retain(Address address);
  int device_of(Address handle);

  void map(Range range, Address handle);
  // It does not wait for the device, and counts as a free of those bytes. Gaps are passed over.
  void unmap(Range range);
  void set_access(Range range, int device, bool allowed);
  bool has_access(Address address, int device);

  // The range of the mapping that holds `address`; empty if none does.
  Range mapped_range(Address address) const;
  // Whether the device was given access to any of the reservation.
  bool admits(const Allocation& reservation, int device) const;
  // Ends the execution if `range` is in a mapping whose memory has been mapped again since.
  void refuse_if_aliased(Range range) const;

 private:
  struct Mapping;
  struct Physical {
    Allocation* store = nullptr;
    int references = 1;
    Mapping* holder = nullptr;  // Where its bytes are, if not in the store.
  };
  struct Mapping {
    Range range;
    Allocation* reservation = nullptr;
    Physical* physical = nullptr;
    std::set<int> devices;
  };

  Physical& physical_named(Address handle);
  Mapping& mapping_at(Address address);
  // Fails the call if a mapping lies only partly in `range`.
  std::vector<Mapping*> mappings_in(Range range);
  // Copies the bytes from their mapping back to the store.
  static void take_bytes_back(Physical& physical);
  static void free_if_unused(Physical& physical);
  MemoryBlock& new_part(Allocation& reservation, Range range);
  void update_parts(Allocation& reservation);

  std::map<Address, Physical> physicals_;
  std::map<Address, Mapping> mappings_;
  std::deque<MemoryBlock> parts_;
};

}  // namespace heddle::sim::device
