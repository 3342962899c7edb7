#include "sim/device/error.hpp"

#include <cuda.h>

#include <algorithm>
#include <iterator>

namespace heddle::sim::device {
namespace {

struct Wording {
  cudaError_t code;
  const char* name;
  const char* text;
};

// Every code that the virtual device returns, and those that libraries commonly make up themselves.
#define HEDDLE_ERROR(code, text) \
  { code, #code, text }
constexpr Wording kWordings[] = {
    HEDDLE_ERROR(cudaSuccess, "no error"),
    HEDDLE_ERROR(cudaErrorInvalidValue, "invalid argument"),
    HEDDLE_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    HEDDLE_ERROR(cudaErrorInitializationError, "initialization error"),
    HEDDLE_ERROR(cudaErrorCudartUnloading, "driver shutting down"),
    HEDDLE_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    HEDDLE_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    HEDDLE_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    HEDDLE_ERROR(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    HEDDLE_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    HEDDLE_ERROR(cudaErrorInsufficientDriver,
                 "CUDA driver version is insufficient for CUDA runtime version"),
    HEDDLE_ERROR(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"),
    HEDDLE_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    HEDDLE_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    HEDDLE_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    HEDDLE_ERROR(cudaErrorDeviceUninitialized, "invalid device context"),
    HEDDLE_ERROR(cudaErrorContextIsDestroyed, "context is destroyed"),
    HEDDLE_ERROR(cudaErrorFileNotFound, "file not found"),
    HEDDLE_ERROR(cudaErrorNoKernelImageForDevice,
                 "no kernel image is available for execution on the device"),
    HEDDLE_ERROR(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
    HEDDLE_ERROR(cudaErrorPeerAccessUnsupported,
                 "peer access is not supported between these two devices"),
    HEDDLE_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    HEDDLE_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    HEDDLE_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    HEDDLE_ERROR(cudaErrorNotReady, "device not ready"),
    HEDDLE_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    HEDDLE_ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    HEDDLE_ERROR(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
    HEDDLE_ERROR(cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    HEDDLE_ERROR(cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    HEDDLE_ERROR(cudaErrorAssert, "device-side assert triggered"),
    HEDDLE_ERROR(cudaErrorHostMemoryAlreadyRegistered,
                 "part or all of the requested memory range is already mapped"),
    HEDDLE_ERROR(cudaErrorHostMemoryNotRegistered,
                 "pointer does not correspond to a registered memory region"),
    HEDDLE_ERROR(cudaErrorHardwareStackError, "hardware stack error"),
    HEDDLE_ERROR(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
    HEDDLE_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    HEDDLE_ERROR(cudaErrorInvalidAddressSpace,
                 "operation not supported on global/shared address space"),
    HEDDLE_ERROR(cudaErrorInvalidPc, "invalid program counter"),
    HEDDLE_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    HEDDLE_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    HEDDLE_ERROR(cudaErrorNotPermitted, "operation not permitted"),
    HEDDLE_ERROR(cudaErrorNotSupported, "operation not supported"),
    HEDDLE_ERROR(cudaErrorStreamCaptureUnsupported,
                 "operation not permitted when stream is capturing"),
    HEDDLE_ERROR(cudaErrorStreamCaptureInvalidated,
                 "operation failed due to a previous error during capture"),
    HEDDLE_ERROR(cudaErrorStreamCaptureMerge,
                 "operation would result in a merge of separate capture sequences"),
    HEDDLE_ERROR(cudaErrorStreamCaptureUnmatched,
                 "capture was not ended in the same stream as it began"),
    HEDDLE_ERROR(cudaErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    HEDDLE_ERROR(cudaErrorStreamCaptureIsolation,
                 "dependency created on uncaptured work in another stream"),
    HEDDLE_ERROR(cudaErrorStreamCaptureImplicit,
                 "operation would make the legacy stream depend on a capturing blocking stream"),
    HEDDLE_ERROR(cudaErrorCapturedEvent,
                 "operation not permitted on an event last recorded in a capturing stream"),
    HEDDLE_ERROR(cudaErrorStreamCaptureWrongThread,
                 "attempt to terminate a thread-local capture sequence from another thread"),
    HEDDLE_ERROR(cudaErrorGraphExecUpdateFailure,
                 "the graph update was not performed because it included changes which violated "
                 "constraints specific to instantiated graph update"),
    HEDDLE_ERROR(cudaErrorUnknown, "unknown error"),
};
#undef HEDDLE_ERROR

#define HEDDLE_ERROR(name) \
  { CUDA_ERROR_##name, "CUDA_ERROR_" #name }
constexpr std::pair<int, const char*> kDriverNames[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS"},
    HEDDLE_ERROR(INVALID_VALUE),
    HEDDLE_ERROR(OUT_OF_MEMORY),
    HEDDLE_ERROR(NOT_INITIALIZED),
    HEDDLE_ERROR(DEINITIALIZED),
    HEDDLE_ERROR(NO_DEVICE),
    HEDDLE_ERROR(INVALID_DEVICE),
    HEDDLE_ERROR(INVALID_CONTEXT),
    HEDDLE_ERROR(NO_BINARY_FOR_GPU),
    HEDDLE_ERROR(UNSUPPORTED_LIMIT),
    HEDDLE_ERROR(PEER_ACCESS_UNSUPPORTED),
    HEDDLE_ERROR(FILE_NOT_FOUND),
    HEDDLE_ERROR(INVALID_HANDLE),
    HEDDLE_ERROR(ILLEGAL_STATE),
    HEDDLE_ERROR(NOT_FOUND),
    HEDDLE_ERROR(NOT_READY),
    HEDDLE_ERROR(ILLEGAL_ADDRESS),
    HEDDLE_ERROR(PEER_ACCESS_ALREADY_ENABLED),
    HEDDLE_ERROR(PEER_ACCESS_NOT_ENABLED),
    HEDDLE_ERROR(CONTEXT_IS_DESTROYED),
    HEDDLE_ERROR(ASSERT),
    HEDDLE_ERROR(HOST_MEMORY_ALREADY_REGISTERED),
    HEDDLE_ERROR(HOST_MEMORY_NOT_REGISTERED),
    HEDDLE_ERROR(HARDWARE_STACK_ERROR),
    HEDDLE_ERROR(ILLEGAL_INSTRUCTION),
    HEDDLE_ERROR(MISALIGNED_ADDRESS),
    HEDDLE_ERROR(INVALID_ADDRESS_SPACE),
    HEDDLE_ERROR(INVALID_PC),
    HEDDLE_ERROR(LAUNCH_FAILED),
    HEDDLE_ERROR(COOPERATIVE_LAUNCH_TOO_LARGE),
    HEDDLE_ERROR(NOT_PERMITTED),
    HEDDLE_ERROR(NOT_SUPPORTED),
    HEDDLE_ERROR(STREAM_CAPTURE_UNSUPPORTED),
    HEDDLE_ERROR(STREAM_CAPTURE_INVALIDATED),
    HEDDLE_ERROR(STREAM_CAPTURE_MERGE),
    HEDDLE_ERROR(STREAM_CAPTURE_UNMATCHED),
    HEDDLE_ERROR(STREAM_CAPTURE_UNJOINED),
    HEDDLE_ERROR(STREAM_CAPTURE_ISOLATION),
    HEDDLE_ERROR(STREAM_CAPTURE_IMPLICIT),
    HEDDLE_ERROR(CAPTURED_EVENT),
    HEDDLE_ERROR(STREAM_CAPTURE_WRONG_THREAD),
    HEDDLE_ERROR(UNKNOWN),
};
#undef HEDDLE_ERROR

Wording wording_of(cudaError_t code) {
  const auto* wording = std::ranges::find(kWordings, code, &Wording::code);
  if (wording != std::end(kWordings)) return *wording;
  return {code, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

const char* error_name(cudaError_t code) {
  return wording_of(code).name;
}

const char* error_text(cudaError_t code) {
  return wording_of(code).text;
}

cudaError_t as_driver_error(cudaError_t code) {
  if (code == cudaErrorInvalidDeviceFunction) return cudaErrorInvalidResourceHandle;
  return code > cudaErrorCudartUnloading && code < cudaErrorNoDevice ? cudaErrorInvalidValue : code;
}

const char* driver_error_name(cudaError_t code) {
  for (const auto& [number, name] : kDriverNames) {
    if (number == code) return name;
  }
  return nullptr;
}

}  // namespace heddle::sim::device
