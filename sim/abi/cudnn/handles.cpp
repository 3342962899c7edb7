// Handles, statuses and versions.
#include <fmt/core.h>

#include <array>

#include "sim/abi/cudnn/front.hpp"
#include "sim/device/driver.hpp"

namespace heddle::sim::cudnn {
namespace {

#define HEDDLE_STATUS(name)                    \
  std::pair {                                  \
    CUDNN_STATUS_##name, "CUDNN_STATUS_" #name \
  }
constexpr std::array kStatuses = {
    HEDDLE_STATUS(SUCCESS),
    HEDDLE_STATUS(NOT_INITIALIZED),
    HEDDLE_STATUS(BAD_PARAM),
    HEDDLE_STATUS(BAD_PARAM_NULL_POINTER),
    HEDDLE_STATUS(BAD_PARAM_MISALIGNED_POINTER),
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

device::HandleTable<Context>& contexts() {
  static constinit device::HandleTable<Context>* table = nullptr;
  if (table == nullptr) {
    table = new device::HandleTable<Context>(kind_of(LibraryHandle::kCudnn), "cuDNN handle",
                                             cudaErrorInvalidValue);
  }
  return *table;
}

cudnnStatus_t status_of(cudaError_t code) {
  if (code == cudaErrorMemoryAllocation) {
    return CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
  }
  if (code == cudaErrorInvalidValue) return CUDNN_STATUS_BAD_PARAM;
  if (code == cudaErrorInvalidResourceHandle) return CUDNN_STATUS_BAD_PARAM_STREAM_MISMATCH;
  return CUDNN_STATUS_EXECUTION_FAILED_CUDART;
}

}  // namespace

void refuse_option(std::string_view option) {
  refuse(fmt::format("{} with {}", device::this_thread().call, option));
}

cudnnStatus_t run_call(std::string_view name, CallType type, const std::function<void()>& body) {
  return device::library_call(name, type, status_of, [&] {
    if (type == CallType::kPassive) device::this_thread().site = sites().here();
    try {
      body();
      return CUDNN_STATUS_SUCCESS;
    } catch (const Failure& failure) {
      // Asking for an algorithm is the usual way to learn whether it applies.
      if (failure.status != CUDNN_STATUS_NOT_SUPPORTED || type == CallType::kDevice) {
        note(fmt::format("{} returned {}, because {}.", name, cudnnGetErrorString(failure.status),
                         failure.why));
      }
      return failure.status;
    }
  });
}

Context& context_named(cudnnHandle_t handle) {
  return contexts().get(handle);
}

}  // namespace heddle::sim::cudnn

HEDDLE_EXPORT cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return run_call("cudnnCreate", CallType::kDevice, [handle] {
    cudnnHandle_t& result = required(handle);
    result = contexts().create().handle<cudnnHandle_t>();
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return run_call("cudnnDestroy", CallType::kRecovery, [handle] {
    if (handle == nullptr) return;
    const bool failed = context_named(handle).close();
    require(!failed, "the device has failed", CUDNN_STATUS_INTERNAL_ERROR);
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return call("cudnnSetStream", handle, [&](Context& self) {
    device::stream_named(stream);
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
