// A Runtime owns everything that arrays need: the engine, memory and library handles. Several may
// exist at once, and they share nothing. Any thread may use one.
//
// Destroying it finishes all pushed work. An array that outlives it can only be destroyed, and its
// memory is lost.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/engine/engine.hpp"
#include "runtime/engine/growing_pool.hpp"
#include "runtime/storage/storage.hpp"

namespace heddle::runtime {

class Libraries;

struct RuntimeOptions {
  EngineOptions engine;
  PoolOptions pool;
  uint64_t seed = 0;
  bool allow_tf32 = false;  // Faster convolutions and products, with 10 bits of mantissa.
  bool autotune = true;     // Time the convolution algorithms, or else take cuDNN's advice.
  size_t convolution_workspace = size_t{1} << 30;  // The most that one algorithm may need.
  // Replay hybridized blocks as CUDA graphs. Turn it off if another thread may call
  // cudaDeviceSynchronize, which fails while one is being recorded.
  bool cuda_graphs = true;
};

class Runtime {
 public:
  // Throws DeviceError if there is no usable GPU.
  explicit Runtime(const RuntimeOptions& options = {});
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  // A runtime that lasts until the process ends; the first call's options count. Call it first from
  // the main thread, which may then return from `main` with work in flight. Do not make a Runtime
  // of your own static: cuDNN's state, which a worker creates later, would be destroyed before it.
  static Runtime& until_exit(const RuntimeOptions& options = {});

  const RuntimeOptions& options() const { return options_; }
  int gpu_count() const { return static_cast<int>(storages_.size()) - 1; }

  // Waits for all pushed work. Throws the first error that no wait has thrown yet.
  void wait_all() { engine_.wait_all(); }
  // Waits for pushed work, then gives cached memory and scratch space back to the driver.
  void empty_cache();
  MemoryStatistics memory(Device device = Device::gpu());

  // A different seed for each call; the same sequence for the same `RuntimeOptions::seed`.
  uint64_t next_seed();

  // The rest is internal.
  Engine& engine() { return engine_; }
  GrowingPool& user_threads() { return user_threads_; }
  Libraries& libraries() { return *libraries_; }
  Storage& storage(Device device);
  // Points here until the runtime is destroyed, and is null from then on.
  const std::shared_ptr<Runtime*>& link() const { return link_; }

 private:
  void prepare_for_exit();

  const RuntimeOptions options_;
  const std::shared_ptr<Runtime*> link_;
  std::atomic<uint64_t> seeds_drawn_ = 0;
  Engine engine_;  // Before the storages, whose blocks name its streams.
  GrowingPool user_threads_;
  std::mutex storages_mutex_;
  std::vector<std::unique_ptr<Storage>> owned_storages_;
  std::vector<std::atomic<Storage*>> storages_;  // The host's, then each GPU's. Made on first use.
  std::unique_ptr<Libraries> libraries_;
};

}  // namespace heddle::runtime
