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
  kDevice,    // Acts on the current device, or on the driver's books.
  kQuery,     // Asks whether work has finished, so its order against any step matters.
  kRecovery,  // Like kDevice, but goes on after a fault and after the runtime has unloaded.
};

// Throws CudaError if the call may not be made. `name` must be static text.
void enter_call(std::string_view name, CallType type);
// Makes `code` the thread's last error, and returns it.
cudaError_t leave_failed_call(cudaError_t code);

// Runs `body` as the runtime call `name`. It returns nothing, or a status that is no error.
template <typename Body>
cudaError_t call(std::string_view name, CallType type, const Body& body) {
  const SimulatorScope scope;
  cudaError_t code = cudaSuccess;
  try {
    enter_call(name, type);
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return body();
    }
  } catch (const CudaError& error) {
    code = error.code;
  }
  return leave_failed_call(code);
}

template <typename Body>
cudaError_t call(std::string_view name, const Body& body) {
  return call(name, CallType::kDevice, body);
}

}  // namespace heddle::sim::device
