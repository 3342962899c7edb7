// Copies and fills. Each is work on a stream; whether the host also waits depends on the kinds of
// memory, and on whether the call is an ...Async one.
#pragma once

#include <driver_types.h>

#include <functional>

#include "sim/device/box.hpp"
#include "sim/device/stream.hpp"

namespace heddle::sim::device {

// cudaMemcpy is the plain form of cudaMemcpyAsync.
enum class Form : uint8_t { kPlain, kAsync };

// The two boxes have the same width, height and depth.
struct Copy {
  Box to;
  Box from;
  cudaMemcpyKind kind = cudaMemcpyDefault;

  static Copy linear(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return {Box::of(to, bytes), Box::of(from, bytes), kind};
  }
  // These fail the call for a bad pitch, symbol, offset or direction.
  static Copy planar(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                     size_t height, cudaMemcpyKind kind);

  static Copy to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                        cudaMemcpyKind kind);
  static Copy from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                          cudaMemcpyKind kind);
};

struct Fill {
  Box box;
  uint32_t value = 0;
  uint32_t element_bytes = 1;  // 1, 2 or 4: how much of `value` repeats.
};

// The arguments of cudaMemcpyBatchAsync. Its copies fall into groups that share their attributes.
struct CopyBatch {
  void* const* to = nullptr;
  const void* const* from = nullptr;
  const size_t* bytes = nullptr;
  size_t count = 0;
  const size_t* group_starts = nullptr;
  size_t groups = 0;
  // Whether a group's sources are read when the stream gets there, and not during the call.
  std::function<bool(size_t group)> reads_in_stream_order;
};

void copy(const Copy& copy, Stream& stream, Form form);
void fill(const Fill& fill, Stream& stream, Form form);
// CUDA gives the copies of a batch no order among themselves; here they keep that of the list.
void copy_batch(const CopyBatch& batch, cudaStream_t handle);
// As cudaMemcpyPeer: ordered with the legacy streams of both devices and of the current one.
void copy_between_devices(const Copy& copy, int to_device, int from_device);

// For graphs. They check their arguments as the calls do.
Work copy_work(const Copy& copy);
Work fill_work(const Fill& fill);

}  // namespace heddle::sim::device
