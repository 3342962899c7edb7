// Ranges of addresses, kinds of memory access and memory orders, for every layer of the simulator.
#pragma once

#include <cstdint>

namespace heddle::sim {

using Address = uint64_t;

// The bytes from `begin` up to, but not including, `end`.
struct Range {
  Address begin = 0;
  Address end = 0;

  static constexpr Range sized(Address begin, uint64_t size) { return {begin, begin + size}; }
  static Range at(const volatile void* pointer, uint64_t size) {
    return sized(reinterpret_cast<Address>(pointer), size);
  }

  constexpr uint64_t size() const { return end - begin; }
  constexpr bool empty() const { return begin == end; }
  constexpr bool contains(Address address) const { return address - begin < size(); }
  constexpr bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  constexpr bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  constexpr bool operator==(const Range&) const = default;
};

// Bit 0 is set for a write, and bit 1 for an atomic access. A read-modify-write is a write.
enum class Access : uint8_t { kRead, kWrite, kAtomicRead, kAtomicWrite };

constexpr bool writes(Access access) {
  return (static_cast<uint8_t>(access) & 1) != 0;
}

constexpr bool is_atomic(Access access) {
  return (static_cast<uint8_t>(access) & 2) != 0;
}

// As std::memory_order, with `consume` counted as kAcquire.
enum class MemoryOrder : uint8_t { kRelaxed, kAcquire, kRelease, kAcquireRelease, kSequential };

constexpr bool acquires(MemoryOrder order) {
  return order != MemoryOrder::kRelaxed && order != MemoryOrder::kRelease;
}

constexpr bool releases(MemoryOrder order) {
  return order >= MemoryOrder::kRelease;
}

constexpr uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace heddle::sim
