#include "runtime/array/runtime.hpp"

#include "runtime/array/libraries.hpp"
#include "runtime/base/defects.hpp"

namespace heddle::runtime {
namespace {

size_t count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return static_cast<size_t>(count);
  cudaGetLastError();
  throw DeviceError(text("there is no usable GPU: ", cudaGetErrorString(status)));
}

}  // namespace

Runtime::Runtime(const RuntimeOptions& options)
    : options_(options),
      link_(std::make_shared<Runtime*>(this)),
      engine_(options.engine),
      storages_(count_gpus() + 1),
      libraries_(std::make_unique<Libraries>()) {}

Runtime::~Runtime() {
  engine_.drain();
  *link_ = nullptr;
}

Runtime& Runtime::until_exit(const RuntimeOptions& options) {
  struct ExitGuard {
    ~ExitGuard() { runtime.prepare_for_exit(); }
    Runtime& runtime;
  };
  static Runtime runtime(options);
  // An exiting thread destroys its thread_local objects before any static one, however late that
  // was constructed.
  [[maybe_unused]] static const bool guarded = [] {
    thread_local const ExitGuard guard{runtime};
    return true;
  }();
  return runtime;
}

void Runtime::prepare_for_exit() {
  if (planted(Defect::kExitWithoutDrain)) return engine_.abandon_pending();
  engine_.drain();
  libraries_->close();
}

Storage& Runtime::storage(Device device) {
  if (device.ordinal() < 0 || device.ordinal() >= gpu_count()) {
    reject("there is no ", device, ": this machine has ", gpu_count());
  }
  std::atomic<Storage*>& slot = storages_[device.is_gpu() ? device.ordinal() + 1 : 0];
  if (Storage* storage = slot.load()) return *storage;
  const std::lock_guard lock(storages_mutex_);
  if (slot.load() == nullptr) {
    slot = owned_storages_.emplace_back(std::make_unique<Storage>(device, options_.pool)).get();
  }
  return *slot.load();
}

void Runtime::empty_cache() {
  engine_.settle();
  for (const std::atomic<Storage*>& slot : storages_) {
    if (Storage* storage = slot.load()) storage->empty_cache();
  }
}

MemoryStatistics Runtime::memory(Device device) {
  return storage(device).pool.statistics();
}

uint64_t Runtime::next_seed() {
  // The generator takes any distinct keys. An odd step keeps the sequences of nearby seeds apart.
  return options_.seed + ++seeds_drawn_ * 0x9E3779B97F4A7C15;
}

}  // namespace heddle::runtime
