// Stream capture and graphs.
#include "tests/conformance/litmus.hpp"

using namespace litmus;

static auto& first = fixture.blocking[0];
static auto& second = fixture.blocking[1];
static auto& free_first = fixture.non_blocking[0];
static auto& free_second = fixture.non_blocking[1];
constexpr auto kGlobal = cudaStreamCaptureModeGlobal;
constexpr cudaError_t kUnsupported = cudaErrorStreamCaptureUnsupported;

static cudaError_t launch_on(cudaStream_t stream) {
  cudaGetLastError();
  start_empty_kernel(stream);
  return cudaGetLastError();
}

// What `call` returns during a capture, and whether that invalidates the capture.
static void expect_in_capture(const std::string& label, cudaStream_t stream,
                              cudaStreamCaptureMode mode, const std::function<cudaError_t()>& call,
                              cudaError_t code, bool invalidates) {
  const cudaError_t after = invalidates ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, mode);
  start_empty_kernel(stream);
  expect_code(label, call(), code);
  expect_code(label + ", next launch", launch_on(stream), after);
  expect_code(label + ", end", cudaStreamEndCapture(stream, &graph), after);
  if (graph != nullptr) cudaGraphDestroy(graph);
  settle();
}

#define EXPECT_IN_CAPTURE(stream, mode, call, code)                                     \
  expect_in_capture(                                                                    \
      #mode " " #call, stream, cudaStreamCaptureMode##mode, [&] { return call; }, code, \
      (code) != cudaSuccess)

static cudaError_t elsewhere(const std::function<cudaError_t()>& call) {
  cudaError_t code = cudaSuccess;
  on_another_thread([&] { code = call(); });
  return code;
}

static cudaError_t allocate() {
  static void* memory[8];
  static int count = 0;
  return cudaMalloc(&memory[count++], 4);
}

LITMUS(graphs, calls_during_capture) {
  const Event event;
  const Event old;
  const Event never;
  cudaEventRecord(old, free_second);
  settle();
  char* device = fixture.device[0];
  char* pageable = fixture.pageable[0];
  size_t bytes = 0;

  EXPECT_CODE(cudaStreamBeginCapture(cudaStreamLegacy, kGlobal), kUnsupported);
  expect_in_capture(
      "a second beginning", first, kGlobal, [] { return cudaStreamBeginCapture(first, kGlobal); },
      cudaErrorIllegalState, false);
  EXPECT_IN_CAPTURE(first, Global, cudaStreamSynchronize(first), kUnsupported);
  EXPECT_IN_CAPTURE(first, Relaxed, cudaStreamQuery(first), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, Global, cudaDeviceSynchronize(), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, Relaxed, cudaDeviceSynchronize(), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, ThreadLocal, elsewhere(cudaDeviceSynchronize), kUnsupported);
  EXPECT_IN_CAPTURE(first, Global, allocate(), kUnsupported);
  EXPECT_IN_CAPTURE(first, Relaxed, allocate(), cudaSuccess);
  EXPECT_IN_CAPTURE(first, Global, elsewhere(allocate), kUnsupported);
  EXPECT_IN_CAPTURE(first, ThreadLocal, elsewhere(allocate), cudaSuccess);
  EXPECT_IN_CAPTURE(first, Global, cudaFree(nullptr), kUnsupported);
  EXPECT_IN_CAPTURE(first, Global, cudaFreeHost(nullptr), kUnsupported);
  EXPECT_IN_CAPTURE(first, Global, cudaMemGetInfo(&bytes, &bytes), cudaSuccess);
  EXPECT_IN_CAPTURE(first, Global, launch_on(cudaStreamLegacy), cudaErrorStreamCaptureImplicit);
  EXPECT_IN_CAPTURE(free_first, Global, launch_on(cudaStreamLegacy), cudaSuccess);
  EXPECT_IN_CAPTURE(first, Global, (cudaEventRecord(event, first), cudaEventQuery(event)),
                    cudaErrorCapturedEvent);
  EXPECT_IN_CAPTURE(first, Global, cudaStreamWaitEvent(first, old),
                    cudaErrorStreamCaptureIsolation);
  EXPECT_IN_CAPTURE(first, Global, cudaStreamWaitEvent(first, never), cudaSuccess);
  EXPECT_IN_CAPTURE(first, Global, cudaMemcpyAsync(device, pageable, 4, cudaMemcpyDefault, first),
                    cudaSuccess);
  EXPECT_IN_CAPTURE(first, Global,
                    cudaStreamAddCallback(
                        first, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0),
                    kUnsupported);

  // Calls that have nothing to do with the capturing stream.
  void* block = nullptr;
  EXPECT_IN_CAPTURE(free_first, Global, cudaStreamSynchronize(free_second), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, Global, cudaStreamQuery(free_second), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, Global, cudaEventSynchronize(old), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, Global, cudaEventQuery(old), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, Global, cudaEventQuery(never), kUnsupported);
  EXPECT_IN_CAPTURE(free_first, Relaxed, cudaStreamSynchronize(free_second), cudaSuccess);
  EXPECT_IN_CAPTURE(free_first, Relaxed, cudaEventQuery(old), cudaSuccess);
  EXPECT_IN_CAPTURE(free_first, Global, cudaMemcpy(pageable, device, 4, cudaMemcpyDefault),
                    cudaSuccess);
  EXPECT_IN_CAPTURE(free_first, Global, cudaMemset(device, 0, 4), cudaSuccess);
  EXPECT_IN_CAPTURE(free_first, Global, cudaMallocAsync(&block, 4, free_second), kUnsupported);
  cudaMallocAsync(&block, 4, free_second);
  EXPECT_IN_CAPTURE(free_first, Global, cudaFreeAsync(block, free_second), kUnsupported);
}

LITMUS(graphs, ending_a_capture) {
  const Event event;
  cudaGraph_t graph = nullptr;
  EXPECT_CODE(cudaStreamEndCapture(first, &graph), cudaErrorIllegalState);

  cudaStreamBeginCapture(first, kGlobal);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
  EXPECT_CODE(launch_on(second));
  EXPECT_CODE(cudaStreamEndCapture(first, &graph), cudaErrorStreamCaptureUnjoined);
  expect_value("no graph", graph == nullptr, true);

  cudaStreamBeginCapture(free_first, kGlobal);
  start_empty_kernel(free_first);
  cudaEventRecord(event, free_first);
  EXPECT_CODE(cudaStreamEndCapture(free_first, &graph));
  EXPECT_CODE(cudaEventQuery(event), cudaErrorInvalidValue);
  EXPECT_CODE(cudaStreamWaitEvent(free_second, event), cudaErrorInvalidValue);
  EXPECT_CODE(cudaGraphDestroy(graph));

  cudaStreamBeginCapture(free_first, kGlobal);
  EXPECT_CODE(elsewhere([&] { return cudaStreamEndCapture(free_first, &graph); }),
              cudaErrorStreamCaptureWrongThread);
  EXPECT_CODE(cudaStreamEndCapture(free_first, &graph), cudaErrorIllegalState);
}

static cudaGraphExec_t captured(const std::function<void()>& body) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(free_first, kGlobal);
  body();
  EXPECT_CODE(cudaStreamEndCapture(free_first, &graph));
  EXPECT_CODE(cudaGraphInstantiate(&executable, graph, 0));
  EXPECT_CODE(cudaGraphDestroy(graph));
  return executable;
}

LITMUS(graphs, launches) {
  cudaGraphExec_t slow = captured([] { start_slow_kernel(free_first); });
  settle();
  expect_value("it ran during the capture", fixture.flags[0], 0);
  const auto launch = [](cudaGraphExec_t graph) {
    fixture.flags[0] = 0;
    cudaGraphLaunch(graph, free_first);
  };
  const auto observer_waited = [] { return settle(), fixture.flags[1] == 1; };
  expect_waits("the host", kNot, [&] { return launch(slow), fixture.flags[0] == 1; });
  expect_waits("later work", kAlways,
               [&] { return launch(slow), start_observer(free_first), observer_waited(); });

  const Event event;
  const auto link = [&](cudaStream_t from, cudaStream_t to) {
    cudaEventRecord(event, from);
    cudaStreamWaitEvent(to, event);
  };
  const auto two_branches = [&](bool with_edge) {
    return captured([&] {
      link(free_first, free_second);
      start_slow_kernel(free_first);
      if (with_edge) link(free_first, free_second);
      start_observer(free_second);
      link(free_second, free_first);
    });
  };
  cudaGraphExec_t parallel = two_branches(false);
  cudaGraphExec_t serial = two_branches(true);
  expect_waits("without an edge", kNot, [&] { return launch(parallel), observer_waited(); });
  expect_waits("with an edge", kAlways, [&] { return launch(serial), observer_waited(); });
  for (cudaGraphExec_t graph : {slow, parallel, serial}) EXPECT_CODE(cudaGraphExecDestroy(graph));
}

LITMUS(graphs, memory_of_graphs) {
  constexpr cudaError_t kInvalid = cudaErrorInvalidValue;
  void* memory = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraph_t clone = nullptr;
  cudaGraphExec_t allocates = nullptr;
  cudaGraphExec_t again = nullptr;
  cudaPointerAttributes attributes;
  cudaStreamBeginCapture(free_first, kGlobal);
  EXPECT_CODE(cudaMallocAsync(&memory, 4, free_first));
  EXPECT_CODE(cudaMemsetAsync(memory, 1, 4, free_first));
  EXPECT_CODE(cudaStreamEndCapture(free_first, &graph));
  EXPECT_CODE(cudaGraphInstantiate(&allocates, graph, 0));
  EXPECT_CODE(cudaGraphInstantiate(&again, graph, 0), cudaErrorNotSupported);
  EXPECT_CODE(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
  EXPECT_CODE(cudaFree(memory), kInvalid);

  cudaGraphExec_t frees = captured([&] {
    EXPECT_CODE(cudaFreeAsync(fixture.device[0], free_first), kInvalid);
    EXPECT_CODE(cudaFreeAsync(memory, free_first));
    EXPECT_CODE(cudaFreeAsync(memory, free_first), kInvalid);
  });
  for (int round = 0; round < 4; ++round) {
    EXPECT_CODE(cudaGraphLaunch(frees, free_first), kInvalid);
    EXPECT_CODE(cudaGraphLaunch(allocates, free_first));
    EXPECT_CODE(cudaGraphLaunch(allocates, free_first), kInvalid);
    EXPECT_CODE(cudaPointerGetAttributes(&attributes, memory));
    expect_value("its type", attributes.type, cudaMemoryTypeDevice);
    EXPECT_CODE(cudaMemcpyAsync(fixture.device[0], memory, 4, cudaMemcpyDefault, free_first));
    EXPECT_CODE(round < 2 ? cudaFreeAsync(memory, free_first) : cudaGraphLaunch(frees, free_first));
  }

  EXPECT_CODE(cudaGraphExecDestroy(allocates));
  EXPECT_CODE(cudaGraphInstantiate(&again, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  EXPECT_CODE(cudaGraphLaunch(again, free_first));
  EXPECT_CODE(cudaGraphLaunch(again, free_first));
  settle();
  EXPECT_CODE(cudaFree(memory));
}

LITMUS(graphs, changing_a_graph) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t nodes[3] = {};
  cudaGraphExecUpdateResultInfo outcome;
  EXPECT_CODE(cudaGraphCreate(&graph, 0));
  EXPECT_CODE(cudaGraphAddEmptyNode(&nodes[0], graph, nullptr, 0));
  EXPECT_CODE(cudaGraphAddEmptyNode(&nodes[1], graph, &nodes[0], 1));
  EXPECT_CODE(cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], nullptr, 1),
              cudaErrorInvalidValue);
  EXPECT_CODE(cudaGraphInstantiate(&executable, graph, 0));
  EXPECT_CODE(cudaGraphExecUpdate(executable, graph, &outcome));
  EXPECT_CODE(cudaGraphAddEmptyNode(&nodes[2], graph, &nodes[1], 1));
  EXPECT_CODE(cudaGraphExecUpdate(executable, graph, &outcome), cudaErrorGraphExecUpdateFailure);
  expect_value("why", outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
  EXPECT_IN_CAPTURE(free_first, Global, cudaGraphLaunch(executable, free_first), kUnsupported);
  EXPECT_CODE(cudaGraphExecDestroy(executable));

  EXPECT_CODE(cudaGraphAddDependencies(graph, &nodes[2], &nodes[0], nullptr, 1));
  EXPECT_CODE(cudaGraphInstantiate(&executable, graph, 0), cudaErrorInvalidValue);
  EXPECT_CODE(cudaGraphDestroy(graph));
}
