// What a program can say of itself: NVTX's names, and its pools.
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <heddle/annotated_resource.hpp>
#include <thread>
#include <vector>

#include "tests/sim/driver/support.hpp"

namespace {

namespace properties {
struct OnDevice {};
}  // namespace properties

// Reuses the last block that came back. It orders the two streams only if it is told to.
class Stack {
 public:
  explicit Stack(bool orders) : orders_(orders), base_(zeroed_words(kMiB)) {
    CHECK(cudaEventCreate(&returned_));
  }

  void* allocate(cudaStream_t stream, size_t bytes, size_t alignment) {
    if (orders_) CHECK(cudaStreamWaitEvent(stream, returned_));
    const size_t start = (used_ + alignment - 1) / alignment * alignment;
    used_ = start + bytes;
    return reinterpret_cast<void*>(base_ + start);
  }
  void deallocate(cudaStream_t stream, void* block, size_t /*bytes*/, size_t /*alignment*/) {
    CHECK(cudaEventRecord(returned_, stream));
    used_ = reinterpret_cast<CUdeviceptr>(block) - base_;
  }

  friend void get_property(const Stack& /*stack*/, properties::OnDevice /*property*/) {}

 private:
  bool orders_;
  CUdeviceptr base_;
  size_t used_ = 0;
  cudaEvent_t returned_ = nullptr;
};

void reuse_on_two_streams(bool orders, size_t bytes_used) {
  const Session session;
  heddle::AnnotatedResource resource{Stack(orders)};
  get_property(resource, properties::OnDevice());
  for (cudaStream_t stream : {new_stream(), new_stream()}) {
    void* block = resource.allocate(stream, 100);
    CHECK(cudaMemsetAsync(block, 0, bytes_used, stream));
    resource.deallocate(stream, block, 100);
  }
}

void fill_pieces(const std::vector<size_t>& sizes) {
  const Session session;
  CUdeviceptr next = 0;
  CHECK(cuMemAlloc(&next, 4 * kMiB));
  for (const size_t bytes : sizes) {
    CHECK(cuMemsetD8(next, 0, bytes));
    next += bytes;
  }
}

}  // namespace

SCENARIO(a_race_inside_ranges, "race") {
  const Session session;
  const CUdeviceptr words = zeroed_words(1);
  CUstream upload = new_stream();
  nvtxNameCudaStreamA(upload, "upload");
  nvtxRangePushW(L"époque 三 🧵");
  nvtxDomainHandle_t domain = nvtxDomainCreateA("loader");
  nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "prefetch");
  nvtxDomainRangePushEx(domain, &event);
  session.add(words, 1, upload);
  nvtxDomainRangePop(domain);
  nvtxRangeEnd(nvtxRangeStartA("over"));
  session.add(words, 1, new_stream());
}

SCENARIO(two_threads_make_the_first_nvtx_call, "pass") {
  const auto mark = [] {
    REQUIRE(nvtxRangePushA("work") == 0);
    nvtxMarkA("halfway");
    REQUIRE(nvtxRangePop() == 0);
  };
  const std::jthread other(mark);
  mark();
}

SCENARIO(an_annotated_resource_that_orders_its_streams, "pass") {
  reuse_on_two_streams(true, 100);
}

SCENARIO(an_annotated_resource_that_does_not, "race") {
  reuse_on_two_streams(false, 100);
}

SCENARIO(a_block_of_an_annotated_resource_is_overrun, "out-of-bounds") {
  reuse_on_two_streams(true, 101);
}

SCENARIO(an_annotated_resource_ends_with_a_block_out, "leak") {
  const Session session;
  Stack stack(true);
  heddle::AnnotatedResource(&stack).allocate(new_stream(), 100);
}

SCENARIO(an_unannotated_pool, "pass") {
  fill_pieces({256, 4096, 512, 1024, 256});
}

SCENARIO(an_array_in_chunks, "pass") {
  fill_pieces({kMiB, kMiB, kMiB, kMiB});
}
