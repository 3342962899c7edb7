// Streams, the default streams, events and host functions.
#include <atomic>
#include <chrono>

#include "tests/conformance/litmus.hpp"

using namespace litmus;

static auto& first = fixture.blocking[0];
static auto& second = fixture.blocking[1];
static auto& free_first = fixture.non_blocking[0];
static auto& free_second = fixture.non_blocking[1];
static const cudaStream_t legacy = cudaStreamLegacy;
static const cudaStream_t per_thread = cudaStreamPerThread;

LITMUS(streams, stream_order) {
  EXPECT_BLOCKS(kNot, first, (start_empty_kernel(first), cudaGetLastError()));
  expect_order("one stream", kAlways, first, first);
  expect_order("two blocking streams", kNot, first, second);
  expect_order("two non-blocking streams", kNot, free_first, free_second);
  EXPECT_BLOCKS(kAlways, first, cudaStreamSynchronize(first));
  EXPECT_BLOCKS(kNot, first, cudaStreamSynchronize(second));
  EXPECT_BLOCKS(kAlways, free_first, cudaDeviceSynchronize());
}

LITMUS(streams, legacy_stream) {
  expect_order("blocking, then legacy", kAlways, first, legacy);
  expect_order("legacy, then blocking", kAlways, legacy, first);
  expect_order("non-blocking, then legacy", kNot, free_first, legacy);
  expect_order("legacy, then non-blocking", kNot, legacy, free_first);

  const Event event;
  expect_order("a kernel between", kAlways, first, second, [] { start_empty_kernel(legacy); });
  expect_order("a record between", kAlways, first, second, [&] { cudaEventRecord(event, legacy); });
  expect_order("an empty copy between", kNot, first, second, [] {
    cudaMemcpyAsync(fixture.device[0], fixture.device[1], 0, cudaMemcpyDefault, legacy);
  });
  expect_order("a query between", kNot, first, second, [] { cudaStreamQuery(legacy); });

  expect_not_ready("query of legacy", first, [] { return cudaStreamQuery(legacy); });
  EXPECT_BLOCKS(kAlways, first, cudaStreamSynchronize(legacy));
  EXPECT_BLOCKS(kNot, legacy, cudaStreamQuery(first));
  EXPECT_BLOCKS(kNot, legacy, cudaStreamSynchronize(first));
  EXPECT_BLOCKS(kNot, free_first, cudaStreamQuery(legacy));
  EXPECT_BLOCKS(kNot, free_first, cudaStreamSynchronize(legacy));
}

LITMUS(streams, per_thread_stream) {
  expect_order("own, then legacy", kAlways, per_thread, legacy);
  expect_order("legacy, then own", kAlways, legacy, per_thread);
  expect_order("own, then blocking", kNot, per_thread, first);
  const auto from_another_thread = [](cudaStream_t stream) {
    start_slow_kernel(stream);
    on_another_thread([=] { start_observer(stream); });
    settle();
    return fixture.flags[1] == 1;
  };
  expect_waits("another thread's own", kNot, [&] { return from_another_thread(per_thread); });
  expect_waits("another thread's legacy", kAlways, [&] { return from_another_thread(legacy); });
  expect_waits("work outlives its thread", kAlways, [] {
    on_another_thread([] { start_slow_kernel(per_thread); });
    cudaDeviceSynchronize();
    return fixture.flags[0] == 1;
  });
}

LITMUS(streams, stream_life) {
  cudaStream_t stream = nullptr;
  const auto start_and_destroy = [&] {
    cudaStreamCreate(&stream);
    start_slow_kernel(stream);
    cudaStreamDestroy(stream);
    return fixture.flags[0] == 1;
  };
  expect_waits("destroying", kNot, start_and_destroy);
  expect_waits("legacy after a destroyed stream", kAlways, [&] {
    start_and_destroy();
    cudaStreamSynchronize(legacy);
    return fixture.flags[0] == 1;
  });
  expect_waits("a new stream after legacy", kAlways, [&] {
    start_slow_kernel(legacy);
    cudaStreamCreate(&stream);
    start_observer(stream);
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    return fixture.flags[1] == 1;
  });
  EXPECT_CODE(cudaStreamCreateWithFlags(&stream, 0x80), cudaErrorInvalidValue);
  EXPECT_CODE(cudaStreamDestroy(nullptr), cudaErrorInvalidResourceHandle);

  int priority = 0;
  EXPECT_CODE(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  EXPECT_CODE(cudaStreamGetPriority(stream, &priority));
  expect_value("clamped priority", priority, -5);
  EXPECT_CODE(cudaStreamDestroy(stream));
}

LITMUS(streams, event_never_recorded) {
  const Event event;
  float time = 0;
  EXPECT_CODE(cudaEventQuery(event));
  EXPECT_CODE(cudaEventSynchronize(event));
  EXPECT_CODE(cudaEventElapsedTime(&time, event, event), cudaErrorInvalidResourceHandle);
  expect_order("wait, then record", kNot, first, second, [] {
    const Event late;
    cudaStreamWaitEvent(second, late);
    cudaEventRecord(late, first);
  });
}

LITMUS(streams, event_pending) {
  const Event event;
  const auto link = [&] {
    return cudaEventRecord(event, first), cudaStreamWaitEvent(second, event);
  };
  expect_not_ready("the event", first, [&] { return link(), cudaEventQuery(event); });
  expect_not_ready("its stream", first, [] { return cudaStreamQuery(first); });
  expect_not_ready("the waiter", first, [&] { return link(), cudaStreamQuery(second); });
  EXPECT_BLOCKS(kNot, first, link());
  EXPECT_BLOCKS(kAlways, first, (link(), cudaEventSynchronize(event)));
  expect_order("the waiter", kAlways, first, second, link);
  expect_order("a destroyed event", kAlways, first, second, [] {
    const Event passing;
    cudaEventRecord(passing, first);
    cudaStreamWaitEvent(second, passing);
  });

  cudaEvent_t other = nullptr;
  EXPECT_CODE(cudaEventDestroy(nullptr), cudaErrorInvalidResourceHandle);
  EXPECT_CODE(cudaEventRecord(nullptr, first), cudaErrorInvalidResourceHandle);
  EXPECT_CODE(cudaEventCreateWithFlags(&other, cudaEventInterprocess), cudaErrorInvalidValue);
}

LITMUS(streams, event_recorded_again) {
  const Event event;
  expect_order("a wait keeps its record", kAlways, free_first, free_second, [&] {
    cudaEventRecord(event, free_first);
    cudaStreamWaitEvent(free_second, event);
    cudaEventRecord(event, second);
  });
  const auto replace = [&] {
    return cudaEventRecord(event, free_first), cudaEventRecord(event, second);
  };
  expect_order("a wait takes the latest", kNot, free_first, free_second,
               [&] { replace(), cudaStreamWaitEvent(free_second, event); });
  EXPECT_BLOCKS(kNot, free_first, (replace(), cudaEventSynchronize(event)));
}

LITMUS(streams, event_times) {
  const Event start;
  const Event end;
  const Event untimed(cudaEventDisableTiming);
  float time = 0;
  expect_not_ready("elapsed time", first, [&] {
    cudaEventRecord(start, first);
    cudaEventRecord(end, first);
    return cudaEventElapsedTime(&time, start, end);
  });
  cudaEventRecord(start, first);
  start_slow_kernel(first);
  cudaEventRecord(end, first);
  cudaEventRecord(untimed, first);
  EXPECT_CODE(cudaEventElapsedTime(&time, start, untimed), cudaErrorInvalidResourceHandle);
  settle();
  EXPECT_CODE(cudaEventElapsedTime(&time, start, end));
  expect_value("forwards is positive", time > 0, true);
  EXPECT_CODE(cudaEventElapsedTime(&time, end, start));
  expect_value("backwards is negative", time < 0, true);
}

static std::atomic<int> running{0};
static std::atomic<bool> overlapped{false};

static void slow_function(void*) {
  if (++running > 1) overlapped = true;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  --running;
  fixture.flags[0] = 1;
}

LITMUS(streams, host_functions) {
  static std::thread::id runner;
  const auto look = [](void*) {
    runner = std::this_thread::get_id();
    fixture.flags[1] = fixture.flags[0];
  };
  EXPECT_BLOCKS(kNot, first, cudaLaunchHostFunc(first, look, nullptr));
  expect_value("it follows the kernel", fixture.flags[1], 1);
  expect_value("it runs on the caller's thread", runner == std::this_thread::get_id(), false);

  const auto kernel_after_function = [](cudaStream_t stream) {
    fixture.flags[0] = 0;
    cudaLaunchHostFunc(free_first, slow_function, nullptr);
    start_observer(stream);
    settle();
    return fixture.flags[1] == 1;
  };
  expect_waits("its stream", kAlways, [&] { return kernel_after_function(free_first); });
  expect_waits("another stream", kNot, [&] { return kernel_after_function(free_second); });
  expect_waits("another stream's function", kUsually, [] {
    overlapped = false;
    cudaLaunchHostFunc(free_first, slow_function, nullptr);
    cudaLaunchHostFunc(free_second, slow_function, nullptr);
    settle();
    return !overlapped;
  });
}

LITMUS(streams, calls_in_host_functions) {
  cudaLaunchHostFunc(
      first,
      [](void*) {
        int device = 0;
        void* memory = nullptr;
        EXPECT_CODE(cudaGetDevice(&device), cudaErrorNotPermitted);
        EXPECT_CODE(cudaStreamQuery(free_first), cudaErrorNotPermitted);
        EXPECT_CODE(cudaMalloc(&memory, 4), cudaErrorNotPermitted);
        cudaGetLastError();
        start_empty_kernel(free_first);
        EXPECT_CODE(cudaGetLastError(), cudaErrorNotPermitted);
      },
      nullptr);
  EXPECT_CODE(cudaStreamSynchronize(first));
}
