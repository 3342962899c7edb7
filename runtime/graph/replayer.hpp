// Turns a sequence of launches that keeps coming back into one CUDA graph.
//
// - A graph holds addresses, so it serves only launches with the same arrays on the same stream.
//   The first such launch goes directly, and lets cuDNN pick its algorithms. The second is
//   recorded.
// - Recording happens on a stream of its own, since other threads may wait for a worker's stream.
// - If anything about a graph fails, the launches go directly, and report their own errors.
//
// Any thread may call `run`.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/array/operator.hpp"

namespace heddle::runtime {

class Replayer {
 public:
  using Enqueue = std::function<void(const Launch&)>;

  // Has the effect of `enqueue(launch)`, which must depend on nothing but the launch's addresses.
  void run(const Launch& launch, const Enqueue& enqueue);

 private:
  struct DestroyGraph {
    void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
  };

  struct Recording {
    std::vector<const void*> addresses;
    int attempts = 0;
    std::unique_ptr<CUgraphExec_st, DestroyGraph> graph;
    std::span<std::byte> scratch;  // As much as the graph uses.
  };

  static void record(Recording& recording, const Launch& launch, const Enqueue& enqueue);
  static bool replay(Recording& recording, const Launch& launch);

  std::mutex mutex_;
  std::vector<Recording> recordings_;  // The most recently used last.
};

}  // namespace heddle::runtime
