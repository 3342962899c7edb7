// A kernel adds into managed memory that nothing wrote. cudaMallocManaged: "The memory is not
// cleared."
// expect: uninitialized
// options:
#include <cstring>

__global__ void add(int* sum) {
  atomicAdd(sum, 1);
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::strcmp(argv[1], "bug") == 0;
  int* sum;
  cudaMallocManaged(&sum, sizeof(int));
  if (!bug) *sum = 0;
  add<<<2, 32>>>(sum);
  cudaDeviceSynchronize();
  const int total = *sum;
  cudaFree(sum);
  return total == 64 ? 0 : 1;
}
