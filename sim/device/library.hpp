// Work on a stream whose accesses are declared ahead, as those of a library's operation are.
//
// Each operand is checked like a kernel's access, for races, bounds, lifetime and missing values,
// before any arithmetic sees its bytes. libraries/operation.hpp builds on this.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/device/box.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::device {

enum class Use : uint8_t {
  kRead,           // Read. Every byte must have a value.
  kReadUnchecked,  // Read, whether or not it has a value.
  kWrite,          // Written. Every byte gets a value.
  kUpdate,         // kRead, then kWrite.
  kScratch,        // Written, and left without a value, as a workspace is.
};

struct Operand {
  Box box;  // Exactly the bytes that are touched. It may be empty.
  Use use = Use::kRead;
};

// The arithmetic. It is given the host address of each operand's first byte, in order: null for an
// empty operand and for scratch space. It runs on the stream, so it must own what it captures, and
// must not throw or block.
using Compute = std::function<void(std::span<std::byte* const>)>;

// Adds work named after the present call to `stream`, or to its capture. When the stream gets
// there, the operands are checked like a kernel's accesses, and a bad one faults the device. With
// an empty `compute` no page is touched, and what is written is left without a value.
void enqueue_operation(Stream& stream, std::vector<Operand> operands, Compute compute);
// Checks and computes at once, from within work that `stream` is running.
void run_operation(Stream& stream, const std::vector<Operand>& operands, const Compute& compute);

}  // namespace heddle::sim::device
