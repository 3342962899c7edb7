// Which stream a handle means, what new work on it must follow, and how the host waits for it.
#pragma once

#include <driver_types.h>

#include <optional>
#include <string>
#include <vector>

#include "sim/device/stream.hpp"

namespace heddle::sim::device {

// The stream of a handle, also of 0, cudaStreamLegacy and cudaStreamPerThread. Fails the call for
// a bad handle.
Stream& stream_named(cudaStream_t handle);
Stream& legacy_stream(Device& device);
// What a handle means in a program built with --default-stream per-thread.
inline cudaStream_t or_per_thread(cudaStream_t handle) {
  return handle == nullptr ? cudaStreamPerThread : handle;
}

Stream& create_stream(unsigned flags, int priority);
// A stream that the program did not create: a default stream, or a branch of a graph.
Stream& create_hidden_stream(std::string name, Device& device, Stream::Type type);
void destroy_stream(cudaStream_t handle);

// Adds work under the legacy stream's rules. The stream must not be capturing.
CompletionPointer enqueue(Stream& stream, Work work, std::vector<CompletionPointer> after = {});
// Enqueues the work, or makes it a graph node of that type if the stream is capturing.
void submit(Stream& stream, Work work, cudaGraphNodeType type);

// All that new work on `stream` would have to wait for.
std::vector<CompletionPointer> predecessors(const Stream& stream);
// The ends of all the work on the device.
std::vector<CompletionPointer> outstanding_work(Device& device);

// These wait for the work that was there when they were called, and do not fail.
void wait_for_all(const std::vector<CompletionPointer>& completions, Ordering ordering);
void wait_for_device(Device& device, Ordering ordering);

// As the CUDA calls do, with their errors.
void synchronize_stream(Stream& stream);
void synchronize_device(Device& device);
cudaError_t query_stream(Stream& stream);

// A value may be missing only because its writer, on another stream, has not run yet. That is a
// race, and the better report. So work that misses one first gives way, for up to this many steps,
// while `others_can_move`.
inline constexpr int kPatienceForWriters = 1000;
bool others_can_move(const Stream& stream);

// Decides whether a call waits where CUDA says only that it may, and with which ordering. Nothing
// means that it does not wait. `observed` is whether real GPUs do.
std::optional<Ordering> optional_wait(bool observed);

}  // namespace heddle::sim::device
