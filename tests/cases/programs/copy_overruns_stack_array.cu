// The kernel was given more blocks, and the host's array of partial sums was not. The copy writes
// past its end, into the rest of the frame.
// expect: out-of-bounds
// options:
#include <cstring>

constexpr int kBlocks = 10;

__global__ void count(int* partial) {
  partial[blockIdx.x] = 1;
}

template <int kRoom>
__attribute__((noinline)) int total(const int* partial) {
  int sums[kRoom];
  cudaMemcpy(sums, partial, kBlocks * sizeof(int), cudaMemcpyDeviceToHost);
  int sum = 0;
  for (int value : sums) sum += value;
  return sum;
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::strcmp(argv[1], "bug") == 0;
  int* partial;
  cudaMalloc(&partial, kBlocks * sizeof(int));
  count<<<kBlocks, 1>>>(partial);
  const int sum = bug ? total<9>(partial) : total<kBlocks>(partial);
  cudaFree(partial);
  return sum > 0 ? 0 : 1;
}
