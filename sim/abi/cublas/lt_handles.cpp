// cuBLASLt's handles, statuses and versions.
#include "sim/abi/cublas/lt.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::cublas {
namespace {

struct LtContext : Context {
  LtContext() : Context(device::current_device()) {}
};

constexpr HandleType<cublasLtHandle_t, LtContext> kLtHandles{"cuBLASLt handle"};

// The model keeps no such cache, and only remembers the setting.
struct HeuristicsCache {
  size_t capacity = 8192;
};

}  // namespace

const Context& context_of(cublasLtHandle_t handle) {
  if (kHandles.knows(handle)) return kHandles.get(reinterpret_cast<cublasHandle_t>(handle));
  return kLtHandles.get(handle);
}

}  // namespace heddle::sim::cublas

HEDDLE_EXPORT cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return lt_call("cublasLtCreate", CallType::kDevice, [handle] {
    cublasLtHandle_t& result = required(handle);
    result = kLtHandles.create();
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return lt_call("cublasLtDestroy", CallType::kRecovery, [handle] {
    require(handle != nullptr, "the handle is null");
    kLtHandles.destroy(handle).close();
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtHeuristicsCacheGetCapacity(size_t* capacity) {
  return lt_call("cublasLtHeuristicsCacheGetCapacity", CallType::kPassive,
                 [capacity] { required(capacity) = state<HeuristicsCache>().capacity; });
}

HEDDLE_EXPORT cublasStatus_t cublasLtHeuristicsCacheSetCapacity(size_t capacity) {
  return lt_call("cublasLtHeuristicsCacheSetCapacity", CallType::kPassive,
                 [capacity] { state<HeuristicsCache>().capacity = capacity; });
}

HEDDLE_EXPORT cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int* value) {
  return cublasGetProperty(type, value);
}

HEDDLE_EXPORT size_t cublasLtGetVersion() {
  return CUBLAS_VERSION;
}

HEDDLE_EXPORT size_t cublasLtGetCudartVersion() {
  return CUDART_VERSION;
}

HEDDLE_EXPORT const char* cublasLtGetStatusName(cublasStatus_t status) {
  return cublasGetStatusName(status);
}

HEDDLE_EXPORT const char* cublasLtGetStatusString(cublasStatus_t status) {
  return cublasGetStatusString(status);
}
