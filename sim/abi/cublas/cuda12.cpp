// The cuBLAS of CUDA 12 differs from that of 13 only in its number, which is 12.9.1.
#include <array>

#include "sim/abi/cublas/front.hpp"
#include "sim/abi/older_version.hpp"

constexpr int kOlderCublasVersion = 120901;

HEDDLE_OLDER(12, cublasStatus_t, cublasGetVersion_v2)(cublasHandle_t /*handle*/, int* version) {
  return run_call("cublasGetVersion", CallType::kPassive,
                  [&] { required(version) = kOlderCublasVersion; });
}

HEDDLE_OLDER(12, cublasStatus_t, cublasGetProperty)(libraryPropertyType type, int* value) {
  const cublasStatus_t status = cublasGetProperty(type, value);
  if (status == CUBLAS_STATUS_SUCCESS) *value = std::array{12, 9, 1}[type];
  return status;
}

HEDDLE_OLDER(12, size_t, cublasGetCudartVersion)() {
  return 12090;
}

HEDDLE_OLDER(12, cublasStatus_t, cublasLtGetProperty)(libraryPropertyType type, int* value) {
  return cublasGetProperty_so12(type, value);
}

HEDDLE_OLDER(12, size_t, cublasLtGetVersion)() {
  return kOlderCublasVersion;
}

HEDDLE_OLDER(12, size_t, cublasLtGetCudartVersion)() {
  return cublasGetCudartVersion_so12();
}
