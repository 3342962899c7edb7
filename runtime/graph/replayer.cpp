#include "runtime/graph/replayer.hpp"

#include <algorithm>

#include "runtime/array/libraries.hpp"
#include "runtime/array/runtime.hpp"

namespace heddle::runtime {
namespace {

// A loop's results and arena take turns among a few of the pool's blocks.
constexpr size_t kMostRecordings = 8;
// A recording may fail for a passing reason, such as scratch space that was just given back.
constexpr int kMostAttempts = 3;

std::vector<const void*> addresses_of(const Launch& launch) {
  std::vector<const void*> addresses = {&launch.stream};
  addresses.reserve(1 + launch.inputs.size() + launch.outputs.size());
  for (const Tensor& input : launch.inputs) addresses.push_back(input.data);
  for (const Tensor& output : launch.outputs) addresses.push_back(output.data);
  return addresses;
}

// Null if the capture failed.
cudaGraph_t capture_on(cudaStream_t stream, const std::function<void()>& enqueue) {
  // In any other mode, a capture makes calls such as cudaMalloc fail.
  if (cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) != cudaSuccess) return nullptr;
  bool whole = false;
  try {
    enqueue();
    whole = cudaGetLastError() == cudaSuccess;
  } catch (const std::exception&) {
    // If the cause lasts, the direct launches throw it again.
  }
  cudaGraph_t graph = nullptr;
  if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) return nullptr;
  if (whole) return graph;
  cudaGraphDestroy(graph);
  return nullptr;
}

}  // namespace

void Replayer::run(const Launch& launch, const Enqueue& enqueue) {
  // The naive engine waits for every operation, and its threads share one stream.
  if (!launch.runtime.options().cuda_graphs ||
      launch.runtime.engine().kind() == EngineKind::kNaive) {
    return enqueue(launch);
  }
  std::vector<const void*> addresses = addresses_of(launch);
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(recordings_, addresses, &Recording::addresses);
  if (found == recordings_.end()) {
    enqueue(launch);
    if (recordings_.size() == kMostRecordings) recordings_.erase(recordings_.begin());
    recordings_.push_back({std::move(addresses)});
    return;
  }
  std::rotate(found, found + 1, recordings_.end());
  Recording& recording = recordings_.back();
  if (!recording.graph && recording.attempts < kMostAttempts) record(recording, launch, enqueue);
  if (!recording.graph || !replay(recording, launch)) enqueue(launch);
}

void Replayer::record(Recording& recording, const Launch& launch, const Enqueue& enqueue) {
  Libraries& libraries = launch.runtime.libraries();
  const std::unique_lock alone(libraries.device_wide_waits(), std::try_to_lock);
  if (!alone) return;
  ++recording.attempts;
  Stream& recorder = libraries.recorder_for(launch.stream);
  Scratch stand_in = launch.scratch.stand_in();
  cudaGraph_t captured = capture_on(recorder.handle(), [&] {
    enqueue({launch.runtime, recorder, stand_in, launch.training, launch.inputs, launch.outputs});
  });
  if (captured != nullptr) {
    cudaGraphExec_t graph = nullptr;
    if (cudaGraphInstantiate(&graph, captured) == cudaSuccess) recording.graph.reset(graph);
    cudaGraphDestroy(captured);
  }
  recording.scratch = stand_in.used();
  cudaGetLastError();  // Or the next launch would seem to have failed.
}

bool Replayer::replay(Recording& recording, const Launch& launch) {
  try {
    const Scratch::Lease lease(launch.scratch, recording.scratch.size(), launch.stream);
    if (recording.scratch.empty() || lease.at() == recording.scratch.data()) {
      check_cuda(cudaGraphLaunch(recording.graph.get(), launch.cuda_stream()), "cudaGraphLaunch");
      return true;
    }
  } catch (const OutOfMemory&) {
    // Direct launches may find algorithms that need less.
  }
  recording = {std::move(recording.addresses)};
  return false;
}

}  // namespace heddle::runtime
