// Uses of cuBLAS and cuDNN, right and wrong, and programs for footprint mode ("footprint_...").
#define SCENARIO_MAIN
#include <unistd.h>

#include "tests/sim/libraries/arrays.hpp"
#include "tests/support/scenario.hpp"

namespace {

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

// c = a * b + beta * c, for 4 x 4 matrices.
void multiply(cudaStream_t stream, const float* a, const float* b, float* c, int ldc = 4,
              float beta = 0) {
  cublasHandle_t handle = new_cublas();
  cublasSetStream(handle, stream);
  REQUIRE(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &kOne, a, 4, b, 4, &beta, c,
                      ldc) == CUBLAS_STATUS_SUCCESS);
}

const Geometry kSmall = {{1, 2, 6, 6}, {2, 2, 3, 3}};

void convolve_twice(bool share_workspace) {
  const Described as(kSmall);
  const Array x(72), w(36), y(64, 0), workspace(2048, 0);
  for (int half = 0; half < 2; ++half) {
    cudnnHandle_t handle = new_cudnn();
    cudnnSetStream(handle, new_stream());
    REQUIRE(cudnnConvolutionForward(handle, &kOne, as.x, x, as.w, w, as.convolution,
                                    CUDNN_CONVOLUTION_FWD_ALGO_GEMM,
                                    workspace + (share_workspace ? 0 : 1024 * half), 4096, &kZero,
                                    as.y, y + 32 * half) == CUDNN_STATUS_SUCCESS);
  }
  cudaDeviceSynchronize();
}

cudnnStatus_t convolve_without_workspace(cudnnMathType_t math, bool asks) {
  constexpr auto kAlgorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  Geometry geometry = kSmall;
  geometry.math = math;
  const Described as(geometry);
  const Array x(72), w(36), y(32, 0);
  cudnnHandle_t handle = new_cudnn();
  size_t bytes = 0;
  if (asks) {
    cudnnGetConvolutionForwardWorkspaceSize(handle, as.x, as.w, as.convolution, as.y, kAlgorithm,
                                            &bytes);
  }
  return cudnnConvolutionForward(handle, &kOne, as.x, x, as.w, w, as.convolution, kAlgorithm,
                                 nullptr, 0, &kZero, as.y, y);
}

// It is destroyed after the runtime has unloaded.
struct LateHandles {
  cublasHandle_t cublas = nullptr;
  cudnnHandle_t cudnn = nullptr;
  ~LateHandles() {
    if (cublas != nullptr) REQUIRE(cublasDestroy(cublas) == 0 && cudnnDestroy(cudnn) == 0);
  }
} late_handles;

__global__ void scale(float* values, size_t count) {
  const size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= 2;
}

__global__ void scatter(float* values, const int* places) {
  values[places[threadIdx.x]] = 1;
}

__global__ void follow(float** pointers) {
  *pointers[threadIdx.x] = 1;
}

constexpr size_t kHuge = size_t{3} << 30;

}  // namespace

SCENARIO(products_into_interleaved_rows, "pass") {
  const Array a(16), c(32, 0);
  multiply(new_stream(), a, a, c, 8);
  multiply(new_stream(), a, a, c + 4, 8);
  cudaDeviceSynchronize();
}

SCENARIO(products_that_share_one_row, "race") {
  const Array a(16), c(32, 0);
  multiply(new_stream(), a, a, c, 8);
  multiply(new_stream(), a, a, c + 3, 8);
  cudaDeviceSynchronize();
}

SCENARIO(product_ahead_of_its_input, "race") {
  const Array a(16, 0), c(16, 0);
  cudaMemsetAsync(a, 0, 64, new_stream());
  multiply(new_stream(), a, a, c);
  cudaDeviceSynchronize();
}

SCENARIO(leading_dimension_too_large, "out-of-bounds") {
  const Array a(16), c(16, 0);
  multiply(nullptr, a, a, c, 5);
  cudaDeviceSynchronize();
}

SCENARIO(beta_reads_an_unwritten_result, "uninitialized") {
  const Array a(16), c(16, 0);
  multiply(nullptr, a, a, c, 4, 1);
  cudaDeviceSynchronize();
}

SCENARIO(misaligned_matrix, "misaligned") {
  const Array a(17), c(16, 0);
  multiply(nullptr, reinterpret_cast<float*>(reinterpret_cast<char*>(a + 0) + 2), a, c);
  cudaDeviceSynchronize();
}

SCENARIO(device_scalar_in_host_mode, "api-misuse") {
  const Array x(4);
  cublasSscal(new_cublas(), 3, x, x + 1, 1);
}

SCENARIO(product_in_place, "api-misuse", "cannot work in place") {
  const Array a(16), b(16);
  multiply(nullptr, a, b, b);
}

SCENARIO(destroyed_handle, "api-misuse") {
  cublasHandle_t handle = new_cublas();
  cublasDestroy(handle);
  cublasSetStream(handle, nullptr);
}

SCENARIO(handles_destroyed_by_a_global, "pass") {
  late_handles.cublas = new_cublas();
  late_handles.cudnn = new_cudnn();
}

SCENARIO(scaling_by_zero_does_not_clear, "uninitialized") {
  const Array x(4, 0);
  cublasSscal(new_cublas(), 4, &kZero, x, 1);
}

SCENARIO(result_with_a_step_of_zero, "not-modelled") {
  const Array x(4), y(1);
  cublasSaxpy(new_cublas(), 4, &kOne, x, 1, y, 0);
}

SCENARIO(captured_product_runs_at_each_launch, "pass") {
  const Array x(1), y(1);
  x.set({2});
  y.set({1});
  cudaStream_t stream = new_stream();
  cublasHandle_t handle = new_cublas();
  cublasSetStream(handle, stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cublasSaxpy(handle, 1, &kOne, x, 1, y, 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  REQUIRE(y.read()[0] == 5);
}

SCENARIO(products_large_enough_for_openblas, "pass") {
  const Array a(200 * 200), c(200 * 200, 0);
  a.set(std::vector<float>(200 * 200, 1));
  cublasSgemm(new_cublas(), CUBLAS_OP_N, CUBLAS_OP_T, 200, 200, 200, &kOne, a, 200, a, 200, &kZero,
              c, 200);
  REQUIRE(c.read().back() == 200);
}

SCENARIO(separate_workspaces, "pass") {
  convolve_twice(false);
}

SCENARIO(shared_workspace, "race") {
  convolve_twice(true);
}

SCENARIO(plain_arithmetic_needs_no_workspace, "pass") {
  REQUIRE(convolve_without_workspace(CUDNN_FMA_MATH, true) == CUDNN_STATUS_SUCCESS);
}

SCENARIO(workspace_asked_for_and_not_passed, "pass") {
  REQUIRE(convolve_without_workspace(CUDNN_DEFAULT_MATH, true) == CUDNN_STATUS_BAD_PARAM);
}

SCENARIO(workspace_neither_asked_for_nor_passed, "not-modelled") {
  convolve_without_workspace(CUDNN_DEFAULT_MATH, false);
}

SCENARIO(relies_on_the_winner, "crash") {
  const Described as(kSmall);
  int count = 0;
  cudnnConvolutionFwdAlgoPerf_t best;
  cudnnFindConvolutionForwardAlgorithm(new_cudnn(), as.x, as.w, as.convolution, as.y, 1, &count,
                                       &best);
  REQUIRE(best.algo != CUDNN_CONVOLUTION_FWD_ALGO_GEMM);
}

SCENARIO(search_without_room, "pass") {
  const Described as({{127, 1024, 128, 128}, {1024, 1024, 7, 7}, 3});
  int count = 0;
  cudnnConvolutionFwdAlgoPerf_t best;
  REQUIRE(cudnnFindConvolutionForwardAlgorithm(new_cudnn(), as.x, as.w, as.convolution, as.y, 1,
                                               &count, &best) ==
          CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
}

SCENARIO(integer_tensors, "not-modelled") {
  tensor({1, 4, 4, 4}, CUDNN_TENSOR_NCHW, CUDNN_DATA_INT8);
}

SCENARIO(footprint_of_gigabytes, "pass") {
  const Array values(kHuge, 0);
  scale<<<kHuge / 1024, 1024>>>(values, kHuge);
  cublasSscal_64(new_cublas(), kHuge, &kOne, values, 1);
  cudaMemcpy(values, values + kHuge / 2, kHuge * 2, cudaMemcpyDeviceToDevice);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(footprint_race_in_gigabytes, "race") {
  const Array values(kHuge, 0);
  for (int twice = 0; twice < 2; ++twice)
    scale<<<kHuge / 1024, 1024, 0, new_stream()>>>(values, kHuge);
  cudaDeviceSynchronize();
}

SCENARIO(footprint_halves_of_one_block, "pass") {
  const Array values(256);
  scale<<<1, 128, 0, new_stream()>>>(values, 128);
  scale<<<1, 64, 0, new_stream()>>>(values + 128, 64);
  cudaMemsetAsync(values + 192, 0, 256, new_stream());
  cudaDeviceSynchronize();
}

SCENARIO(footprint_hides_no_earlier_access, "race") {
  const Array values(256);
  cudaStream_t stream = new_stream();
  cudaMemsetAsync(values, 0, 4, stream);
  scale<<<1, 128, 0, stream>>>(values + 128, 128);
  scale<<<1, 128, 0, new_stream()>>>(values, 128);
  cudaDeviceSynchronize();
}

SCENARIO(footprint_after_free, "use-after-free") {
  float* stale = Array(32);
  scale<<<1, 32>>>(stale, 32);
  cudaDeviceSynchronize();
}

SCENARIO(footprint_freed_by_another_stream, "use-after-free") {
  cudaStream_t user = new_stream();
  float* values = nullptr;
  cudaMallocAsync(&values, 128, user);
  cudaStreamSynchronize(user);
  scale<<<1, 32, 0, user>>>(values, 32);
  usleep(1000);
  cudaFreeAsync(values, new_stream());
  cudaDeviceSynchronize();
}

SCENARIO(footprint_host_writes_pinned_memory, "race") {
  float* values = nullptr;
  cudaMallocHost(&values, 128);
  scale<<<1, 32>>>(values, 32);
  values[3] = 1;
  cudaFreeHost(values);
}

SCENARIO(footprint_unused_stale_pointer, "pass") {
  float* stale = Array(32);
  scale<<<1, 32>>>(stale, 0);
  cudaDeviceSynchronize();
}

SCENARIO(footprint_conflict_that_rests_on_values, "not-modelled") {
  const Array values(64);
  const Array<int> places(2, 0);
  places.set({0, 1});
  scatter<<<1, 1, 0, new_stream()>>>(values, places);
  scatter<<<1, 1, 0, new_stream()>>>(values, places + 1);
  cudaDeviceSynchronize();
}

SCENARIO(footprint_loaded_pointer, "not-modelled") {
  const Array values(1);
  const Array<float*> pointers(1, 0);
  pointers.set({values});
  follow<<<1, 1>>>(pointers);
  cudaDeviceSynchronize();
}
