// What the scenarios of the driver's calls share.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/support/scenario.hpp"

#define CHECK(call) REQUIRE(static_cast<int>(call) == 0)

inline constexpr size_t kMiB = 1 << 20;

// add(words) adds the variable `step` to the word of each thread.
inline constexpr const char* kAddingPtx = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 step = 1;
.visible .entry add(.param .u64 words) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [words];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd2, %r1, 4, %rd1;
  ld.global.u32 %r2, [%rd2];
  ld.global.u32 %r3, [step];
  add.u32 %r2, %r2, %r3;
  st.global.u32 [%rd2], %r2;
  ret;
})";

// A context of its own, with that module. Its functions are inlined, since they differ between
// files with and without per-thread default streams.
class Session {
 public:
  Session() {
    CHECK(cuInit(0));
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
    CHECK(cuModuleLoadData(&module, kAddingPtx));
    CHECK(cuModuleGetFunction(&kernel, module, "add"));
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { CHECK(cuCtxDestroy(context)); }

  [[gnu::always_inline]] void add(CUdeviceptr words, unsigned count,
                                  CUstream stream = nullptr) const {
    void* arguments[] = {&words};
    CHECK(cuLaunchKernel(kernel, 1, 1, 1, count, 1, 1, 0, stream, arguments, nullptr));
  }

  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
};

[[gnu::always_inline]] inline CUdeviceptr zeroed_words(size_t count) {
  CUdeviceptr words = 0;
  CHECK(cuMemAlloc(&words, 4 * count));
  CHECK(cuMemsetD32(words, 0, count));
  CHECK(cuCtxSynchronize());
  return words;
}

[[gnu::always_inline]] inline unsigned word_at(CUdeviceptr address) {
  unsigned word = 0;
  CHECK(cuMemcpyDtoH(&word, address, sizeof word));
  return word;
}

inline CUstream new_stream() {
  CUstream stream = nullptr;
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}
