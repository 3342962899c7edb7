// A real transform of two tones, and its inverse, which cuFFT does not normalise.
// build: -lcufft
#include <cufft.h>
#include <cmath>
#include <cstdio>
constexpr int N = 64;

int main() {
  float* signal;
  cufftComplex* spectrum;
  cudaMallocHost(&signal, N * sizeof(float));
  cudaMallocHost(&spectrum, (N / 2 + 1) * sizeof(cufftComplex));
  for (int i = 0; i < N; ++i)
    signal[i] = std::cos(2 * M_PI * 3 * i / N) + 2 * std::sin(2 * M_PI * 10 * i / N);
  cufftHandle forward, inverse;
  if (cufftPlan1d(&forward, N, CUFFT_R2C, 1) || cufftPlan1d(&inverse, N, CUFFT_C2R, 1)) return 1;
  if (cufftExecR2C(forward, signal, spectrum) || cudaDeviceSynchronize()) return 1;
  for (int i = 0; i <= N / 2; ++i) {
    const long re = std::lround(spectrum[i].x), im = std::lround(spectrum[i].y);
    if (re || im) std::printf("bin %d: %ld %ld\n", i, re, im);
  }
  if (cufftExecC2R(inverse, spectrum, signal) || cudaDeviceSynchronize()) return 1;
  std::printf("first sample: %ld\n", std::lround(signal[0]));
  cufftDestroy(forward), cufftDestroy(inverse);
  cudaFreeHost(signal), cudaFreeHost(spectrum);
}
