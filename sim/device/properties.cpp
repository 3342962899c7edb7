#include "sim/device/properties.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "sim/device/driver.hpp"

namespace heddle::sim::device {
namespace {

constexpr size_t kNoField = ~size_t{0};

struct Attribute {
  cudaDeviceAttr id;
  int value;
  size_t field = kNoField;  // Its offset in cudaDeviceProp, which is little-endian.
};

#define HEDDLE_FIELD(name) offsetof(cudaDeviceProp, name)
// What is not listed is 0: the device has no textures, surfaces, clusters or sharing with others.
constexpr Attribute kAttributes[] = {
    {cudaDevAttrComputeCapabilityMajor, kArchitecture / 10, HEDDLE_FIELD(major)},
    {cudaDevAttrComputeCapabilityMinor, kArchitecture % 10, HEDDLE_FIELD(minor)},
    {cudaDevAttrMultiProcessorCount, kMultiprocessors, HEDDLE_FIELD(multiProcessorCount)},
    {cudaDevAttrWarpSize, kWarpSize, HEDDLE_FIELD(warpSize)},
    {cudaDevAttrMaxThreadsPerBlock, kMaxThreadsPerBlock, HEDDLE_FIELD(maxThreadsPerBlock)},
    {cudaDevAttrMaxBlockDimX, kMaxThreadsPerBlock, HEDDLE_FIELD(maxThreadsDim[0])},
    {cudaDevAttrMaxBlockDimY, kMaxThreadsPerBlock, HEDDLE_FIELD(maxThreadsDim[1])},
    {cudaDevAttrMaxBlockDimZ, kMaxBlockDepth, HEDDLE_FIELD(maxThreadsDim[2])},
    {cudaDevAttrMaxGridDimX, kMaxGridWidth, HEDDLE_FIELD(maxGridSize[0])},
    {cudaDevAttrMaxGridDimY, kMaxGridHeight, HEDDLE_FIELD(maxGridSize[1])},
    {cudaDevAttrMaxGridDimZ, kMaxGridHeight, HEDDLE_FIELD(maxGridSize[2])},
    {cudaDevAttrMaxThreadsPerMultiProcessor, kMaxThreadsPerMultiprocessor,
     HEDDLE_FIELD(maxThreadsPerMultiProcessor)},
    {cudaDevAttrMaxBlocksPerMultiprocessor, kMaxBlocksPerMultiprocessor,
     HEDDLE_FIELD(maxBlocksPerMultiProcessor)},
    {cudaDevAttrMaxSharedMemoryPerBlock, kSharedBytesPerBlock, HEDDLE_FIELD(sharedMemPerBlock)},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, kSharedBytesAfterOptIn,
     HEDDLE_FIELD(sharedMemPerBlockOptin)},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, kSharedBytesPerMultiprocessor,
     HEDDLE_FIELD(sharedMemPerMultiprocessor)},
    {cudaDevAttrReservedSharedMemoryPerBlock, kReservedSharedBytes,
     HEDDLE_FIELD(reservedSharedMemPerBlock)},
    {cudaDevAttrMaxRegistersPerBlock, 1 << 16, HEDDLE_FIELD(regsPerBlock)},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 1 << 16, HEDDLE_FIELD(regsPerMultiprocessor)},
    {cudaDevAttrTotalConstantMemory, 1 << 16, HEDDLE_FIELD(totalConstMem)},
    {cudaDevAttrMaxPitch, INT32_MAX, HEDDLE_FIELD(memPitch)},
    {cudaDevAttrTextureAlignment, kPitchAlignment, HEDDLE_FIELD(textureAlignment)},
    {cudaDevAttrTexturePitchAlignment, 32, HEDDLE_FIELD(texturePitchAlignment)},
    {cudaDevAttrSurfaceAlignment, kPitchAlignment, HEDDLE_FIELD(surfaceAlignment)},
    {cudaDevAttrL2CacheSize, 50 << 20, HEDDLE_FIELD(l2CacheSize)},
    {cudaDevAttrMaxPersistingL2CacheSize, 30 << 20, HEDDLE_FIELD(persistingL2CacheMaxSize)},
    {cudaDevAttrMaxAccessPolicyWindowSize, 128 << 20, HEDDLE_FIELD(accessPolicyMaxWindowSize)},
    {cudaDevAttrGlobalMemoryBusWidth, 5120, HEDDLE_FIELD(memoryBusWidth)},
    {cudaDevAttrAsyncEngineCount, 3, HEDDLE_FIELD(asyncEngineCount)},
    {cudaDevAttrConcurrentKernels, 1, HEDDLE_FIELD(concurrentKernels)},
    {cudaDevAttrCanMapHostMemory, 1, HEDDLE_FIELD(canMapHostMemory)},
    {cudaDevAttrUnifiedAddressing, 1, HEDDLE_FIELD(unifiedAddressing)},
    {cudaDevAttrStreamPrioritiesSupported, 1, HEDDLE_FIELD(streamPrioritiesSupported)},
    {cudaDevAttrGlobalL1CacheSupported, 1, HEDDLE_FIELD(globalL1CacheSupported)},
    {cudaDevAttrLocalL1CacheSupported, 1, HEDDLE_FIELD(localL1CacheSupported)},
    {cudaDevAttrManagedMemory, 1, HEDDLE_FIELD(managedMemory)},
    {cudaDevAttrConcurrentManagedAccess, 1, HEDDLE_FIELD(concurrentManagedAccess)},
    {cudaDevAttrComputePreemptionSupported, 1, HEDDLE_FIELD(computePreemptionSupported)},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1,
     HEDDLE_FIELD(canUseHostPointerForRegisteredMem)},
    {cudaDevAttrCooperativeLaunch, 1, HEDDLE_FIELD(cooperativeLaunch)},
    {cudaDevAttrHostRegisterSupported, 1, HEDDLE_FIELD(hostRegisterSupported)},
    {cudaDevAttrMemoryPoolsSupported, 1, HEDDLE_FIELD(memoryPoolsSupported)},
    {cudaDevAttrNumaId, -1, HEDDLE_FIELD(deviceNumaId)},
    {cudaDevAttrGpuOverlap, 1},
    {static_cast<cudaDeviceAttr>(102), 1},  // Virtual memory, which only the driver has a name for.
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrMemSyncDomainCount, 1},
    // In kilohertz. A kernel's clock ticks once a nanosecond.
    {cudaDevAttrClockRate, 1'000'000},
    {cudaDevAttrMemoryClockRate, 2'619'000},
};
#undef HEDDLE_FIELD

constexpr std::pair<cudaLimit, size_t> kDefaultLimits[] = {
    {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
    {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
    {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0},
};

int bus_of(const Device& device) {
  return device.ordinal + 1;
}

}  // namespace

cudaDeviceProp properties_of(const Device& device) {
  cudaDeviceProp properties{};
  for (const Attribute& attribute : kAttributes) {
    if (attribute.field == kNoField) continue;
    std::memcpy(reinterpret_cast<std::byte*>(&properties) + attribute.field, &attribute.value,
                sizeof attribute.value);
  }
  std::ranges::copy(std::string_view("Heddle virtual GPU"), properties.name);
  std::ranges::copy(std::string_view("heddle"), properties.uuid.bytes);
  properties.uuid.bytes[sizeof properties.uuid.bytes - 1] = static_cast<char>(device.ordinal);
  properties.totalGlobalMem = settings().device_memory;
  properties.pciBusID = bus_of(device);
  return properties;
}

int attribute_of(const Device& device, cudaDeviceAttr attribute) {
  require(attribute > 0 && attribute < cudaDevAttrMax);
  if (attribute == cudaDevAttrPciBusId) return bus_of(device);
  const auto* listed = std::ranges::find(kAttributes, attribute, &Attribute::id);
  return listed == std::end(kAttributes) ? 0 : listed->value;
}

size_t limit_of(const Device& device, cudaLimit limit) {
  if (const auto set = device.limits.find(limit); set != device.limits.end()) return set->second;
  for (const auto& [id, value] : kDefaultLimits) {
    if (id == limit) return value;
  }
  fail(cudaErrorUnsupportedLimit);
}

}  // namespace heddle::sim::device
