// cudaDeviceProp, whose layout changes between versions of CUDA.
#include "sim/device/properties.hpp"

#include <algorithm>

#include "sim/abi/cudart/front.hpp"

namespace {

cudaDeviceProp properties_of(const Device& device) {
  cudaDeviceProp all{};
  const auto copy = [&](cudaDeviceAttr attribute, auto& field) {
    field = attribute_of(device, attribute);
  };
  copy(cudaDevAttrComputeCapabilityMajor, all.major);
  copy(cudaDevAttrComputeCapabilityMinor, all.minor);
  copy(cudaDevAttrMultiProcessorCount, all.multiProcessorCount);
  copy(cudaDevAttrWarpSize, all.warpSize);
  copy(cudaDevAttrMaxThreadsPerBlock, all.maxThreadsPerBlock);
  copy(cudaDevAttrMaxBlockDimX, all.maxThreadsDim[0]);
  copy(cudaDevAttrMaxBlockDimY, all.maxThreadsDim[1]);
  copy(cudaDevAttrMaxBlockDimZ, all.maxThreadsDim[2]);
  copy(cudaDevAttrMaxGridDimX, all.maxGridSize[0]);
  copy(cudaDevAttrMaxGridDimY, all.maxGridSize[1]);
  copy(cudaDevAttrMaxGridDimZ, all.maxGridSize[2]);
  copy(cudaDevAttrMaxThreadsPerMultiProcessor, all.maxThreadsPerMultiProcessor);
  copy(cudaDevAttrMaxBlocksPerMultiprocessor, all.maxBlocksPerMultiProcessor);
  copy(cudaDevAttrMaxSharedMemoryPerBlock, all.sharedMemPerBlock);
  copy(cudaDevAttrMaxSharedMemoryPerBlockOptin, all.sharedMemPerBlockOptin);
  copy(cudaDevAttrMaxSharedMemoryPerMultiprocessor, all.sharedMemPerMultiprocessor);
  copy(cudaDevAttrReservedSharedMemoryPerBlock, all.reservedSharedMemPerBlock);
  copy(cudaDevAttrMaxRegistersPerBlock, all.regsPerBlock);
  copy(cudaDevAttrMaxRegistersPerMultiprocessor, all.regsPerMultiprocessor);
  copy(cudaDevAttrTotalConstantMemory, all.totalConstMem);
  copy(cudaDevAttrMaxPitch, all.memPitch);
  copy(cudaDevAttrTextureAlignment, all.textureAlignment);
  copy(cudaDevAttrTexturePitchAlignment, all.texturePitchAlignment);
  copy(cudaDevAttrSurfaceAlignment, all.surfaceAlignment);
  copy(cudaDevAttrL2CacheSize, all.l2CacheSize);
  copy(cudaDevAttrMaxPersistingL2CacheSize, all.persistingL2CacheMaxSize);
  copy(cudaDevAttrMaxAccessPolicyWindowSize, all.accessPolicyMaxWindowSize);
  copy(cudaDevAttrGlobalMemoryBusWidth, all.memoryBusWidth);
  copy(cudaDevAttrAsyncEngineCount, all.asyncEngineCount);
  copy(cudaDevAttrConcurrentKernels, all.concurrentKernels);
  copy(cudaDevAttrCanMapHostMemory, all.canMapHostMemory);
  copy(cudaDevAttrUnifiedAddressing, all.unifiedAddressing);
  copy(cudaDevAttrStreamPrioritiesSupported, all.streamPrioritiesSupported);
  copy(cudaDevAttrGlobalL1CacheSupported, all.globalL1CacheSupported);
  copy(cudaDevAttrLocalL1CacheSupported, all.localL1CacheSupported);
  copy(cudaDevAttrManagedMemory, all.managedMemory);
  copy(cudaDevAttrConcurrentManagedAccess, all.concurrentManagedAccess);
  copy(cudaDevAttrComputePreemptionSupported, all.computePreemptionSupported);
  copy(cudaDevAttrCanUseHostPointerForRegisteredMem, all.canUseHostPointerForRegisteredMem);
  copy(cudaDevAttrCooperativeLaunch, all.cooperativeLaunch);
  copy(cudaDevAttrHostRegisterSupported, all.hostRegisterSupported);
  copy(cudaDevAttrMemoryPoolsSupported, all.memoryPoolsSupported);
  copy(cudaDevAttrNumaId, all.deviceNumaId);
  copy(cudaDevAttrPciBusId, all.pciBusID);
  machine().gpu.name.copy(all.name, sizeof all.name - 1);
  std::ranges::copy(uuid_of(device), all.uuid.bytes);
  all.totalGlobalMem = settings().device_memory;
  return all;
}

}  // namespace

HEDDLE_EXPORT cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call(__func__, CallType::kLocal,
              [&] { required(properties) = properties_of(device_numbered(device)); });
}
