// Programs built with per-thread default streams, which call the _ptsz and _ptds entry points.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <functional>
#include <thread>

#include "tests/sim/driver/support.hpp"

namespace {

// The second thread starts after the first has made its call, so the legacy stream would order
// them.
void on_two_threads(const std::function<void(const Session&, CUdeviceptr)>& work, bool waits) {
  const Session session;
  const CUdeviceptr words = zeroed_words(2);
  work(session, words);
  if (waits) CHECK(cudaStreamSynchronize(nullptr));
  std::thread([&] {
    CHECK(cuCtxSetCurrent(session.context));
    work(session, words);
    CHECK(cuStreamSynchronize(nullptr));
  }).join();
}

void launch(const Session& session, CUdeviceptr words) {
  session.add(words, 1);
}

void launch_through_runtime(const Session& session, CUdeviceptr words) {
  void* arguments[] = {&words};
  CHECK(cudaLaunchKernel(session.kernel, {1}, {1}, arguments, 0, nullptr));
}

void fill(const Session& /*session*/, CUdeviceptr words) {
  CHECK(cudaMemsetAsync(reinterpret_cast<void*>(words), 1, 4));
}

void copy(const Session& /*session*/, CUdeviceptr words) {
  CHECK(cuMemcpyDtoD(words, words + 4, 4));
}

}  // namespace

SCENARIO(threads_that_wait_for_their_own_streams, "pass") {
  for (const auto work : {launch, launch_through_runtime, fill, copy}) on_two_threads(work, true);
}

SCENARIO(per_thread_launches, "race") {
  on_two_threads(launch, false);
}

SCENARIO(per_thread_launches_through_the_runtime, "race") {
  on_two_threads(launch_through_runtime, false);
}

SCENARIO(per_thread_fills, "race") {
  on_two_threads(fill, false);
}

SCENARIO(per_thread_plain_copies, "race") {
  on_two_threads(copy, false);
}
