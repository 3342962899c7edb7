// What every CUDA call does on its way in and out: the scheduling point, the rules about where and
// when it may be made, and the thread's last error.
#pragma once

#include <string_view>

#include "sim/core/world.hpp"
#include "sim/device/error.hpp"

namespace heddle::sim::device {

enum class CallType : uint8_t {
  kPassive,   // Needs no runtime: it may be made anywhere, at any time.
  kLocal,     // Involves nothing that others change. No scheduling point; works after a fault.
  kDevice,    // Acts on the current device, or on state that all threads share.
  kQuery,     // Asks whether work has finished, so its order against any step matters.
  kRecovery,  // Like kDevice, but goes on after a fault and after the runtime has unloaded.
};

// Only the runtime makes a context current by itself, and only the runtime has a last error.
enum class Api : uint8_t { kRuntime, kDriver };

// Throws CudaError if the call may not be made. `name` must be static text.
void enter_call(std::string_view name, CallType type, Api api = Api::kRuntime);
// Records that the call has failed with `code`, and returns that.
cudaError_t leave_failed_call(cudaError_t code, Api api);

// Runs `body` as the call `name`. The body returns nothing, or a status that is no error, such as
// cudaErrorNotReady. It fails by throwing CudaError.
template <typename Body>
cudaError_t call(std::string_view name, CallType type, const Body& body, Api api = Api::kRuntime) {
  const SimulatorScope scope;
  cudaError_t code = cudaSuccess;
  try {
    enter_call(name, type, api);
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return body();
    }
  } catch (const CudaError& error) {
    code = error.code;
  }
  return leave_failed_call(code, api);
}

template <typename Body>
cudaError_t call(std::string_view name, const Body& body) {
  return call(name, CallType::kDevice, body);
}

}  // namespace heddle::sim::device
