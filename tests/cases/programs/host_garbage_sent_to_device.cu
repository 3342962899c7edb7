// A histogram starts from a malloc'd block that nobody cleared. C17 7.22.3.4: its value is
// indeterminate, and glibc hands back the bytes of the block that was freed just before.
// expect: uninitialized|crash
// options:
#include <cstdlib>
#include <cstring>

constexpr int kBins = 64;
constexpr size_t kBytes = kBins * sizeof(int);

__global__ void tally(int* bins) {
  atomicAdd(&bins[threadIdx.x % kBins], 1);
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::strcmp(argv[1], "bug") == 0;
  int* bins;
  cudaMalloc(&bins, kBytes);
  int wrong = 0;
  for (int image = 0; image < 3; ++image) {
    int* counts = static_cast<int*>(bug ? std::malloc(kBytes) : std::calloc(1, kBytes));
    cudaMemcpy(bins, counts, kBytes, cudaMemcpyHostToDevice);
    tally<<<1, 4 * kBins>>>(bins);
    cudaMemcpy(counts, bins, kBytes, cudaMemcpyDeviceToHost);
    for (int bin = 0; bin < kBins; ++bin) wrong += counts[bin] != 4;
    std::free(counts);
  }
  cudaFree(bins);
  return wrong != 0;
}
