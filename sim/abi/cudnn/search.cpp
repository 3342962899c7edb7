// Choosing a convolution's algorithm. The Get calls give a fixed ranking. The Find calls time the
// algorithms on a real card, so here their winner is one of the execution's choices.
#include <algorithm>

#include "sim/abi/cudnn/convolution.hpp"
#include "sim/device/allocators.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/library.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"

namespace {

struct Entry {
  Algorithm algorithm;
  cudnnStatus_t status;
  uint64_t workspace;
  float milliseconds = -1;
};
using Ranking = std::vector<Entry>;

// The fixed ranking. Algorithms that can run within `limit` bytes of workspace come first.
Ranking advise(const DescribedPass& pass, uint64_t limit = UINT64_MAX) {
  Ranking ranking;
  for (const Algorithm& algorithm : algorithms_of(pass.problem.pass)) {
    const std::optional<uint64_t> bytes = algorithm.workspace(pass.problem);
    const cudnnStatus_t status = !bytes ? CUDNN_STATUS_NOT_SUPPORTED
                                 : *bytes > limit
                                     ? CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED
                                     : CUDNN_STATUS_SUCCESS;
    ranking.push_back({algorithm, status, bytes.value_or(0)});
  }
  std::stable_partition(ranking.begin(), ranking.end(),
                        [](const Entry& entry) { return entry.status == CUDNN_STATUS_SUCCESS; });
  return ranking;
}

uint64_t largest_workspace(const Ranking& ranking) {
  uint64_t largest = 0;
  for (const Entry& entry : ranking) {
    if (entry.status == CUDNN_STATUS_SUCCESS) largest = std::max(largest, entry.workspace);
  }
  return largest;
}

// Any algorithm that ran may have been the quickest.
Ranking with_winner(Ranking ranking) {
  const auto ran = std::ranges::count(ranking, CUDNN_STATUS_SUCCESS, &Entry::status);
  if (ran > 1) {
    const auto winner = ranking.begin() + scheduler().choose(Choice::kAlgorithm, ran);
    std::rotate(ranking.begin(), winner, winner + 1);
  }
  for (int place = 0; place < ran; ++place) ranking[place].milliseconds = 0.01F * (place + 1);
  return ranking;
}

// A search on arrays that cuDNN allocates. Its workspace is whatever memory is still free. A search
// can do without that, so it is not allocated, and adds nothing to the program's peak.
Ranking time_in_own_memory(Context& self, const DescribedPass& pass) {
  device::Stream& stream = self.stream();
  device::forbid_in_capture(stream);
  const auto bytes_of = [](const Layout& layout) { return layout.view.boxes().back().hull().end; };
  void* arrays =
      device::allocate(device::MemoryKind::kDevice,
                       bytes_of(pass.first) + bytes_of(pass.second) + bytes_of(pass.result));
  Ranking ranking = advise(pass, device::machine().memory.free_bytes(stream.device().ordinal));
  device::wait_for_all(device::predecessors(stream), device::Ordering::kOrdered);
  device::free_device_memory(arrays);
  return with_winner(std::move(ranking));
}

// A search on the program's arrays, which overwrites the result. The inputs need have no values
// yet.
Ranking time_in_place(Context& self, const DescribedPass& pass, const Operation& operation,
                      void* workspace, size_t bytes) {
  device::Stream& stream = self.stream();
  device::forbid_in_capture(stream);
  Ranking ranking = advise(pass, workspace == nullptr ? 0 : bytes);
  std::vector<device::Operand> operands = {
      {device::Box::of(workspace, largest_workspace(ranking)), device::Use::kScratch}};
  for (const device::Box& box : operation.output.boxes()) {
    operands.push_back({box, device::Use::kScratch});
  }
  for (const View& input : operation.inputs) {
    for (const device::Box& box : input.boxes())
      operands.push_back({box, device::Use::kReadUnchecked});
  }
  device::enqueue_operation(stream, std::move(operands), nullptr);
  device::synchronize_stream(stream);
  return with_winner(std::move(ranking));
}

template <typename Result, typename Rank>
void write_ranking(const DescribedPass& pass, int wanted, int* count, Result* results,
                   const Rank& rank) {
  require(wanted > 0 && count != nullptr && results != nullptr, "there is no room for a result");
  const Ranking ranking = rank();
  *count = std::min<int>(wanted, ranking.size());
  for (const Entry& entry : std::span(ranking).first(*count)) {
    remember_workspace_query(pass.problem, entry.algorithm.number);
  }
  std::transform(ranking.begin(), ranking.begin() + *count, results, [&](const Entry& entry) {
    return Result{.algo = static_cast<decltype(Result::algo)>(entry.algorithm.number),
                  .status = in_programs_version(entry.status),
                  .time = entry.milliseconds,
                  .memory = entry.workspace,
                  .determinism =
                      entry.algorithm.deterministic ? CUDNN_DETERMINISTIC : CUDNN_NON_DETERMINISTIC,
                  .mathType = pass.math_type};
  });
}

}  // namespace

#define HEDDLE_SEARCH(Name, Short, First, Second, Result)                                          \
  HEDDLE_EXPORT cudnnStatus_t cudnnGetConvolution##Name##WorkspaceSize(                            \
      cudnnHandle_t handle, cudnn##First##Descriptor_t first, cudnn##Second##Descriptor_t second,  \
      cudnnConvolutionDescriptor_t convolution, cudnn##Result##Descriptor_t result,                \
      cudnnConvolution##Short##Algo_t algorithm, size_t* bytes) {                                  \
    const auto body = [&](Context&) {                                                              \
      const DescribedPass pass = describe(first, second, convolution, result);                     \
      required(bytes) = pass.workspace_of(algorithm);                                              \
      remember_workspace_query(pass.problem, algorithm);                                           \
    };                                                                                             \
    return call("cudnnGetConvolution" #Name "WorkspaceSize", handle, body, CallType::kLocal);      \
  }                                                                                                \
  HEDDLE_EXPORT cudnnStatus_t cudnnGetConvolution##Name##AlgorithmMaxCount(cudnnHandle_t handle,   \
                                                                           int* count) {           \
    const auto body = [&](Context&) { required(count) = kCountOf##Short; };                        \
    return call("cudnnGetConvolution" #Name "AlgorithmMaxCount", handle, body, CallType::kLocal);  \
  }                                                                                                \
  HEDDLE_EXPORT cudnnStatus_t cudnnGetConvolution##Name##Algorithm_v7(                             \
      cudnnHandle_t handle, cudnn##First##Descriptor_t first, cudnn##Second##Descriptor_t second,  \
      cudnnConvolutionDescriptor_t convolution, cudnn##Result##Descriptor_t result, int wanted,    \
      int* count, cudnnConvolution##Short##AlgoPerf_t* results) {                                  \
    const auto body = [&](Context&) {                                                              \
      const DescribedPass pass = describe(first, second, convolution, result);                     \
      write_ranking(pass, wanted, count, results, [&] { return advise(pass); });                   \
    };                                                                                             \
    return call("cudnnGetConvolution" #Name "Algorithm_v7", handle, body, CallType::kLocal);       \
  }                                                                                                \
  HEDDLE_EXPORT cudnnStatus_t cudnnFindConvolution##Name##Algorithm(                               \
      cudnnHandle_t handle, cudnn##First##Descriptor_t first, cudnn##Second##Descriptor_t second,  \
      cudnnConvolutionDescriptor_t convolution, cudnn##Result##Descriptor_t result, int wanted,    \
      int* count, cudnnConvolution##Short##AlgoPerf_t* results) {                                  \
    return call("cudnnFindConvolution" #Name "Algorithm", handle, [&](Context& self) {             \
      const DescribedPass pass = describe(first, second, convolution, result);                     \
      write_ranking(pass, wanted, count, results, [&] { return time_in_own_memory(self, pass); }); \
    });                                                                                            \
  }                                                                                                \
  HEDDLE_EXPORT cudnnStatus_t cudnnFindConvolution##Name##AlgorithmEx(                             \
      cudnnHandle_t handle, cudnn##First##Descriptor_t first, const void* first_data,              \
      cudnn##Second##Descriptor_t second, const void* second_data,                                 \
      cudnnConvolutionDescriptor_t convolution, cudnn##Result##Descriptor_t result,                \
      void* result_data, int wanted, int* count, cudnnConvolution##Short##AlgoPerf_t* results,     \
      void* workspace, size_t bytes) {                                                             \
    return call("cudnnFindConvolution" #Name "AlgorithmEx", handle, [&](Context& self) {           \
      const DescribedPass pass = describe(first, second, convolution, result);                     \
      const Operation operation = pass.operation(first_data, second_data, result_data);            \
      write_ranking(pass, wanted, count, results,                                                  \
                    [&] { return time_in_place(self, pass, operation, workspace, bytes); });       \
    });                                                                                            \
  }

constexpr int kCountOfFwd = CUDNN_CONVOLUTION_FWD_ALGO_COUNT;
constexpr int kCountOfBwdData = CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT;
constexpr int kCountOfBwdFilter = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT;

HEDDLE_EACH_PASS(HEDDLE_SEARCH)
