// What every file of the CUDA driver's front includes. Most driver calls are a runtime call under
// another name: the two share their handles, and nearly all their numbers.
#pragma once

#include <cuda.h>

#include "sim/abi/cudart/front.hpp"

namespace heddle::sim::device {

// What must be there before a call.
struct Needs {
  bool context = false;       // Otherwise only cuInit.
  CUstream stream = nullptr;  // A created stream brings its own context.
};
inline constexpr Needs kInit = {};
inline constexpr Needs kContext = {true};

// While one exists, the thread's runtime calls bear the driver call's name, and leave the runtime's
// own state alone.
class DriverCall {
 public:
  DriverCall(const char* name, Needs needs);
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall();

  // `body` returns a runtime's status.
  template <typename Body>
  CUresult run(const Body& body) const {
    return static_cast<CUresult>(as_driver_error(refusal_ != cudaSuccess ? refuse_call() : body()));
  }

 private:
  cudaError_t refuse_call() const;

  SimulatorScope scope_;
  cudaError_t refusal_ = cudaSuccess;
  std::optional<int> outer_device_;
};

// For a driver call that has no counterpart. `body` is as for `call`.
template <typename Body>
CUresult driver_call(const char* name, Needs needs, const Body& body,
                     CallType type = CallType::kDevice) {
  return DriverCall(name, needs).run([&] { return call(name, type, body); });
}

inline void* pointer_to(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);
}

inline void** pointer_to(CUdeviceptr* address) {
  return reinterpret_cast<void**>(address);
}

// The runtime's twin of one of the driver's structures.
template <typename Twin, typename Original>
auto* twin_of(Original* original) {
  static_assert(sizeof(Twin) == sizeof(Original));
  return reinterpret_cast<std::conditional_t<std::is_const_v<Original>, const Twin, Twin>*>(
      original);
}

}  // namespace heddle::sim::device

// cuda.h turns many names into versioned ones, which the suffixes must follow.
#define HEDDLE_SUFFIXED(name, suffix) name##suffix

// Each defines a driver call as an expression that gives a runtime's status.
#define HEDDLE_DRIVER(name, needs, parameters, ...)                   \
  HEDDLE_EXPORT CUresult name parameters {                            \
    return DriverCall(#name, needs).run([&] { return __VA_ARGS__; }); \
  }

// One of the parameters is `stream`. This defines the per-thread twin too.
#define HEDDLE_DRIVER_IN_STREAM(name, parameters, ...)                         \
  HEDDLE_EXPORT CUresult name parameters {                                     \
    return DriverCall(#name, {true, stream}).run([&] { return __VA_ARGS__; }); \
  }                                                                            \
  HEDDLE_EXPORT CUresult HEDDLE_SUFFIXED(name, _ptsz) parameters {             \
    stream = own(stream);                                                      \
    return DriverCall(#name, {true, stream}).run([&] { return __VA_ARGS__; }); \
  }
