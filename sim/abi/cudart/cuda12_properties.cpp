// CUDA 12's cudaDeviceProp. It has the fields of 13's in the same order, and eight more among them.
#include <array>
#include <cstddef>
#include <cstring>

#include "sim/abi/cudart/front.hpp"
#include "sim/abi/older_version.hpp"
#include "sim/device/properties.hpp"

namespace {

// The same in every release of CUDA 12. The function without a number has CUDA 11's shorter struct.
constexpr size_t kCuda12PropertyBytes = 1032;
constexpr size_t kCuda11PropertyBytes = 728;

// Where each run of shared fields begins, in 13's struct and in 12's. The last only ends a run.
constexpr std::pair<size_t, size_t> kSharedProperties[] = {
    {offsetof(cudaDeviceProp, name), 0},
    {offsetof(cudaDeviceProp, multiProcessorCount), 388},
    {offsetof(cudaDeviceProp, integrated), 396},
    {offsetof(cudaDeviceProp, maxTexture1D), 408},
    {offsetof(cudaDeviceProp, maxTexture2D), 420},
    {offsetof(cudaDeviceProp, memoryBusWidth), 612},
    {offsetof(cudaDeviceProp, sharedMemPerMultiprocessor), 640},
    {offsetof(cudaDeviceProp, pageableMemoryAccess), 672},
    {offsetof(cudaDeviceProp, sharedMemPerBlockOptin), 696},
    {offsetof(cudaDeviceProp, deviceNumaConfig), 780}};

// The ints that 13 has dropped, and their offsets.
constexpr std::pair<cudaDeviceAttr, size_t> kDroppedProperties[] = {
    {cudaDevAttrClockRate, 348},
    {cudaDevAttrGpuOverlap, 384},
    {cudaDevAttrKernelExecTimeout, 392},
    {cudaDevAttrComputeMode, 404},
    {cudaDevAttrMaxTexture1DLinearWidth, 416},
    {cudaDevAttrMemoryClockRate, 608},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 668},
    {cudaDevAttrReserved96, 692}};  // cooperativeMultiDeviceLaunch

cudaError_t get_older_properties(void* properties, size_t bytes, int device) {
  cudaDeviceProp newest = {};
  const cudaError_t status =
      cudaGetDeviceProperties(properties != nullptr ? &newest : nullptr, device);
  if (status != cudaSuccess) return status;
  const SimulatorScope scope;
  std::array<char, kCuda12PropertyBytes> older = {};
  for (size_t run = 0; run + 1 < std::size(kSharedProperties); ++run) {
    const auto [from, to] = kSharedProperties[run];
    std::memcpy(&older[to], reinterpret_cast<const char*>(&newest) + from,
                kSharedProperties[run + 1].first - from);
  }
  for (const auto& [attribute, offset] : kDroppedProperties) {
    const int value = attribute_of(device_numbered(device), attribute);
    std::memcpy(&older[offset], &value, sizeof value);
  }
  std::memcpy(properties, older.data(), bytes);
  return cudaSuccess;
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaGetDeviceProperties_v2(void* properties, int device) {
  return get_older_properties(properties, kCuda12PropertyBytes, device);
}

HEDDLE_OLDER(12, cudaError_t, cudaGetDeviceProperties)(void* properties, int device) {
  return get_older_properties(properties, kCuda11PropertyBytes, device);
}
