// What the runtime does when CUDA fails it. The linker sends the runtime's calls of
// cudaEventCreateWithFlags here; an event is the first thing that a wait between streams needs.
#include <atomic>

#include "tests/runtime/support.hpp"

namespace {

std::atomic<cudaError_t> event_failure = cudaSuccess;

}  // namespace

extern "C" cudaError_t __real_cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);

extern "C" cudaError_t __wrap_cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  const cudaError_t failure = event_failure;
  return failure != cudaSuccess ? failure : __real_cudaEventCreateWithFlags(event, flags);
}

namespace heddle::runtime {
namespace {

struct FailingEvents {
  explicit FailingEvents(cudaError_t failure) { event_failure = failure; }
  ~FailingEvents() { event_failure = cudaSuccess; }
};

TEST(DeviceFaults, ReachTheWaitForAUserDefinedOperator) {
  // Its results come from different streams. They are empty, so no memory is left unordered.
  struct TwoResults final : CustomOperator {
    const char* name() const override { return "two results"; }
    Types infer(const Types& inputs) const override { return {inputs[0], inputs[0]}; }
    Arrays forward(const Arrays& inputs) const override {
      return {zeros(inputs[0].runtime(), {0}), zeros(inputs[0].runtime(), {0})};
    }
  };
  with_runtime(
      [](Runtime& runtime) {
        const FailingEvents faulted(cudaErrorIllegalAddress);
        const Arrays results = call_custom(std::make_shared<TwoResults>(), {zeros(runtime, {0})});
        expect_text(error_of<DeviceError>([&] { results[0].wait(); }), "cudaErrorIllegalAddress");
      },
      20);
}

TEST(DeviceFaults, StreamsStayOrderedWithNoMemoryForEvents) {
  const FailingEvents crowded(cudaErrorMemoryAllocation);
  with_runtime(
      [](Runtime& runtime) {
        for (int round = 0; round < 2; ++round) {
          expect_array(full(runtime, {2}, 1) + counting(runtime, {2}), {2}, {1, 2});
        }
        runtime.wait_all();
        EXPECT_EQ(runtime.memory().waiting, 0);
      },
      20);
}

}  // namespace
}  // namespace heddle::runtime
