// What every file of the CUDA runtime's front includes.
//
// The front turns the runtime's arguments and structures into calls of device/, and holds no
// behaviour that the driver also needs. NVIDIA's own prototypes check the definitions: one that
// differs from its declaration does not compile.
#pragma once

#include <cuda_runtime_api.h>

#include "sim/abi/export.hpp"
#include "sim/device/call.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/device/transfers.hpp"

// The fronts are C functions at global scope, and consist of calls into these two.
using namespace heddle::sim;
using namespace heddle::sim::device;

// Declares and defines the twin that programs built with --default-stream per-thread call. The last
// arguments are what it passes on, with `or_per_thread` around each stream.
#define HEDDLE_PER_THREAD(name, parameters, ...)     \
  HEDDLE_EXPORT cudaError_t name##_ptsz parameters { \
    return name(__VA_ARGS__);                        \
  }

// For calls and graph nodes alike. Fails the call for a bad pitch or position.
Copy copy_of(const cudaMemcpy3DParms& parameters);
