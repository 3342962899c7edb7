// cuRAND's host interface fills device memory. The same seed gives the same numbers, and they are
// those of the generator that runs on the host (cuRAND's manual, "Host API Overview").
// build: -lcurand
#include <curand.h>
#include <cstdio>
#include <cstring>
constexpr int N = 4096;

int main() {
  static unsigned on_device[N], on_host[N];
  static float uniform[N];
  void* buffer;
  cudaMalloc(&buffer, sizeof on_device);
  curandGenerator_t device, host;
  if (curandCreateGenerator(&device, CURAND_RNG_PSEUDO_PHILOX4_32_10)) return 1;
  if (curandCreateGeneratorHost(&host, CURAND_RNG_PSEUDO_PHILOX4_32_10)) return 1;
  curandSetPseudoRandomGeneratorSeed(device, 7), curandSetPseudoRandomGeneratorSeed(host, 7);
  if (curandGenerate(device, static_cast<unsigned*>(buffer), N) || curandGenerate(host, on_host, N))
    return 1;
  cudaMemcpy(on_device, buffer, sizeof on_device, cudaMemcpyDeviceToHost);
  std::printf("host and device agree: %d\n", !std::memcmp(on_device, on_host, sizeof on_host));
  if (curandGenerateUniform(device, static_cast<float*>(buffer), N)) return 1;
  cudaMemcpy(uniform, buffer, sizeof uniform, cudaMemcpyDeviceToHost);
  double mean = 0;
  int outside = 0;
  for (float value : uniform) mean += value / N, outside += !(value > 0 && value <= 1);
  std::printf("mean %.1f, %d outside (0, 1]\n", mean, outside);
  curandDestroyGenerator(device), curandDestroyGenerator(host);
  cudaFree(buffer);
}
