// What every file of the CUDA runtime's front includes. NVIDIA's own prototypes keep the
// definitions honest: one that differs from its declaration does not compile.
#pragma once

#include <cuda_runtime_api.h>

#include "sim/abi/export.hpp"
#include "sim/device/call.hpp"
#include "sim/device/driver.hpp"
#include "sim/device/ordering.hpp"

// The fronts are C functions at global scope, and consist of calls into these two.
using namespace heddle::sim;
using namespace heddle::sim::device;

// Declares and defines the twin that programs built with --default-stream per-thread call.
#define HEDDLE_PER_THREAD(name, parameters, ...)     \
  HEDDLE_EXPORT cudaError_t name##_ptsz parameters { \
    return name(__VA_ARGS__);                        \
  }

// The stream that a handle means to such a program.
inline cudaStream_t own(cudaStream_t stream) {
  return stream == nullptr ? cudaStreamPerThread : stream;
}
