#include "sim/device/properties.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "sim/device/machine.hpp"

namespace heddle::sim::device {
namespace {

constexpr std::pair<cudaDeviceAttr, int GpuProfile::*> kAttributesOfProfile[] = {
    {cudaDevAttrComputeCapabilityMajor, &GpuProfile::major},
    {cudaDevAttrComputeCapabilityMinor, &GpuProfile::minor},
    {cudaDevAttrMultiProcessorCount, &GpuProfile::multiprocessors},
    {cudaDevAttrWarpSize, &GpuProfile::warp_size},
    {cudaDevAttrMaxThreadsPerBlock, &GpuProfile::max_threads_per_block},
    {cudaDevAttrMaxBlockDimX, &GpuProfile::max_threads_per_block},
    {cudaDevAttrMaxBlockDimY, &GpuProfile::max_threads_per_block},
    {cudaDevAttrMaxBlockDimZ, &GpuProfile::max_block_depth},
    {cudaDevAttrMaxGridDimX, &GpuProfile::max_grid_width},
    {cudaDevAttrMaxGridDimY, &GpuProfile::max_grid_height},
    {cudaDevAttrMaxGridDimZ, &GpuProfile::max_grid_height},
    {cudaDevAttrMaxThreadsPerMultiProcessor, &GpuProfile::max_threads_per_multiprocessor},
    {cudaDevAttrMaxBlocksPerMultiprocessor, &GpuProfile::max_blocks_per_multiprocessor},
    {cudaDevAttrMaxSharedMemoryPerBlock, &GpuProfile::shared_bytes_per_block},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, &GpuProfile::shared_bytes_after_opt_in},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, &GpuProfile::shared_bytes_per_multiprocessor},
    {cudaDevAttrReservedSharedMemoryPerBlock, &GpuProfile::reserved_shared_bytes},
    {cudaDevAttrMaxRegistersPerBlock, &GpuProfile::registers_per_multiprocessor},
    {cudaDevAttrMaxRegistersPerMultiprocessor, &GpuProfile::registers_per_multiprocessor},
    {cudaDevAttrTotalConstantMemory, &GpuProfile::constant_bytes},
    {cudaDevAttrTextureAlignment, &GpuProfile::pitch_alignment},
    {cudaDevAttrSurfaceAlignment, &GpuProfile::pitch_alignment},
    {cudaDevAttrL2CacheSize, &GpuProfile::l2_cache_bytes},
    {cudaDevAttrMaxPersistingL2CacheSize, &GpuProfile::max_persisting_l2_bytes},
    {cudaDevAttrMaxAccessPolicyWindowSize, &GpuProfile::max_access_policy_window_bytes},
    {cudaDevAttrGlobalMemoryBusWidth, &GpuProfile::memory_bus_bits},
    {cudaDevAttrMemoryClockRate, &GpuProfile::memory_clock_kilohertz},
    {cudaDevAttrAsyncEngineCount, &GpuProfile::copy_engines},
};

// These follow from what Heddle models, whatever the GPU. An attribute in neither table is 0: the
// device has no textures, surfaces or clusters, and shares nothing with other processes.
constexpr std::pair<cudaDeviceAttr, int> kFixedAttributes[] = {
    {cudaDevAttrMaxPitch, INT32_MAX},
    {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrCanMapHostMemory, 1},
    {cudaDevAttrUnifiedAddressing, 1},
    {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1},
    {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrManagedMemory, 1},
    {cudaDevAttrConcurrentManagedAccess, 1},
    {cudaDevAttrComputePreemptionSupported, 1},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrCooperativeLaunch, 1},
    {cudaDevAttrHostRegisterSupported, 1},
    {cudaDevAttrMemoryPoolsSupported, 1},
    {cudaDevAttrNumaId, -1},
    {cudaDevAttrGpuOverlap, 1},
    {static_cast<cudaDeviceAttr>(102), 1},  // Virtual memory, which only the driver has a name for.
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrMemSyncDomainCount, 1},
    {cudaDevAttrClockRate, 1'000'000},  // In kilohertz: a kernel's clock ticks once a nanosecond.
};

constexpr std::pair<cudaLimit, size_t> kDefaultLimits[] = {
    {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
    {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
    {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0},
};

int bus_of(const Device& device) {
  return device.ordinal + 1;
}

}  // namespace

int attribute_of(const Device& device, cudaDeviceAttr attribute) {
  require(attribute > 0 && attribute < cudaDevAttrMax);
  if (attribute == cudaDevAttrPciBusId) return bus_of(device);
  for (const auto& [id, member] : kAttributesOfProfile) {
    if (id == attribute) return machine().gpu.*member;
  }
  for (const auto& [id, value] : kFixedAttributes) {
    if (id == attribute) return value;
  }
  return 0;
}

size_t limit_of(const Device& device, cudaLimit limit) {
  if (const auto set = device.limits.find(limit); set != device.limits.end()) return set->second;
  for (const auto& [id, value] : kDefaultLimits) {
    if (id == limit) return value;
  }
  fail(cudaErrorUnsupportedLimit);
}

void set_limit(Device& device, cudaLimit limit, size_t value) {
  limit_of(device, limit);
  require(limit != cudaLimitMallocHeapSize || device.heap_used == 0);
  device.limits[limit] = value;
}

std::array<char, 16> uuid_of(const Device& device) {
  std::array<char, 16> uuid = {"heddle"};
  uuid.back() = static_cast<char>(device.ordinal);
  return uuid;
}

std::string bus_id_of(const Device& device) {
  return fmt::format("0000:{:02X}:00.0", bus_of(device));
}

Device& device_with_bus_id(const char* text) {
  require(text != nullptr);
  for (Device& device : machine().devices) {
    if (strcasecmp(bus_id_of(device).c_str(), text) == 0) return device;
  }
  fail(cudaErrorInvalidDevice);
}

}  // namespace heddle::sim::device
