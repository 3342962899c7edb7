// Faulty uses of cuRAND and cuFFT, each with a mode that is mended, and what is refused.
#include <cuda_runtime.h>
#include <cufftXt.h>
#include <curand.h>

#include <array>
#include <complex>
#include <thread>
#include <vector>

#include "tests/support/scenario.hpp"

namespace {

constexpr const char* kFootprint = "--kernels footprint";
constexpr int kLong = 1 << 15;  // The least size whose complex transform has a work area.

// Zeros on the device, which stay reachable until exit.
template <typename T = cufftComplex>
T* zeros(size_t count) {
  static auto* kept = new std::vector<void*>;
  void*& memory = kept->emplace_back();
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return static_cast<T*>(memory);
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

curandGenerator_t new_generator(curandRngType_t type = CURAND_RNG_PSEUDO_DEFAULT) {
  curandGenerator_t generator = nullptr;
  REQUIRE(curandCreateGenerator(&generator, type) == CURAND_STATUS_SUCCESS);
  return generator;
}

cufftHandle new_plan(int size, cufftType type = CUFFT_C2C, int batch = 1) {
  cufftHandle plan = 0;
  REQUIRE(cufftPlan1d(&plan, size, type, batch) == CUFFT_SUCCESS);
  return plan;
}

void read_numbers_on_another_stream(bool bug) {
  auto* numbers = zeros<float>(16);
  curandGenerator_t generator = new_generator();
  cudaStream_t stream = new_stream();
  curandSetStream(generator, stream);
  curandGenerateUniform(generator, numbers, 8);
  cudaMemcpyAsync(numbers + 8, numbers, 4, cudaMemcpyDefault, bug ? new_stream() : stream);
  cudaDeviceSynchronize();
}

}  // namespace

// cuRAND

BUGGY(curand_numbers_read_too_early, "race", "curandGenerateUniform") {
  read_numbers_on_another_stream(bug);
}

BUGGY(curand_numbers_read_too_early_in_footprint_mode, "race", "curandGenerate", kFootprint) {
  read_numbers_on_another_stream(bug);
}

BUGGY(curand_two_streams_share_a_generator, "race", "cuRAND's state") {
  auto* numbers = zeros<unsigned>(16);
  curandGenerator_t generator = new_generator(CURAND_RNG_PSEUDO_PHILOX4_32_10);
  for (int half : {0, 1}) {
    curandSetStream(generator, new_stream());
    curandGenerate(generator, numbers + 8 * half, 8);
    if (!bug) cudaDeviceSynchronize();
  }
  curandDestroyGenerator(generator);
}

BUGGY(curand_two_threads_share_a_generator, "race", "cuRAND generator") {
  curandGenerator_t generator = nullptr;
  curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  std::array<unsigned, 2> numbers{};
  std::jthread other([&] { curandGenerate(generator, &numbers[1], 1); });
  if (!bug) other.join();
  curandGenerate(generator, numbers.data(), 1);
}

BUGGY(curand_count_in_bytes, "out-of-bounds", "curandGenerateUniformDouble") {
  curandGenerateUniformDouble(new_generator(), zeros<double>(8), bug ? 8 * sizeof(double) : 8);
  cudaDeviceSynchronize();
}

BUGGY(curand_host_generator_overruns, "out-of-bounds", "") {
  curandGenerator_t generator = nullptr;
  curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  std::vector<float> numbers(5);
  curandGenerateNormal(generator, numbers.data(), bug ? 6 : 4, 0, 1);
}

BUGGY(curand_pairs_misaligned, "misaligned", "no multiple of 8") {
  curandGenerateNormal(new_generator(), zeros<float>(8) + (bug ? 1 : 2), 4, 0, 1);
  cudaDeviceSynchronize();
}

SCENARIO(curand_mt19937, "not-modelled", "CURAND_RNG_PSEUDO_MT19937") {
  new_generator(CURAND_RNG_PSEUDO_MT19937);
}

SCENARIO(curand_twister_seeded_again, "not-modelled", "a second seeding") {
  curandGenerator_t generator = new_generator(CURAND_RNG_PSEUDO_MTGP32);
  curandGenerate(generator, zeros<unsigned>(4), 4);
  curandGenerateSeeds(generator);
}

SCENARIO(curand_poisson, "not-modelled", "curandGeneratePoisson") {
  curandGeneratePoisson(new_generator(), zeros<unsigned>(4), 4, 2);
}

// cuFFT

// A small transform has no work area, and so no race.
BUGGY(cufft_two_streams_share_a_work_area, "race", "cuFFT's work area", kFootprint) {
  const cufftHandle plan = new_plan(bug ? kLong : kLong / 2);
  cufftComplex* signals = zeros(2 * kLong);
  for (cufftComplex* signal : {signals, signals + kLong}) {
    cufftSetStream(plan, new_stream());
    cufftExecC2C(plan, signal, signal, CUFFT_FORWARD);
  }
  cudaDeviceSynchronize();
}

BUGGY(cufft_work_area_too_small, "out-of-bounds", "cufftExecC2C", kFootprint) {
  cufftHandle plan = 0;
  size_t bytes = 0;
  cufftCreate(&plan);
  cufftSetAutoAllocation(plan, 0);
  cufftMakePlan1d(plan, kLong, CUFFT_C2C, 1, &bytes);
  cufftSetWorkArea(plan, zeros<char>(bug ? bytes / 2 : bytes));
  cufftComplex* signal = zeros(kLong);
  cufftExecC2C(plan, signal, signal, CUFFT_FORWARD);
  cudaDeviceSynchronize();
}

BUGGY(cufft_in_place_without_padding, "out-of-bounds", "cufftExecR2C") {
  auto* signal = zeros<float>(bug ? 16 : 18);
  cufftExecR2C(new_plan(16, CUFFT_R2C), signal, reinterpret_cast<cufftComplex*>(signal));
  cudaDeviceSynchronize();
}

BUGGY(cufft_spectrum_used_after_inverse, "uninitialized", "cufftExecC2R") {
  cufftHandle plan = 0;
  cufftPlan2d(&plan, 4, 4, CUFFT_C2R);
  cufftComplex* spectra = zeros(2 * 12);
  auto* signal = zeros<float>(16);
  cufftExecC2R(plan, spectra, signal);
  cufftExecC2R(plan, bug ? spectra : spectra + 12, signal);
  cudaDeviceSynchronize();
}

// Only the elements of a strided layout are touched.
BUGGY(cufft_interleaved_signals_on_two_streams, "race", "cufftExecC2C") {
  cufftComplex* signals = zeros(20);
  int size = 8;
  for (const int first : {0, bug ? 2 : 1}) {
    cufftHandle plan = 0;
    cufftPlanMany(&plan, 1, &size, &size, 2, 1, &size, 2, 1, CUFFT_C2C, 1);
    cufftSetStream(plan, new_stream());
    cufftExecC2C(plan, signals + first, signals + first, CUFFT_FORWARD);
  }
  cudaDeviceSynchronize();
}

BUGGY(cufft_results_overlap, "api-misuse", "two results in one place") {
  cufftHandle plan = 0;
  int size = 8;
  cufftPlanMany(&plan, 1, &size, &size, 1, 4, &size, 1, bug ? 4 : 8, CUFFT_C2C, 2);
  cufftExecC2C(plan, zeros(12), zeros(16), CUFFT_FORWARD);
  cudaDeviceSynchronize();
}

BUGGY(cufft_output_overlaps_input, "api-misuse", "not in place") {
  cufftComplex* signals = zeros(16);
  cufftExecC2C(new_plan(8), signals, signals + (bug ? 7 : 8), CUFFT_FORWARD);
  cudaDeviceSynchronize();
}

BUGGY(cufft_plan_of_two_threads, "race", "a plan of cuFFT") {
  const cufftHandle shared = new_plan(8);
  const auto transform = [](cufftHandle plan, cufftComplex* signal) {
    cufftSetStream(plan, cudaStreamPerThread);
    cufftExecC2C(plan, signal, signal, CUFFT_FORWARD);
    cudaStreamSynchronize(cudaStreamPerThread);
  };
  cufftComplex* signals = zeros(16);
  const std::jthread other(transform, bug ? shared : new_plan(8), signals);
  transform(shared, signals + 8);
}

// An impulse at 1 has the spectrum exp(-2 pi i k / n), whatever the method for that length.
SCENARIO(cufft_of_a_prime_length, "pass") {
  constexpr int kPrime = 1009;
  auto* signal = zeros<cufftDoubleComplex>(kPrime);
  std::vector<std::complex<double>> seen(kPrime);
  seen[1] = 1;
  cudaMemcpy(signal, seen.data(), kPrime * sizeof *signal, cudaMemcpyHostToDevice);
  const cufftHandle plan = new_plan(kPrime, CUFFT_Z2Z);
  cufftExecZ2Z(plan, signal, signal, CUFFT_FORWARD);
  cudaMemcpy(seen.data(), signal, kPrime * sizeof *signal, cudaMemcpyDeviceToHost);
  for (int index = 0; index < kPrime; ++index) {
    REQUIRE(std::abs(seen[index] - std::polar(1.0, -2 * M_PI * index / kPrime)) < 1e-12);
  }
  cufftExecZ2Z(plan, signal, signal, CUFFT_INVERSE);
  cudaMemcpy(seen.data(), signal, kPrime * sizeof *signal, cudaMemcpyDeviceToHost);
  REQUIRE(std::abs(seen[1] - double{kPrime}) < 1e-9 && std::abs(seen[kPrime - 1]) < 1e-9);
}

SCENARIO(cufft_callback, "not-modelled", "cufftXtSetCallback") {
  cufftXtSetCallback(new_plan(8), nullptr, CUFFT_CB_LD_COMPLEX, nullptr);
}

SCENARIO(cufft_several_gpus, "not-modelled", "cufftXtSetGPUs") {
  std::array gpus = {0, 1};
  cufftXtSetGPUs(new_plan(8), 2, gpus.data());
}
