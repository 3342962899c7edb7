// Handles, statuses and versions.
#include <array>

#include "sim/abi/cudnn/front.hpp"
#include "sim/device/ordering.hpp"

namespace heddle::sim::cudnn {
namespace {

struct StatusName {
  cudnnStatus_t status;
  const char* name;
};

#define HEDDLE_STATUS(name)                    \
  StatusName {                                 \
    CUDNN_STATUS_##name, "CUDNN_STATUS_" #name \
  }
constexpr std::array kStatuses = {
    HEDDLE_STATUS(SUCCESS),
    HEDDLE_STATUS(NOT_INITIALIZED),
    HEDDLE_STATUS(BAD_PARAM),
    HEDDLE_STATUS(BAD_PARAM_NULL_POINTER),
    HEDDLE_STATUS(BAD_PARAM_MISALIGNED_POINTER),
    HEDDLE_STATUS(BAD_PARAM_NOT_FINALIZED),
    HEDDLE_STATUS(BAD_PARAM_ATTRIBUTE_TYPE),
    HEDDLE_STATUS(BAD_PARAM_OUT_OF_BOUND),
    HEDDLE_STATUS(BAD_PARAM_SIZE_INSUFFICIENT),
    HEDDLE_STATUS(BAD_PARAM_STREAM_MISMATCH),
    HEDDLE_STATUS(BAD_PARAM_SHAPE_MISMATCH),
    HEDDLE_STATUS(NOT_SUPPORTED),
    HEDDLE_STATUS(NOT_SUPPORTED_SHAPE),
    HEDDLE_STATUS(NOT_SUPPORTED_DATA_TYPE),
    HEDDLE_STATUS(NOT_SUPPORTED_LAYOUT),
    HEDDLE_STATUS(INTERNAL_ERROR),
    HEDDLE_STATUS(INTERNAL_ERROR_HOST_ALLOCATION_FAILED),
    HEDDLE_STATUS(INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED),
    HEDDLE_STATUS(EXECUTION_FAILED),
    HEDDLE_STATUS(EXECUTION_FAILED_CUDA_DRIVER),
    HEDDLE_STATUS(EXECUTION_FAILED_CUBLAS),
    HEDDLE_STATUS(EXECUTION_FAILED_CUDART),
};
#undef HEDDLE_STATUS
static_assert(row_agrees_with(kLibrary, kStatuses));

}  // namespace
}  // namespace heddle::sim::cudnn

HEDDLE_EXPORT cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return run_call("cudnnCreate", CallType::kDevice, [handle] {
    cudnnHandle_t& result = required(handle);
    result = kHandles.create();
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return run_call("cudnnDestroy", CallType::kRecovery, [handle] {
    if (handle == nullptr) return;
    const bool failed = kHandles.destroy(handle).close();
    require(!failed, "the device has failed", kInternalError);
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return call("cudnnSetStream", handle, [&](Context& self) {
    device::stream_named(stream);  // Fails the call for a bad stream.
    self.stream_handle = stream;
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* stream) {
  return call("cudnnGetStream", handle,
              [&](Context& self) { required(stream) = self.stream_handle; });
}

HEDDLE_EXPORT const char* cudnnGetErrorString(cudnnStatus_t status) {
  for (const auto& [known, name] : kStatuses) {
    if (known == status) return name;
  }
  return "CUDNN_UNKNOWN_STATUS";
}

// cudnn-frontend asks after every failure. The reasons are in the report's notes.
HEDDLE_EXPORT void cudnnGetLastErrorString(char* message, size_t room) {
  if (message != nullptr && room > 0) *message = '\0';
}

HEDDLE_EXPORT size_t cudnnGetVersion() {
  return CUDNN_VERSION;
}

HEDDLE_EXPORT size_t cudnnGetCudartVersion() {
  return CUDART_VERSION;
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetProperty(libraryPropertyType type, int* value) {
  return call("cudnnGetProperty", [&] {
    constexpr std::array kParts = {CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL};
    require(static_cast<size_t>(type) < kParts.size(), "there is no such property");
    required(value) = kParts[type];
  });
}
