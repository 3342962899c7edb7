// Host functions and stream callbacks: the program's own code, run at a place in a stream.
//
// Real drivers run them one at a time, so one that waits for another hangs; but no order between
// two streams is promised. Each stream therefore has its own thread, and they take turns without
// becoming ordered.
#pragma once

#include <driver_types.h>

#include <functional>

#include "sim/device/stream.hpp"

namespace heddle::sim::device {

// The work of cudaLaunchHostFunc. The function is not called once the device has failed.
Work host_function_work(cudaHostFn_t function, void* argument);

// As cudaStreamAddCallback. `callback` runs as the program's code, even after the device has
// failed, and is given the device's status.
void add_callback(Stream& stream, std::function<void(cudaError_t)> callback);

}  // namespace heddle::sim::device
