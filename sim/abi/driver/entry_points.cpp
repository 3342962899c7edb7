// Looking up the driver's functions by name and version.
#include <dlfcn.h>

#include <algorithm>
#include <string>

#include "sim/abi/driver/front.hpp"

namespace {

struct Revision {
  std::string_view name;
  int since;
};

// From cudaTypedefs.h. Any other numbered name came with CUDA 3.2 or 4, or is refused in every
// form.
constexpr int kOldRevisions = 3020;
constexpr Revision kRevisions[] = {
    {"cuCtxCreate_v3", 11040},        {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},     {"cuCtxSynchronize_v2", 13000},
    {"cuEventElapsedTime_v2", 12080}, {"cuGetProcAddress_v2", 12000},
    {"cuMemAdvise_v2", 12020},        {"cuMemPrefetchAsync_v2", 12020},
    {"cuMemcpyBatchAsync_v2", 13000}, {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
};
constexpr int kNewestRevision = 4;

// A function of the simulator's, or else the stand-in's refusal of it.
void* driver_symbol(const std::string& name) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name.c_str());
  // The second call frees the message, which the program must not find.
  if (function == nullptr && dlerror() != nullptr) dlerror();
  return function;
}

void* entry_point(const std::string& base, int version, bool per_thread) {
  if (!base.starts_with("cu") || base.starts_with("cuda") || base.find('_') != std::string::npos) {
    return nullptr;
  }
  for (int revision = kNewestRevision; revision > 0; --revision) {
    const std::string name = revision == 1 ? base : base + "_v" + std::to_string(revision);
    const auto* known = std::ranges::find(kRevisions, name, &Revision::name);
    if (revision > 1 && version < (known != std::end(kRevisions) ? known->since : kOldRevisions)) {
      continue;
    }
    for (const char* suffix : {"_ptsz", "_ptds"}) {
      if (void* twin = per_thread ? driver_symbol(name + suffix) : nullptr) return twin;
    }
    if (void* function = driver_symbol(name)) return function;
  }
  return nullptr;
}

// A name that is not found is no error. The driver and the runtime number their flags and statuses
// alike.
template <typename Status>
bool look_up(const char* name, void** function, int version, uint64_t flags, Status* status) {
  const SimulatorScope scope;
  if (name == nullptr || function == nullptr || version > CUDA_VERSION ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    return false;
  }
  *function = entry_point(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  if (status != nullptr) {
    *status = static_cast<Status>(*function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                                                       : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  }
  return true;
}

unsigned long long per_thread_by_default(unsigned long long flags) {
  if (flags == cudaEnableDefault) return cudaEnablePerThreadDefaultStream;
  return flags;
}

}  // namespace

HEDDLE_EXPORT CUresult cuGetProcAddress(const char* name, void** function, int version,
                                        cuuint64_t flags, CUdriverProcAddressQueryResult* status) {
  return look_up(name, function, version, flags, status) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// As CUDA 11 had it.
HEDDLE_EXPORT CUresult first_get_proc_address(const char*, void**, int,
                                              cuuint64_t) asm("cuGetProcAddress");
CUresult first_get_proc_address(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

HEDDLE_EXPORT cudaError_t cudaGetDriverEntryPointByVersion(
    const char* name, void** function, unsigned version, unsigned long long flags,
    cudaDriverEntryPointQueryResult* status) {
  return call(__func__, CallType::kLocal,
              [&] { require(look_up(name, function, static_cast<int>(version), flags, status)); });
}
HEDDLE_PER_THREAD(cudaGetDriverEntryPointByVersion,
                  (const char* name, void** function, unsigned version, unsigned long long flags,
                   cudaDriverEntryPointQueryResult* status),
                  name, function, version, per_thread_by_default(flags), status)

HEDDLE_EXPORT cudaError_t cudaGetDriverEntryPoint(const char* name, void** function,
                                                  unsigned long long flags,
                                                  cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

HEDDLE_EXPORT cudaError_t cudaGetDriverEntryPoint_ptsz(const char* name, void** function,
                                                       unsigned long long flags,
                                                       cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion_ptsz(name, function, CUDART_VERSION, flags, status);
}
