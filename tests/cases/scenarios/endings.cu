// How a program leaves the device: by a reset, or in destructors that run after main.
#include "tests/cases/scenarios/cuda_helpers.hpp"

namespace {

[[gnu::noipa]] int* new_block() {
  int* block = nullptr;
  CHECK(cudaMalloc(&block, kBytes));
  return block;
}

[[gnu::noipa]] void clear(int* block) {
  CHECK(cudaMemset(block, 0, kBytes));
}

[[gnu::noipa]] void use_scratch(bool frees) {
  int* scratch = new_block();
  clear(scratch);
  if (frees) CHECK(cudaFree(scratch));
}

// Built before the first CUDA call, so destroyed after the runtime has unloaded.
struct LateWork {
  void (*work)() = nullptr;
  ~LateWork() {
    if (work != nullptr) work();
  }
} late_work;

void do_late_if(bool late, void (*work)()) {
  CHECK(cudaFree(nullptr));
  late ? void(late_work.work = work) : work();
}

__global__ void do_nothing() {}

}  // namespace

BUGGY(one_block_is_lost_before_a_reset, "leak", "Only a reset") {
  use_scratch(!bug);
  CHECK(cudaDeviceReset());
}

BUGGY(a_loop_drops_blocks_before_a_reset, "leak", "Only a reset") {
  for (int round = 0; round < opaque(5); ++round) {
    int* block = new_block();
    clear(block);
    if (!bug) CHECK(cudaFree(block));
  }
  CHECK(cudaDeviceReset());
}

// The compiler keeps neither pointer until the reset.
CORRECT(a_reset_frees_what_variables_still_name, "") {
  int* first = new_block();
  clear(first);
  int* second = new_block();
  clear(second);
  CHECK(cudaDeviceReset());
}

BUGGY(a_destructor_waits_after_unloading, "api-misuse", "after the runtime has unloaded") {
  do_late_if(bug, [] { cudaDeviceSynchronize(); });
}

BUGGY(a_destructor_records_after_unloading, "api-misuse", "cudaEventRecord") {
  static cudaEvent_t event = nullptr;
  CHECK(cudaEventCreate(&event));
  do_late_if(bug, [] { cudaEventRecord(event); });
}

BUGGY(a_destructor_launches_after_unloading, "api-misuse", "after the runtime has unloaded") {
  do_late_if(bug, [] { do_nothing<<<1, 1>>>(); });
}

CORRECT(a_destructor_destroys_a_stream_after_unloading, "") {
  static cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));
  do_late_if(true, [] { cudaStreamDestroy(stream); });
}
