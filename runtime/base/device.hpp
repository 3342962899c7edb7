// Where an array lives, and the CUDA chores that every part needs.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace heddle::runtime {

class Device {
 public:
  // Pinned host memory. It holds arrays; computing on them takes a copy to a GPU.
  static constexpr Device host() { return {false, 0}; }
  static constexpr Device gpu(int ordinal = 0) { return {true, ordinal}; }

  constexpr bool is_gpu() const { return is_gpu_; }
  // The GPU whose streams work on this memory: the first, for the host.
  constexpr int ordinal() const { return ordinal_; }

  constexpr bool operator==(const Device&) const = default;

 private:
  constexpr Device(bool is_gpu, int ordinal) : is_gpu_(is_gpu), ordinal_(ordinal) {}

  bool is_gpu_;
  int ordinal_;
};

std::string to_string(Device device);

[[noreturn]] void throw_cuda_error(cudaError_t status, const char* call);

inline void check_cuda(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw_cuda_error(status, call);
}

// True if the call ran out of memory, which is then forgotten. Throws for any other failure.
bool lacked_memory(cudaError_t status, const char* call);

// Makes a GPU the calling thread's current one for a scope.
class DeviceGuard {
 public:
  explicit DeviceGuard(int ordinal);
  ~DeviceGuard();
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;

 private:
  int previous_ = 0;
  bool changed_ = false;
};

}  // namespace heddle::runtime
