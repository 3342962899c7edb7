// Data on its way between ranks. Each rank's stream touches only that rank's own buffers: it reads
// its input into a payload, and writes its output from the payloads of its sources.
//
// As with a copy, bytes without a value may be moved, and stay without one. A reduction needs
// values. In footprint mode a payload is empty, and all that is written becomes unknown.
#pragma once

#include <vector>

#include "sim/device/stream.hpp"
#include "sim/libraries/nccl/transfer.hpp"

namespace heddle::sim::libraries::nccl {

struct Payload {
  std::vector<std::byte> bytes;
  std::vector<Range> undefined;  // As offsets.
};

// All of these are for work that `stream` is running.

// Whether to let other streams go first, since one of them may have yet to write the input.
bool should_delay_input(const device::Stream& stream, const Transfer& transfer);
Payload read_input(device::Stream& stream, const Transfer& transfer);
// `payloads` has one for each of the transfer's sources.
void write_output(device::Stream& stream, const Transfer& transfer,
                  const std::vector<const Payload*>& payloads);
// For a call that was aborted: its output may hold anything.
void spoil_output(device::Stream& stream, const Transfer& transfer);

}  // namespace heddle::sim::libraries::nccl
