// cuFFT's plans and transforms. Results must agree to within a sixteenth.
#include <cuda_fp16.h>
#include <cufftXt.h>

#include <array>
#include <type_traits>

#include "tests/sim/nccl_curand_cufft/transcript.hpp"

namespace {

using Sizes = std::vector<int>;

// A sum in which each element has its own weight, rounded to a multiple of `grain`.
template <typename T>
double weighted_sum(Buffer<T>& buffer, double grain = 1.0 / 16) {
  double sum = 0;
  int index = 0;
  for (const T value : buffer.read()) sum += static_cast<double>(value) * (index++ % 7 + 1) / 7;
  return std::round(sum / grain) * grain + 0.0;
}

struct Layout {
  Sizes embedding;  // Empty for the basic layout.
  int stride = 1;
  int distance = 0;

  int* data() { return embedding.empty() ? nullptr : embedding.data(); }
};

template <typename T>
void transforms(Sizes sizes, int batch, Layout in = {}, Layout out = {}) {
  constexpr size_t kRoom = 1200;
  constexpr bool kIsFloat = std::is_same_v<T, float>;
  std::printf("= %s", kIsFloat ? "float" : "double");
  for (const int size : sizes) std::printf(" %d", size);
  std::printf(" x %d:", batch);
  for (const cufftType type : kIsFloat ? std::array{CUFFT_C2C, CUFFT_R2C, CUFFT_C2R}
                                       : std::array{CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D}) {
    cufftHandle plan = 0;
    std::printf(" %d", cufftPlanMany(&plan, static_cast<int>(sizes.size()), sizes.data(), in.data(),
                                     in.stride, in.distance, out.data(), out.stride, out.distance,
                                     type, batch));
    const bool gives_reals = type == CUFFT_C2R || type == CUFFT_Z2D;
    for (const bool in_place : {false, true}) {
      if (in_place && in.data() != nullptr) continue;
      Buffer<T> input(kRoom), output(kRoom, 2);
      Buffer<T>& result = in_place ? input : output;
      const bool inverts = gives_reals || (in_place && (type == CUFFT_C2C || type == CUFFT_Z2Z));
      cufftXtExec(plan, input.data(), result.data(), inverts ? CUFFT_INVERSE : CUFFT_FORWARD);
      if (gives_reals && in_place) {
        // What the padding of each row holds is not promised.
        const size_t width = sizes.back() * sizeof(T);
        const size_t pitch = (sizes.back() / 2 + 1) * 2 * sizeof(T);
        cudaMemset2D(result.data() + sizes.back(), pitch, 0, pitch - width,
                     kRoom * sizeof(T) / pitch);
      }
      std::printf("/%.4f", weighted_sum(result));
    }
    cufftDestroy(plan);
  }
  std::printf("\n");
}

template <typename T>
void shapes() {
  for (const Sizes& sizes : {Sizes{1}, {2}, {15}, {64}, {131}, {4, 6}, {5, 7}, {1, 8}, {3, 4, 5}}) {
    transforms<T>(sizes, 3);
  }
  transforms<T>({8}, 3, {{8}, 3, 1}, {{8}, 2, 20});
  transforms<T>({4, 6}, 2, {{5, 8}, 1, 44}, {{4, 7}, 2, 60});
  transforms<T>({2, 3, 4}, 2, {{2, 4, 6}, 2, 100}, {{3, 3, 5}, 1, 50});
}

void named_forms(cudaStream_t stream) {
  Buffer<float> in(400), out(400, 2);
  Buffer<double> wide_in(400), wide_out(400, 2);
  auto* from = in.as<cufftComplex>();
  auto* to = out.as<cufftComplex>();
  std::array<cufftHandle, 6> plans{};
  size_t bytes = 1;
  SHOW(cufftPlan1d(&plans[0], 12, CUFFT_C2C, 2));
  SHOW(cufftPlan2d(&plans[1], 3, 8, CUFFT_R2C));
  SHOW(cufftPlan3d(&plans[2], 2, 3, 4, CUFFT_C2R));
  for (size_t index = 3; index < plans.size(); ++index) cufftCreate(&plans[index]);
  SHOW(cufftMakePlan1d(plans[3], 9, CUFFT_Z2Z, 2, &bytes));
  SHOW(cufftMakePlan2d(plans[4], 4, 5, CUFFT_D2Z, &bytes));
  SHOW(cufftMakePlan3d(plans[5], 3, 2, 6, CUFFT_Z2D, &bytes));
  SHOW(cufftExecC2C(plans[0], from, to, CUFFT_INVERSE));
  SHOW(cufftExecR2C(plans[1], in.data(), to + 50));
  SHOW(cufftExecC2R(plans[2], from + 100, out.data() + 200));
  SHOW(16 * weighted_sum(out));
  auto* wide_from = wide_in.as<cufftDoubleComplex>();
  SHOW(cufftExecZ2Z(plans[3], wide_from, wide_out.as<cufftDoubleComplex>(), CUFFT_FORWARD));
  SHOW(cufftExecD2Z(plans[4], wide_in.data(), wide_out.as<cufftDoubleComplex>() + 50));
  SHOW(cufftExecZ2D(plans[5], wide_from, wide_out.data() + 200));
  SHOW(16 * weighted_sum(wide_out));

  SHOW(cufftSetStream(plans[0], stream));
  run_as_graph(stream, 2, [&] { return cufftExecC2C(plans[0], to, to, CUFFT_FORWARD); });
  SHOW(weighted_sum(out, 1));

  SHOW(cufftExecC2C(plans[0], from, to, 0));
  SHOW(cufftXtExec(plans[0], from, to, 2));
  SHOW(cufftExecC2C(plans[0], reinterpret_cast<cufftComplex*>(in.data() + 1), to, CUFFT_FORWARD));
  SHOW(cufftExecR2C(plans[1], in.data() + 1, to));
  SHOW(cufftExecC2R(plans[2], from, out.data() + 1));
  SHOW(cufftExecD2Z(plans[4], wide_in.data() + 1, wide_out.as<cufftDoubleComplex>()));
  SHOW(cufftXtExec(plans[1], from, to, CUFFT_INVERSE));
  SHOW(cufftXtExec(plans[1], from, to, 0));
  SHOW(weighted_sum(out, 1));
  for (const cufftHandle plan : plans) cufftDestroy(plan);
}

void extended_forms() {
  long long size = 8;
  size_t bytes = 0;
  const auto make = [&](cudaDataType in, cudaDataType out, cudaDataType execution) {
    cufftHandle plan = 0;
    cufftCreate(&plan);
    const int status = cufftXtMakePlanMany(plan, 1, &size, nullptr, 1, 0, in, nullptr, 1, 0, out, 2,
                                           &bytes, execution);
    std::printf("= size %lld, types %d %d %d: %d", size, in, out, execution, status);
    if (status == 0 && in == CUDA_C_16F) {
      Buffer<__half> data(64);
      cufftXtExec(plan, data.data(), data.data(), CUFFT_FORWARD);
      std::printf(" %.0f", weighted_sum(data, 4));
    }
    std::printf("\n");
    cufftDestroy(plan);
  };
  make(CUDA_C_32F, CUDA_C_32F, CUDA_C_32F);
  make(CUDA_R_64F, CUDA_C_64F, CUDA_C_64F);
  make(CUDA_R_32F, CUDA_C_32F, CUDA_R_32F);
  make(CUDA_C_32F, CUDA_R_32F, CUDA_R_32F);
  make(CUDA_R_32F, CUDA_R_32F, CUDA_C_32F);
  make(CUDA_C_32F, CUDA_C_64F, CUDA_C_64F);
  make(CUDA_C_32F, CUDA_C_32F, CUDA_C_64F);
  make(CUDA_C_8I, CUDA_C_8I, CUDA_C_8I);
  make(CUDA_C_16F, CUDA_C_16F, CUDA_C_16F);
  make(CUDA_C_16BF, CUDA_C_16BF, CUDA_C_16BF);
  size = 6;
  make(CUDA_C_16F, CUDA_C_16F, CUDA_C_16F);
}

void work_areas() {
  size_t bytes = 0;
  for (const int size : {64, 1000, 1 << 15, 100'000}) {
    for (const cufftType type : {CUFFT_C2C, CUFFT_R2C, CUFFT_Z2Z, CUFFT_Z2D}) {
      const int status = cufftEstimate1d(size, type, 2, &bytes);
      std::printf("= work area for %d of type %d: %d %zu\n", size, type, status, bytes);
    }
  }
  SHOW(cufftEstimate2d(256, 256, CUFFT_C2C, &bytes) + bytes);
  SHOW(cufftEstimate2d(8192, 8, CUFFT_R2C, &bytes) + bytes);
  SHOW(cufftEstimate3d(8, 8, 8, CUFFT_Z2Z, &bytes) + bytes);

  long long size = 1 << 15;
  cufftHandle plan = 0;
  SHOW(cufftCreate(&plan));
  SHOW(cufftSetAutoAllocation(plan, 0));
  SHOW(cufftGetSize1d(plan, 1 << 16, CUFFT_C2C, 1, &bytes) + bytes);
  SHOW(cufftMakePlanMany64(plan, 1, &size, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1, &bytes));
  SHOW(cufftGetSize(plan, &bytes) + bytes);
  Buffer<float> data(2 * size), area(2 * size);
  SHOW(cufftExecC2C(plan, data.as<cufftComplex>(), data.as<cufftComplex>(), CUFFT_FORWARD));
  SHOW(cufftSetWorkArea(plan, area.data()));
  SHOW(cufftExecC2C(plan, data.as<cufftComplex>(), data.as<cufftComplex>(), CUFFT_FORWARD));
  SHOW(std::lround(data.read()[0]));
  SHOW(cufftDestroy(plan));
}

void wrong_plans() {
  cufftHandle plan = 7;
  size_t bytes = 0;
  int value = 0;
  std::array sizes = {4, 6, 8, 2};
  int* n = sizes.data();
  SHOW(cufftGetProperty(static_cast<libraryPropertyType>(3), &value));
  SHOW(cufftGetProperty(MAJOR_VERSION, nullptr));
  SHOW(cufftGetVersion(nullptr));
  SHOW(cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
  SHOW(plan);
  SHOW(cufftPlan1d(&plan, -4, CUFFT_C2C, 1));
  SHOW(cufftPlan1d(&plan, 8, CUFFT_C2C, 0));
  SHOW(cufftPlan1d(&plan, 0, static_cast<cufftType>(3), 1));
  SHOW(cufftPlan1d(nullptr, 8, CUFFT_C2C, 1));
  SHOW(cufftPlan2d(&plan, 0, 4, CUFFT_C2C));
  SHOW(cufftPlanMany(&plan, 4, n, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1));
  SHOW(cufftPlanMany(&plan, 1, nullptr, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1));
  SHOW(cufftPlanMany(&plan, 1, n, n, 0, 4, n, 1, 4, CUFFT_C2C, 2));
  SHOW(cufftPlanMany(&plan, 1, n, n, 1, 0, n, 1, 0, CUFFT_C2C, 1));
  SHOW(cufftPlanMany(&plan, 1, n, n, 1, 4, nullptr, 1, 4, CUFFT_C2C, 2));
  SHOW(cufftEstimate1d(8, CUFFT_C2C, 1, nullptr));
  SHOW(cufftCreate(nullptr));
  SHOW(cufftCreate(&plan));
  SHOW(plan);
  SHOW(cufftExecC2C(plan, nullptr, nullptr, CUFFT_FORWARD));
  SHOW(cufftGetSize(plan, &bytes));
  SHOW(cufftMakePlan1d(plan, 8, CUFFT_C2C, 1, nullptr));
  SHOW(cufftMakePlan1d(plan, 8, CUFFT_C2C, 1, &bytes));
  SHOW(cufftMakePlan1d(plan, 16, CUFFT_C2C, 1, &bytes));
  SHOW(cufftDestroy(plan));
  SHOW(cufftDestroy(plan));
  SHOW(cufftSetStream(plan, nullptr));
  SHOW(cufftDestroy(0));
  SHOW(cufftDestroy(-1));
}

}  // namespace

void cufft_transcript(cudaStream_t stream) {
  wrong_plans();
  shapes<float>();
  shapes<double>();
  extended_forms();
  named_forms(stream);
  work_areas();
}
