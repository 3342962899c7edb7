// Kernels that reach their three arrays in different ways.
#include <cstdint>

#define KERNEL extern "C" __global__ void

KERNEL direct(const int* in, int* out, int* unused, int64_t offset) {
  out[threadIdx.x + offset] = in[threadIdx.x] + 1;
}

struct View {
  int64_t stride;
  char* bytes;
};

KERNEL in_structures(View in, View out, const int64_t* indices) {
  out.bytes[indices[threadIdx.x]] = in.bytes[threadIdx.x * in.stride];
}

__device__ __noinline__ void add_one(int* out, const int* in) {
  atomicAdd(out, *in);
}

KERNEL through_a_call(const int* in, int* out, int* unused) {
  add_one(out + threadIdx.x, in);
}

KERNEL through_a_table(int* const* table, int64_t offset) {
  table[blockIdx.x][offset] = 1;
}
