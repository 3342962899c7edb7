// The words in which the host, the device and the detectors speak of memory accesses.
#pragma once

#include <cstdint>

namespace heddle::sim {

using Address = uint64_t;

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

// Bit 0 says that it writes, bit 1 that it is atomic.
enum class Access : uint8_t { kRead, kWrite, kAtomicRead, kAtomicWrite };

constexpr bool writes(Access access) {
  return (static_cast<uint8_t>(access) & 1) != 0;
}

constexpr bool is_atomic(Access access) {
  return (static_cast<uint8_t>(access) & 2) != 0;
}

// Whether two accesses to one byte need an order between them.
constexpr bool conflict(Access first, Access second) {
  return (writes(first) || writes(second)) && !(is_atomic(first) && is_atomic(second));
}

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
