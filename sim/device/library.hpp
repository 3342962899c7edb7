// What a library that runs on the device, such as cuDNN or cuBLAS, needs from it.
//
// An exported function wraps its body in `library_call`, and there uses `enqueue_operation`, and
// from the headers below `stream_named`, `synchronize_stream`, `synchronize_device`, `allocate` and
// `free_device_memory`. All of these throw CudaError where the CUDA call would fail. For a scalar
// result in host memory, compute into a heap cell, synchronize and copy it out. Handles come from a
// HandleTable of a kind from HandleKind::kFirstFree on.
#pragma once

#include <driver_types.h>

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "sim/device/allocators.hpp"
#include "sim/device/box.hpp"
#include "sim/device/call.hpp"
#include "sim/device/ordering.hpp"

namespace heddle::sim::device {

enum class Use : uint8_t {
  kRead,     // Every byte must have a value.
  kGlance,   // Read, whether or not it has one.
  kWrite,    // Every byte gets one.
  kUpdate,   // Both.
  kScratch,  // Written, and left without a value: a workspace.
};

struct Operand {
  Box box;  // Exactly the bytes that are touched. It may be empty.
  Use use = Use::kRead;
};

// Is given where each operand's first byte really is, in order; null for an empty operand and for
// scratch space. It runs on the stream, so it must own what it captures, and must not throw or
// block.
using Compute = std::function<void(std::span<std::byte* const>)>;

// Adds work named after the present call to `stream`, or to its capture. When the stream gets
// there, the operands are checked like a kernel's accesses, and a bad one faults the device. With
// an empty `compute` no page is touched, and what is written is left without a value.
void enqueue_operation(Stream& stream, std::vector<Operand> operands, Compute compute);
// The same at once, from within work that `stream` is running.
void run_operation(Stream& stream, const std::vector<Operand>& operands, const Compute& compute);

// Runs `body` as the call `name`, which must be static text, and returns its status. A CUDA error
// becomes `status_of(code)`, and stays out of the thread's last error.
template <typename Translate, typename Body>
auto library_call(std::string_view name, CallType type, const Translate& status_of,
                  const Body& body) {
  const SimulatorScope scope;
  try {
    enter_call(name, type);
    return body();
  } catch (const CudaError& error) {
    return status_of(error.code);
  }
}

}  // namespace heddle::sim::device
