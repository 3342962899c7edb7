// Each frame loses its scratch buffer. The program ends with cudaDeviceReset, as many programs do,
// when those buffers have long been unreachable.
// expect: leak
// options:
#include <cstring>

__global__ void fill(int* scratch) {
  scratch[threadIdx.x] = 1;
}

__attribute__((noinline)) void frame(bool bug) {
  int* scratch;
  cudaMalloc(&scratch, 4096);
  fill<<<1, 32>>>(scratch);
  cudaDeviceSynchronize();
  if (!bug) cudaFree(scratch);
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::strcmp(argv[1], "bug") == 0;
  for (int i = 0; i < 20; ++i) frame(bug);
  cudaDeviceReset();
}
