// cuDNN 8 has the calls and structs of 9, but fewer statuses, with other numbers.
#include <array>

#include "sim/abi/cudnn/front.hpp"
#include "sim/abi/older_version.hpp"

namespace heddle::sim::cudnn {
namespace {

struct ProgramsVersion {
  bool is_eight = false;  // It has made a handle through libcudnn.so.8.
};

// By their numbers in cuDNN 8.
constexpr std::array kOlderStatuses = {
    "CUDNN_STATUS_SUCCESS",       "CUDNN_STATUS_NOT_INITIALIZED", "CUDNN_STATUS_ALLOC_FAILED",
    "CUDNN_STATUS_BAD_PARAM",     "CUDNN_STATUS_INTERNAL_ERROR",  "CUDNN_STATUS_INVALID_VALUE",
    "CUDNN_STATUS_ARCH_MISMATCH", "CUDNN_STATUS_MAPPING_ERROR",   "CUDNN_STATUS_EXECUTION_FAILED",
    "CUDNN_STATUS_NOT_SUPPORTED"};

int older_number_of(int status) {
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) return 2;
  switch (CUDNN_STATUS_CATEGORY(status)) {
    case CUDNN_STATUS_SUCCESS:
      return status;  // Also any that has cuDNN 8's number already.
    case CUDNN_STATUS_BAD_PARAM:
      return 3;
    case CUDNN_STATUS_NOT_SUPPORTED:
      return 9;
    case CUDNN_STATUS_INTERNAL_ERROR:
      return 4;
    case CUDNN_STATUS_EXECUTION_FAILED:
      return 8;
    default:
      return 1;
  }
}

}  // namespace

cudnnStatus_t in_programs_version(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return status;
  const SimulatorScope scope;
  return state<ProgramsVersion>().is_eight ? static_cast<cudnnStatus_t>(older_number_of(status))
                                           : status;
}

}  // namespace heddle::sim::cudnn

HEDDLE_OLDER(8, cudnnStatus_t, cudnnCreate)(cudnnHandle_t* handle) {
  const SimulatorScope scope;
  state<ProgramsVersion>().is_eight = true;
  return cudnnCreate(handle);
}

HEDDLE_OLDER(8, const char*, cudnnGetErrorString)(int status) {
  const size_t number = older_number_of(status);
  return number < kOlderStatuses.size() ? kOlderStatuses[number] : "CUDNN_UNKNOWN_STATUS";
}

HEDDLE_OLDER(8, size_t, cudnnGetVersion)() {
  return 8907;
}

HEDDLE_OLDER(8, cudnnStatus_t, cudnnGetProperty)(libraryPropertyType type, int* value) {
  const cudnnStatus_t status = cudnnGetProperty(type, value);
  if (status == CUDNN_STATUS_SUCCESS) *value = std::array{8, 9, 7}[type];
  return status;
}
