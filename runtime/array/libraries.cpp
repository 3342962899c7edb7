#include "runtime/array/libraries.hpp"

#include <cublas_v2.h>
#include <cudnn.h>

#include "runtime/array/runtime.hpp"
#include "runtime/base/defects.hpp"

namespace heddle::runtime {
namespace {

// The libraries allocate from the driver, and the pool's cache may hold what they need.
template <typename Create>
void create_with_room(const Launch& launch, Create create) {
  try {
    create();
  } catch (const OutOfMemory&) {
    launch.runtime.storage(Device::gpu(launch.stream.device())).empty_cache();
    create();
  }
}

}  // namespace

void check_cudnn(int status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  const std::string message =
      text(call, " failed: ", cudnnGetErrorString(static_cast<cudnnStatus_t>(status)));
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
      status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED) {
    throw OutOfMemory("out of memory: " + message);
  }
  throw DeviceError(message);
}

void check_cublas(int status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message =
      text(call, " failed: ", cublasGetStatusString(static_cast<cublasStatus_t>(status)));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory("out of memory: " + message);
  throw DeviceError(message);
}

std::optional<std::vector<Algorithm>> AutotuneRegistry::find(const Key& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return std::nullopt;
  return found->second;
}

std::vector<Algorithm> AutotuneRegistry::insert(const Key& key,
                                                const std::vector<Algorithm>& algorithms) {
  const std::lock_guard lock(mutex_);
  return entries_.try_emplace(key, algorithms).first->second;
}

struct Libraries::Handles {
  explicit Handles(Stream& bound) : stream(bound) {}
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;

  ~Handles() {
    try {
      const DeviceGuard guard(stream.device());
      if (cudnn != nullptr) cudnnDestroy(cudnn);
      if (cublas != nullptr) cublasDestroy(cublas);
    } catch (const DeviceError&) {
      // A faulted device frees nothing until the process ends.
    }
  }

  Stream& stream;
  std::unique_ptr<Stream> recorder;
  std::mutex mutex;  // Under the naive engine, all pushing threads share one stream.
  cudnnHandle_t cudnn = nullptr;
  cublasHandle_t cublas = nullptr;
  const Stream* cudnn_stream = nullptr;
  const Stream* cublas_stream = nullptr;
};

Libraries::Libraries() = default;
Libraries::~Libraries() = default;

Libraries::Handles& Libraries::handles_for(Stream& stream) {
  const std::lock_guard lock(mutex_);
  for (const auto& handles : handles_) {
    if (&handles->stream == &stream || handles->recorder.get() == &stream) return *handles;
  }
  return *handles_.emplace_back(std::make_unique<Handles>(stream));
}

Libraries::Handle<cudnnContext> Libraries::cudnn(const Launch& launch) {
  Handles& handles = handles_for(launch.stream);
  std::unique_lock lock(handles.mutex);
  if (handles.cudnn == nullptr) {
    cudnnHandle_t made = nullptr;
    create_with_room(launch, [&] { check_cudnn(cudnnCreate(&made), "cudnnCreate"); });
    handles.cudnn = made;
  }
  if (handles.cudnn_stream != &launch.stream) {
    check_cudnn(cudnnSetStream(handles.cudnn, launch.cuda_stream()), "cudnnSetStream");
    handles.cudnn_stream = &launch.stream;
  }
  return {std::move(lock), handles.cudnn};
}

Libraries::Handle<cublasContext> Libraries::cublas(const Launch& launch) {
  Handles& handles = handles_for(launch.stream);
  std::unique_lock lock(handles.mutex);
  if (handles.cublas == nullptr) {
    cublasHandle_t made = nullptr;
    create_with_room(launch, [&] { check_cublas(cublasCreate(&made), "cublasCreate"); });
    handles.cublas = made;
    const bool tf32 = launch.runtime.options().allow_tf32;
    check_cublas(cublasSetMathMode(made, tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
                 "cublasSetMathMode");
  }
  if (handles.cublas_stream != &launch.stream) {
    check_cublas(cublasSetStream(handles.cublas, launch.cuda_stream()), "cublasSetStream");
    handles.cublas_stream = &launch.stream;
  }
  return {std::move(lock), handles.cublas};
}

Stream& Libraries::recorder_for(Stream& stream) {
  Handles& handles = handles_for(stream);
  const std::lock_guard lock(mutex_);
  if (!handles.recorder) handles.recorder = std::make_unique<Stream>(stream.device());
  return *handles.recorder;
}

AutotuneRegistry& Libraries::autotune() {
  if (planted(Defect::kExitWithoutDrain)) {
    static AutotuneRegistry for_the_process;
    return for_the_process;
  }
  return autotune_;
}

void Libraries::close() {
  const std::lock_guard lock(mutex_);
  handles_.clear();
}

}  // namespace heddle::runtime
