#include "runtime/base/device.hpp"

#include "runtime/base/error.hpp"

namespace heddle::runtime {

std::string to_string(Device device) {
  return device.is_gpu() ? text("gpu(", device.ordinal(), ")") : "the host";
}

void throw_cuda_error(cudaError_t status, const char* call) {
  cudaGetLastError();  // Or this thread's next launch would seem to have failed.
  const std::string message =
      text(call, " failed: ", cudaGetErrorString(status), " (", cudaGetErrorName(status), ")");
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceError(message);
}

bool lacked_memory(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return false;
  if (status != cudaErrorMemoryAllocation) throw_cuda_error(status, call);
  cudaGetLastError();
  return true;
}

DeviceGuard::DeviceGuard(int ordinal) {
  check_cuda(cudaGetDevice(&previous_), "cudaGetDevice");
  changed_ = previous_ != ordinal;
  if (changed_) check_cuda(cudaSetDevice(ordinal), "cudaSetDevice");
}

DeviceGuard::~DeviceGuard() {
  if (changed_) cudaSetDevice(previous_);
}

}  // namespace heddle::runtime
