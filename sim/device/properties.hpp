// The GPU that programs see: compute capability 9.0 with an H100's limits.
//
// It has few multiprocessors, since programs size their grids by that number and every thread costs
// time here.
#pragma once

#include <driver_types.h>

#include <cstdint>

namespace heddle::sim::device {

struct Device;

inline constexpr int kArchitecture = 90;
inline constexpr int kMultiprocessors = 16;
inline constexpr int kWarpSize = 32;
inline constexpr int kMaxThreadsPerBlock = 1024;
inline constexpr int kMaxBlockDepth = 64;
inline constexpr int kMaxGridWidth = INT32_MAX;
inline constexpr int kMaxGridHeight = 65'535;
inline constexpr int kMaxThreadsPerMultiprocessor = 2048;
inline constexpr int kMaxBlocksPerMultiprocessor = 32;
inline constexpr int kSharedBytesPerBlock = 48 << 10;
inline constexpr int kSharedBytesAfterOptIn = 227 << 10;
inline constexpr int kSharedBytesPerMultiprocessor = 228 << 10;
inline constexpr int kReservedSharedBytes = 1 << 10;
inline constexpr int kSharedBytesStep = 128;  // A block takes a multiple of it.
inline constexpr int kPitchAlignment = 512;
inline constexpr int kLeastPriority = 0;
inline constexpr int kGreatestPriority = -5;

cudaDeviceProp properties_of(const Device& device);
// These fail the call for an attribute or a limit that CUDA does not have.
int attribute_of(const Device& device, cudaDeviceAttr attribute);
size_t limit_of(const Device& device, cudaLimit limit);

}  // namespace heddle::sim::device
