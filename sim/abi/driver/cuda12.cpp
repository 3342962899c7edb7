// The forms of calls that CUDA 12's header names, where 13's names a numbered one. Each passes its
// arguments on.
#include "sim/abi/driver/front.hpp"
#include "sim/abi/older_version.hpp"

namespace {

CUmemLocation driver_location(CUdevice device) {
  return device == CU_DEVICE_CPU ? CUmemLocation{CU_MEM_LOCATION_TYPE_HOST, 0}
                                 : CUmemLocation{CU_MEM_LOCATION_TYPE_DEVICE, device};
}

}  // namespace

HEDDLE_ALSO_NAMED(cuDeviceGetUuid, cuDeviceGetUuid_v2);

// The header turns these names into the numbered ones, so each gets its symbol by a label.
HEDDLE_EXPORT CUresult older_advise(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                                    CUdevice device) asm("cuMemAdvise");
CUresult older_advise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice device) {
  return cuMemAdvise(address, bytes, advice, driver_location(device));
}

HEDDLE_EXPORT CUresult older_prefetch(CUdeviceptr address, size_t bytes, CUdevice device,
                                      CUstream stream) asm("cuMemPrefetchAsync");
CUresult older_prefetch(CUdeviceptr address, size_t bytes, CUdevice device, CUstream stream) {
  return cuMemPrefetchAsync(address, bytes, driver_location(device), 0, stream);
}

HEDDLE_EXPORT CUresult cuMemPrefetchAsync_ptsz(CUdeviceptr address, size_t bytes, CUdevice device,
                                               CUstream stream) {
  return older_prefetch(address, bytes, device, or_per_thread(stream));
}

// SIZE_MAX says that an error is not that of a particular copy.
HEDDLE_EXPORT CUresult older_batch(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes, size_t count,
                                   CUmemcpyAttributes* attributes, size_t* starts, size_t sets,
                                   size_t* failed, CUstream stream) asm("cuMemcpyBatchAsync");
CUresult older_batch(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes, size_t count,
                     CUmemcpyAttributes* attributes, size_t* starts, size_t sets, size_t* failed,
                     CUstream stream) {
  const CUresult status =
      cuMemcpyBatchAsync(to, from, bytes, count, attributes, starts, sets, stream);
  if (status != CUDA_SUCCESS && failed != nullptr) *failed = SIZE_MAX;
  return status;
}

HEDDLE_EXPORT CUresult cuMemcpyBatchAsync_ptsz(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes,
                                               size_t count, CUmemcpyAttributes* attributes,
                                               size_t* starts, size_t sets, size_t* failed,
                                               CUstream stream) {
  return older_batch(to, from, bytes, count, attributes, starts, sets, failed,
                     or_per_thread(stream));
}

HEDDLE_EXPORT CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* affinities,
                                      int count, unsigned flags, CUdevice device) {
  CUctxCreateParams parameters = {affinities, count};
  return cuCtxCreate(context, &parameters, flags, device);
}
