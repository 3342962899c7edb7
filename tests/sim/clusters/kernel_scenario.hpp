// A scenario that is one kernel, in two clusters of two blocks of 64 threads.
//
// `data` is a matrix of 64 x 64 numbers, each its own index, and `map` describes it in boxes of
// 8 x 8. `out` is as large, and zeroed. Kernels assert what they read.
#pragma once

#undef NDEBUG
#include <cuda.h>

#include <cassert>
#include <cstdint>
#include <cuda/ptx>

#include "tests/support/scenario.hpp"

namespace ptx = cuda::ptx;

constexpr int kSide = 64;
constexpr int kBox = 8;
constexpr int kThreads = kBox * kBox;
constexpr int kTileBytes = kThreads * sizeof(int);

using Kernel = void (*)(CUtensorMap map, int* data, int* out, bool bug);

struct Matrices {
  Matrices();
  Matrices(const Matrices&) = delete;
  Matrices& operator=(const Matrices&) = delete;
  ~Matrices();

  void launch(Kernel kernel, const CUtensorMap& map, bool bug, cudaStream_t stream = nullptr) const;

  int* data = nullptr;
  int* out = nullptr;
};

CUtensorMap map_of(int* matrix, uint64_t rows = kSide);

#define KERNEL(name)                                                                        \
  static __global__ void name(const __grid_constant__ CUtensorMap map, int* data, int* out, \
                              bool bug)

// The arguments are those of SCENARIO.
#define KERNEL_SCENARIO(name, ...)                              \
  KERNEL(name##_kernel);                                        \
  BUGGY(name, __VA_ARGS__) {                                    \
    const Matrices matrices;                                    \
    matrices.launch(name##_kernel, map_of(matrices.data), bug); \
  }                                                             \
  KERNEL(name##_kernel)

inline __device__ uint32_t shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

inline __device__ void set_up(uint64_t* barrier, uint32_t count) {
  if (threadIdx.x == 0) ptx::mbarrier_init(barrier, count);
}

inline __device__ void expect(uint64_t* barrier, uint32_t bytes) {
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier,
                                 bytes);
}

inline __device__ void await(uint64_t* barrier, uint32_t parity = 0) {
  while (!ptx::mbarrier_try_wait_parity(barrier, parity)) continue;
}

// As CUTLASS does it, at the default scope of one block.
inline __device__ void arrive_in_block(uint64_t* barrier, uint32_t rank) {
  asm volatile(
      "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
      "mbarrier.arrive.shared::cluster.b64 _, [there]; }"
      :
      : "r"(shared_address(barrier)), "r"(rank)
      : "memory");
}
