// The cuDNN and cuBLAS state of one runtime: a pair of handles for each stream, made on first use,
// and what autotuning has learned.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/array/operator.hpp"

struct cublasContext;
struct cudnnContext;

namespace heddle::runtime {

// Both throw OutOfMemory or DeviceError.
void check_cudnn(int status, const char* call);
void check_cublas(int status, const char* call);

struct Algorithm {
  int id;
  size_t workspace;
};

// From a convolution's sizes to the algorithms that can run it, the fastest first.
class AutotuneRegistry {
 public:
  using Key = std::vector<int64_t>;

  std::optional<std::vector<Algorithm>> find(const Key& key) const;
  // Two streams may have tuned at once. Returns the entry that came first.
  std::vector<Algorithm> insert(const Key& key, const std::vector<Algorithm>& algorithms);

 private:
  mutable std::mutex mutex_;
  std::map<Key, std::vector<Algorithm>> entries_;
};

class Libraries {
 public:
  // A handle bound to the launch's stream. No other thread has it while this lives.
  template <typename Context>
  struct Handle {
    std::unique_lock<std::mutex> lock;
    Context* context;
  };

  Libraries();
  ~Libraries();
  Libraries(const Libraries&) = delete;
  Libraries& operator=(const Libraries&) = delete;

  // Take these before any scratch space: making a handle may empty the pool's cache.
  Handle<cudnnContext> cudnn(const Launch& launch);
  Handle<cublasContext> cublas(const Launch& launch);

  AutotuneRegistry& autotune();

  // A stream on which to record CUDA graphs for `stream`, with the same handles.
  Stream& recorder_for(Stream& stream);
  // Held to record a graph, and to time algorithms: timing may wait for the whole device, which
  // CUDA forbids during a recording.
  std::recursive_mutex& device_wide_waits() { return device_wide_waits_; }

  // Destroys the handles. No operation may be pending.
  void close();

 private:
  struct Handles;

  Handles& handles_for(Stream& stream);

  std::mutex mutex_;
  std::recursive_mutex device_wide_waits_;
  std::vector<std::unique_ptr<Handles>> handles_;
  AutotuneRegistry autotune_;
};

}  // namespace heddle::runtime
