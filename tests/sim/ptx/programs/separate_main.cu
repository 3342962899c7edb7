// Built with -rdc: the kernel uses a function, a variable and a function pointer of another file.
#include <cstdio>

extern __device__ int base;
extern __device__ int (*chosen)(int);
__device__ int twice(int value);

__global__ void combine() {
  printf("%d\n", twice(base) + chosen(1));
}

int main() {
  const int value = 20;
  cudaMemcpyToSymbol(base, &value, sizeof value);
  combine<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
