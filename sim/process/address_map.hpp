// Where the simulator keeps things. Every address that a program can learn is the same in every
// process, so that containers keyed by pointer behave alike in a replay. Linux places nothing of
// its own in this span, however it randomises.
#pragma once

#include "sim/base/access.hpp"

namespace heddle::sim::address_map {

inline constexpr uint64_t kTiB = uint64_t{1} << 40;

// It begins above AddressSanitizer's shadow memory, which ends 2 GiB past 16 TiB.
inline constexpr Range kSimulatorHeap = {16 * kTiB + kTiB / 64, 16 * kTiB + kTiB / 2};
inline constexpr Range kPersistentHeap = Range::sized(kSimulatorHeap.end, kTiB / 64);
// The stacks of the controller and of signal handlers, which no roll-back touches.
inline constexpr Range kControlStack = Range::sized(16 * kTiB + 3 * kTiB / 4, 8 << 20);
inline constexpr Range kSignalStack = Range::sized(kControlStack.end + (1 << 20), 1 << 20);
// The stacks of the program's threads; see stacks.hpp.
inline constexpr Range kStacks = Range::sized(17 * kTiB, kTiB);
// One byte for each 16 of kSmallBlocks, which says how many of them are allocated.
inline constexpr Range kHeapStates = Range::sized(18 * kTiB, kTiB / 2);
// The program's anonymous mappings, and the two parts of its heap.
inline constexpr Range kMappings = Range::sized(20 * kTiB, 4 * kTiB);
inline constexpr Range kSmallBlocks = Range::sized(24 * kTiB, 8 * kTiB);
inline constexpr Range kLargeBlocks = Range::sized(32 * kTiB, 8 * kTiB);

// Device pointers. Nothing is mapped here, so the host faults on one as it does beside a real GPU.
inline constexpr Range kDeviceAddresses = Range::sized(48 * kTiB, 16 * kTiB);
// What device memory holds.
inline constexpr Range kDeviceContents = Range::sized(64 * kTiB, 16 * kTiB);

inline constexpr Range kEverything = {kSimulatorHeap.begin, 80 * kTiB};

inline constexpr uint64_t kPage = 4096;

// Reserves the address space, which takes no memory. Returns false if the system refuses.
bool reserve();

}  // namespace heddle::sim::address_map
