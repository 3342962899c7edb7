// A program with several independent faults, for suppressions. Its argument leaves out the last.
#include <cuda_runtime_api.h>

#include <thread>

namespace vendor {

int hits = 0;

void count_hit() {
  ++hits;
}

}  // namespace vendor

void clear_too_much() {
  void* bytes = nullptr;
  cudaMalloc(&bytes, 16);
  cudaMemset(bytes, 0, 17);
  cudaFree(bytes);
}

int main(int count, char** /*arguments*/) {
  std::thread other(vendor::count_hit);
  vendor::count_hit();
  other.join();
  if (count == 1) clear_too_much();
}
