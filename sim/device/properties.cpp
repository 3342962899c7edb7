#include "sim/device/properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "sim/device/gpu_choice.hpp"
#include "sim/device/machine.hpp"

namespace heddle::sim::device {
namespace {

constexpr std::pair<cudaDeviceAttr, int GpuProfile::*> kAttributesOfProfile[] = {
    {cudaDevAttrComputeCapabilityMajor, &GpuProfile::major},
    {cudaDevAttrComputeCapabilityMinor, &GpuProfile::minor},
    {cudaDevAttrMultiProcessorCount, &GpuProfile::multiprocessors},
    {cudaDevAttrMaxThreadsPerMultiProcessor, &GpuProfile::max_threads_per_multiprocessor},
    {cudaDevAttrMaxBlocksPerMultiprocessor, &GpuProfile::max_blocks_per_multiprocessor},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, &GpuProfile::shared_bytes_per_multiprocessor},
    {cudaDevAttrReservedSharedMemoryPerBlock, &GpuProfile::reserved_shared_bytes},
    {cudaDevAttrL2CacheSize, &GpuProfile::l2_cache_bytes},
    {cudaDevAttrMaxPersistingL2CacheSize, &GpuProfile::max_persisting_l2_bytes},
    {cudaDevAttrMaxAccessPolicyWindowSize, &GpuProfile::max_access_policy_window_bytes},
    {cudaDevAttrGlobalMemoryBusWidth, &GpuProfile::memory_bus_bits},
    {cudaDevAttrMemoryClockRate, &GpuProfile::memory_clock_kilohertz},
    {cudaDevAttrAsyncEngineCount, &GpuProfile::copy_engines},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, &GpuProfile::single_to_double_speed},
};

// These are the same for every GPU. An attribute in no table is 0, as on a machine whose GPUs share
// nothing with other processes or with graphics, and cannot reach the host's ordinary memory.
constexpr std::pair<cudaDeviceAttr, int> kFixedAttributes[] = {
    {cudaDevAttrWarpSize, GpuProfile::warp_size},
    {cudaDevAttrMaxThreadsPerBlock, GpuProfile::max_threads_per_block},
    {cudaDevAttrMaxBlockDimX, GpuProfile::max_threads_per_block},
    {cudaDevAttrMaxBlockDimY, GpuProfile::max_threads_per_block},
    {cudaDevAttrMaxBlockDimZ, GpuProfile::max_block_depth},
    {cudaDevAttrMaxGridDimX, GpuProfile::max_grid_width},
    {cudaDevAttrMaxGridDimY, GpuProfile::max_grid_height},
    {cudaDevAttrMaxGridDimZ, GpuProfile::max_grid_height},
    {cudaDevAttrMaxSharedMemoryPerBlock, GpuProfile::shared_bytes_per_block},
    {cudaDevAttrMaxRegistersPerBlock, GpuProfile::registers_per_multiprocessor},
    {cudaDevAttrMaxRegistersPerMultiprocessor, GpuProfile::registers_per_multiprocessor},
    {cudaDevAttrTotalConstantMemory, GpuProfile::constant_bytes},
    {cudaDevAttrTextureAlignment, GpuProfile::pitch_alignment},
    {cudaDevAttrSurfaceAlignment, GpuProfile::pitch_alignment},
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
    {cudaDevAttrClockRate, 1'000'000},  // In kilohertz: a kernel's clock ticks once a nanosecond.
};

// Those of textures and surfaces are the same for every GPU too.
constexpr std::pair<cudaDeviceAttr, int> kTextureAttributes[] = {
    {cudaDevAttrMaxTexture1DWidth, 131'072},
    {cudaDevAttrMaxTexture2DWidth, 131'072},
    {cudaDevAttrMaxTexture2DHeight, 65'536},
    {cudaDevAttrMaxTexture3DWidth, 16'384},
    {cudaDevAttrMaxTexture3DHeight, 16'384},
    {cudaDevAttrMaxTexture3DDepth, 16'384},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32'768},
    {cudaDevAttrMaxTexture2DLayeredHeight, 32'768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture1DLayeredWidth, 32'768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture2DGatherWidth, 32'768},
    {cudaDevAttrMaxTexture2DGatherHeight, 32'768},
    {cudaDevAttrMaxTexture3DWidthAlt, 8192},
    {cudaDevAttrMaxTexture3DHeightAlt, 8192},
    {cudaDevAttrMaxTexture3DDepthAlt, 32'768},
    {cudaDevAttrMaxTextureCubemapWidth, 32'768},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, 32'768},
    {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxSurface1DWidth, 32'768},
    {cudaDevAttrMaxSurface2DWidth, 131'072},
    {cudaDevAttrMaxSurface2DHeight, 65'536},
    {cudaDevAttrMaxSurface3DWidth, 16'384},
    {cudaDevAttrMaxSurface3DHeight, 16'384},
    {cudaDevAttrMaxSurface3DDepth, 16'384},
    {cudaDevAttrMaxSurface1DLayeredWidth, 32'768},
    {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
    {cudaDevAttrMaxSurface2DLayeredWidth, 32'768},
    {cudaDevAttrMaxSurface2DLayeredHeight, 32'768},
    {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
    {cudaDevAttrMaxSurfaceCubemapWidth, 32'768},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32'768},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxTexture1DLinearWidth, 268'435'456},
    {cudaDevAttrMaxTexture2DLinearWidth, 131'072},
    {cudaDevAttrMaxTexture2DLinearHeight, 65'000},
    {cudaDevAttrMaxTexture2DLinearPitch, 2'097'120},
    {cudaDevAttrMaxTexture2DMipmappedWidth, 32'768},
    {cudaDevAttrMaxTexture2DMipmappedHeight, 32'768},
    {cudaDevAttrMaxTexture1DMipmappedWidth, 32'768},
};

int bus_of(const Device& device) {
  return device.ordinal + 1;
}

}  // namespace

int attribute_of(const Device& device, cudaDeviceAttr attribute) {
  require(attribute > 0 && attribute < cudaDevAttrMax);
  const GpuProfile& gpu = settled_gpu();
  const bool has_hopper_features = gpu.major >= 9 && !gpu.is_idealized;
  if (attribute == cudaDevAttrPciBusId) return bus_of(device);
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin) return gpu.shared_bytes_after_opt_in();
  if (attribute == cudaDevAttrClusterLaunch) return has_hopper_features ? 1 : 0;
  if (attribute == cudaDevAttrHostRegisterReadOnlySupported) return gpu.is_idealized ? 0 : 1;
  if (attribute == cudaDevAttrMemSyncDomainCount) return has_hopper_features ? 4 : 1;
  for (const auto& [id, member] : kAttributesOfProfile) {
    if (id == attribute) return gpu.*member;
  }
  for (const auto& [id, value] : kFixedAttributes) {
    if (id == attribute) return value;
  }
  for (const auto& [id, value] : kTextureAttributes) {
    if (id == attribute) return value;
  }
  return 0;
}

std::string name_of_device() {
  const GpuProfile& gpu = machine().gpu;
  return gpu.is_small || gpu.is_idealized ? "Heddle virtual GPU"
                                          : fmt::format("Heddle virtual {}", gpu.title);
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
  // It is domain:bus:device.function, of which the first or the last may be left out.
  const bool has_domain = std::ranges::count(std::string_view(text), ':') == 2;
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  unsigned function = 0;
  // NOLINTBEGIN(cert-err34-c): a number that is out of range names no device.
  require(has_domain ? std::sscanf(text, "%x:%x:%x.%x", &domain, &bus, &slot, &function) >= 3
                     : std::sscanf(text, "%x:%x.%x", &bus, &slot, &function) == 3);
  // NOLINTEND(cert-err34-c)
  for (Device& device : machine().devices) {
    if ((domain | slot | function) == 0 && std::cmp_equal(bus, bus_of(device))) return device;
  }
  fail(cudaErrorInvalidDevice);
}

}  // namespace heddle::sim::device
