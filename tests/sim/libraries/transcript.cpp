// Prints the status and the results of many cuBLAS and cuDNN calls. A GPU and the simulator should
// print the same. It exits with 77 where there is neither.
#include <cmath>
#include <cstdio>

#include "tests/sim/libraries/arrays.hpp"

namespace {

constexpr float kTwo = 2;
constexpr float kThree = 3;
constexpr auto kN = CUBLAS_OP_N;
constexpr auto kT = CUBLAS_OP_T;

// A sum in which each element has its own weight.
template <typename T>
void show(const char* label, int status, const Array<T>& result) {
  const std::vector<T> values = result.read();
  double sum = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    sum += std::round(static_cast<double>(values[index]) * 16) / 16 * (index % 97 + 1);
  }
  std::printf("= %s: %d, %.4f\n", label, status, sum);
}

void show(const char* label, int status, double value = 0) {
  std::printf("= %s: %d, %.4f\n", label, status, value);
}

void products(cublasHandle_t h) {
  const Array a(400, 1), b(400, 2);
  for (const auto ta : {kN, kT}) {
    for (const auto tb : {kN, CUBLAS_OP_C}) {
      const Array c(400, 3);
      show("Sgemm", cublasSgemm(h, ta, tb, 3, 4, 5, &kTwo, a, 7, b, 6, &kThree, c, 9), c);
      show("SgemmStridedBatched_64",
           cublasSgemmStridedBatched_64(h, ta, tb, 3, 4, 5, &kOne, a, 5, 30, b, 5, 0, &kZero, c, 3,
                                        20, 3),
           c);
      show("Sgeam", cublasSgeam(h, ta, tb, 3, 4, &kTwo, a, 5, &kThree, b, 6, c, 4), c);
    }
    const Array y(40, 4);
    show("Sgemv", cublasSgemv(h, ta, 3, 5, &kTwo, a, 4, b, -2, &kThree, y, 3), y);
  }
  const Array c(400, 3);
  show("Sger", cublasSger(h, 3, 4, &kTwo, a, 2, b, 1, c, 5), c);
  show("Sgeam in place", cublasSgeam(h, kT, kN, 3, 4, &kTwo, a, 5, &kThree, c, 4, c, 4), c);
  show("no terms", cublasSgemm(h, kN, kN, 3, 4, 0, &kOne, a, 3, b, 1, &kTwo, c, 3), c);
  show("zero alpha", cublasSgemm(h, kN, kN, 3, 4, 5, &kZero, nullptr, 3, nullptr, 5, &kTwo, c, 3),
       c);
  const Array<float*> pointers(6, 0);
  pointers.set({a, a + 50, b + 9, b, c, c + 100});
  show("SgemmBatched",
       cublasSgemmBatched(h, kN, kT, 3, 4, 5, &kOne, pointers, 3, pointers + 2, 4, &kOne,
                          pointers + 4, 3, 2),
       c);
  const Array<double> wide(400, 1), wide_result(400, 2);
  const double two = 2;
  show("Dgemm", cublasDgemm(h, kT, kN, 6, 4, 5, &two, wide, 7, wide, 6, &two, wide_result, 9),
       wide_result);
  const Array<__half> narrow(400, 1);
  show("GemmEx",
       cublasGemmEx(h, kN, kT, 8, 8, 8, &kOne, narrow, CUDA_R_16F, 8, narrow, CUDA_R_16F, 16, &kOne,
                    c, CUDA_R_32F, 8, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
       c);
  show("GemmEx of unlike types",
       cublasGemmEx(h, kN, kT, 8, 8, 8, &kOne, narrow, CUDA_R_16F, 8, b, CUDA_R_32F, 16, &kOne, c,
                    CUDA_R_32F, 8, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  const Array large(60000, 1), large_result(40000, 2);
  for (const auto t : {kN, kT}) {
    show("large Sgemm",
         cublasSgemm(h, t, t, 170, 190, 210, &kOne, large, 220, large, 230, &kOne, large_result,
                     180),
         large_result);
  }

  show("null handle", cublasSgemm(nullptr, kN, kN, 3, 4, 5, &kOne, a, 3, b, 5, &kOne, c, 3));
  show("negative size", cublasSgemm(h, kN, kN, -3, 4, 5, &kOne, a, 3, b, 5, &kOne, c, 3));
  show("small lda", cublasSgemm(h, kT, kN, 3, 4, 5, &kOne, a, 3, b, 5, &kOne, c, 3));
  show("small ldc", cublasSgemm(h, kN, kN, 3, 4, 5, &kOne, a, 3, b, 5, &kOne, c, 2));
  show("no rows", cublasSgemm(h, kN, kN, 0, 4, 5, &kOne, a, 1, b, 5, &kOne, c, 1));
  show("no rows, lda 0", cublasSgemm(h, kN, kN, 0, 4, 5, &kOne, a, 0, b, 5, &kOne, c, 0));
  show("no terms, ldb 0", cublasSgemm(h, kN, kN, 3, 4, 0, &kOne, a, 3, b, 0, &kOne, c, 3));
  show("null alpha", cublasSgemm(h, kN, kN, 3, 4, 5, nullptr, a, 3, b, 5, &kOne, c, 3));
  show("negative batch",
       cublasSgemmStridedBatched(h, kN, kN, 3, 4, 5, &kOne, a, 3, 0, b, 5, 0, &kOne, c, 3, 12, -1));
  show("Sgemv, no step in x", cublasSgemv(h, kN, 3, 5, &kOne, a, 4, b, 0, &kOne, c, 1), c);
  show("Sger, no step in x", cublasSger(h, 3, 4, &kTwo, a, 0, b, 1, c + 300, 5));
  show("Sger, no step in y", cublasSger(h, 3, 4, &kTwo, a, 1, b, 0, c + 300, 5));
}

void vectors(cublasHandle_t h) {
  const Array x(40, 1), y(40, 2), results(2, 1);
  show("Saxpy", cublasSaxpy(h, 9, &kTwo, x, 2, y, -3), y);
  show("Sscal", cublasSscal(h, 9, &kThree, y, 2), y);
  show("Sscal backwards", cublasSscal(h, 9, &kThree, y, -1), y);
  results.set({NAN, 1});
  const int scaled = cublasSscal(h, 2, &kZero, results, 1);
  show("Sscal by zero keeps a NaN", scaled, std::isnan(results.read()[0]));
  results.fill(1);
  show("Scopy", cublasScopy(h, 5, x, 0, y, 4), y);
  show("Saxpy of a negative count", cublasSaxpy(h, -1, &kTwo, x, 1, y, 1), y);
  float value = 7;
  int status = cublasSdot(h, 9, x, 1, y, -2, &value);
  show("Sdot", status, value);
  status = cublasSnrm2(h, 9, x, 3, &value);
  show("Snrm2", status, std::round(value * 100));
  status = cublasSasum(h, 9, x, 3, &value);
  show("Sasum", status, value);
  status = cublasSasum(h, 9, x, -1, &value);
  show("Sasum backwards", status, value);
  int index = -1;
  status = cublasIsamax(h, 30, y, 1, &index);
  show("Isamax", status, index);
  status = cublasIsamin(h, 30, y, 1, &index);
  show("Isamin", status, index);

  show("device scalars", cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  show("Sdot", cublasSdot(h, 4, x, 1, y, 1, results), results);
  show("Saxpy", cublasSaxpy(h, 9, results, x, 1, y, 1), y);
  show("Snrm2 of nothing", cublasSnrm2(h, 0, x, 1, results), results);
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);

  std::array<float, 12> host = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  show("SetVector", cublasSetVector(4, sizeof(float), host.data(), 2, y, 3), y);
  show("SetMatrix", cublasSetMatrix(2, 3, sizeof(float), host.data(), 4, y, 5), y);
  status = cublasGetMatrix(2, 3, sizeof(float), x, 7, host.data(), 3);
  show("GetMatrix", status, host[7]);
  show("SetVector with no step", cublasSetVector(4, sizeof(float), host.data(), 0, y, 1));
  show("SetMatrix with a small lda", cublasSetMatrix(3, 2, sizeof(float), host.data(), 2, y, 5));
  const Array room(1 << 20, 0);
  for (const size_t bytes : {64, 256, 1 << 20}) {
    show("misaligned workspace", cublasSetWorkspace(h, room + 1, bytes));
  }
  cublasSetStream(h, nullptr);
  for (const int code : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16, 99}) {
    std::printf("= %s: %s\n", cublasGetStatusName(static_cast<cublasStatus_t>(code)),
                cublasGetStatusString(static_cast<cublasStatus_t>(code)));
  }
}

void convolve(cudnnHandle_t h, const Geometry& geometry) {
  const Described as(geometry);
  const Array x(count_of(geometry.input), 1), w(count_of(geometry.filter), 2);
  const Array y(count_of(as.output), 3), room(1 << 24, 0);
  constexpr size_t kRoom = sizeof(float) << 24;
  show("Forward",
       cudnnConvolutionForward(h, &kTwo, as.x, x, as.w, w, as.convolution,
                               CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, room, kRoom, &kThree, as.y,
                               y),
       y);
  const Array dy(count_of(as.output), 4);
  show("BackwardData",
       cudnnConvolutionBackwardData(h, &kOne, as.w, w, as.y, dy, as.convolution,
                                    CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, room, kRoom, &kOne, as.x, x),
       x);
  show("BackwardFilter",
       cudnnConvolutionBackwardFilter(h, &kOne, as.x, x, as.y, dy, as.convolution,
                                      CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, room, kRoom, &kZero,
                                      as.w, w),
       w);
}

void convolution_errors(cudnnHandle_t h) {
  const Described as({{2, 4, 8, 8}, {6, 4, 3, 3}});
  const Array x(4096), w(4096), y(4096), room(1 << 20, 0);
  const auto forward = [&](cudnnTensorDescriptor_t input, cudnnTensorDescriptor_t output,
                           int algorithm, float* workspace = nullptr, size_t bytes = 0) {
    return cudnnConvolutionForward(h, &kOne, input, x, as.w, w, as.convolution,
                                   static_cast<cudnnConvolutionFwdAlgo_t>(algorithm), workspace,
                                   bytes, &kZero, output, y);
  };
  size_t needed = 0;
  const int status = cudnnGetConvolutionForwardWorkspaceSize(
      h, as.x, as.w, as.convolution, as.y, CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING, &needed);
  show("workspace", status, needed);
  show("enough workspace", forward(as.x, as.y, 5, room, needed));
  show("small workspace", forward(as.x, as.y, 5, room, needed / 2));
  show("null workspace", forward(as.x, as.y, 5, nullptr, needed));
  show("direct algorithm", forward(as.x, as.y, 3));
  show("unknown algorithm", forward(as.x, as.y, 8));
  show("wrong output", forward(as.x, tensor({2, 6, 7, 7}), 0));
  show("wrong batch", forward(as.x, tensor({1, 6, 6, 6}), 0));
  show("wrong channels", forward(tensor({2, 3, 8, 8}), as.y, 0));
  show("unlike types", forward(as.x, tensor(as.output, CUDNN_TENSOR_NCHW, CUDNN_DATA_DOUBLE), 0));
  show("null descriptor", forward(nullptr, as.y, 0));
  show("null handle", cudnnSetStream(nullptr, nullptr));
  show("null data", cudnnConvolutionForward(h, &kOne, as.x, nullptr, as.w, w, as.convolution, {},
                                            nullptr, 0, &kZero, as.y, y));
  cudnnTensorDescriptor_t blank = nullptr;
  cudnnCreateTensorDescriptor(&blank);
  show("blank descriptor", forward(blank, as.y, 0));
  show("zero size", cudnnSetTensor4dDescriptor(blank, {}, CUDNN_DATA_FLOAT, 0, 1, 1, 1));
  show("huge tensor", cudnnSetTensor4dDescriptor(blank, {}, CUDNN_DATA_FLOAT, 1, 4096, 4096, 4096));
  for (const int batch : {127, 128, 129, 255, 256, 257, 4096}) {
    show("huge batch",
         cudnnSetTensor4dDescriptor(blank, {}, CUDNN_DATA_FLOAT, batch, 1, 4096, 4096));
  }
  Sizes sizes = {1, 1, 1, 1};
  for (const int rank : {0, 1, 2, 3, 9}) {
    const std::array<int, 9> ones = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    show("rank",
         cudnnSetTensorNdDescriptor(blank, CUDNN_DATA_FLOAT, rank, ones.data(), ones.data()));
  }
  show("zero stride", cudnnSetConvolution2dDescriptor(as.convolution, 0, 0, 0, 1, 1, 1,
                                                      CUDNN_CONVOLUTION, CUDNN_DATA_FLOAT));
  const Described other({{2, 4, 8, 8}, {6, 4, 3, 3}});
  show("filter too large", cudnnGetConvolutionNdForwardOutputDim(
                               other.convolution, tensor({1, 4, 1, 1}), other.w, 4, sizes.data()));
  const Described wide({{8, 64, 14, 14},
                        {64, 64, 3, 3},
                        1,
                        1,
                        1,
                        CUDNN_TENSOR_NCHW,
                        CUDNN_CROSS_CORRELATION,
                        CUDNN_DEFAULT_MATH});
  const Array images(count_of(wide.output)), result(count_of(wide.output), 0);
  cudnnGetConvolutionForwardWorkspaceSize(h, wide.x, wide.w, wide.convolution, wide.y,
                                          CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                          &needed);
  show("no workspace for tensor cores",
       cudnnConvolutionForward(h, &kOne, wide.x, images, wide.w, images, wide.convolution,
                               CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, nullptr, 0, &kZero,
                               wide.y, result));
  cudnnSetConvolutionMathType(wide.convolution, CUDNN_FMA_MATH);
  show("no workspace for tables",
       cudnnConvolutionForward(h, &kOne, wide.x, images, wide.w, images, wide.convolution,
                               CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, nullptr, 0, &kZero,
                               wide.y, result));
  int count = 0;
  cudnnConvolutionFwdAlgoPerf_t best;
  show("no results wanted", cudnnFindConvolutionForwardAlgorithm(
                                h, other.x, other.w, other.convolution, other.y, 0, &count, &best));
  const int found = cudnnFindConvolutionForwardAlgorithmEx(
      h, other.x, x, other.w, w, other.convolution, other.y, y, 1, &count, &best, nullptr, 0);
  show("search without workspace", found, best.status + best.memory);
  show("destroy null", cudnnDestroyTensorDescriptor(nullptr));
}

void tensors(cudnnHandle_t h) {
  const Described as({{2, 4, 6, 6}, {8, 4, 3, 3}, 1});
  const Array x(288, 1), w(288, 2), y(576, 3), bias(8, 4), room(1 << 22, 0);
  auto* const channels = tensor({1, 8, 1, 1});
  show("AddTensor", cudnnAddTensor(h, &kTwo, channels, bias, &kOne, as.y, y), y);
  show("AddTensor of other sizes", cudnnAddTensor(h, &kOne, as.x, x, &kOne, as.y, y));
  show("BackwardBias", cudnnConvolutionBackwardBias(h, &kOne, as.y, y, &kOne, channels, bias),
       bias);
  show("TransformTensor",
       cudnnTransformTensor(h, &kOne, as.x, x, &kZero, tensor({2, 4, 6, 6}, CUDNN_TENSOR_NHWC), y),
       y);
  cudnnActivationDescriptor_t activation = nullptr;
  cudnnCreateActivationDescriptor(&activation);
  for (int mode = 0; mode <= CUDNN_ACTIVATION_IDENTITY; ++mode) {
    cudnnSetActivationDescriptor(activation, static_cast<cudnnActivationMode_t>(mode),
                                 CUDNN_PROPAGATE_NAN, 2);
    const Array result(576, 5);
    show("ActivationForward",
         cudnnActivationForward(h, activation, &kOne, as.x, x, &kZero, as.x, result), result);
    if (mode != CUDNN_ACTIVATION_RELU && mode != CUDNN_ACTIVATION_IDENTITY) continue;
    show("BiasActivationForward",
         cudnnConvolutionBiasActivationForward(h, &kTwo, as.x, x, as.w, w, as.convolution,
                                               CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                               room, sizeof(float) << 22, &kThree, as.y, result,
                                               channels, bias, activation, as.y, result),
         result);
  }
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  cublasHandle_t cublas = new_cublas();
  if (cublas == nullptr) return 77;
  products(cublas);
  vectors(cublas);
  show("cublasDestroy", cublasDestroy(cublas));
  cudnnHandle_t cudnn = new_cudnn();
  for (const Geometry& geometry : std::initializer_list<Geometry>{
           {{2, 3, 7, 6}, {4, 3, 3, 2}},
           {{2, 4, 7, 6}, {6, 2, 3, 3}, 1, 2},
           {{1, 4, 9, 8}, {4, 1, 3, 3}, 3, 1, 2},
           {{2, 3, 5, 5}, {4, 3, 1, 1}},
           {{2, 4, 7, 6}, {4, 4, 3, 3}, 1, 2, 1, CUDNN_TENSOR_NHWC},
           {{2, 3, 7, 6}, {4, 3, 3, 2}, 1, 1, 1, CUDNN_TENSOR_NCHW, CUDNN_CONVOLUTION},
           {{1, 32, 20, 20}, {48, 32, 3, 3}, 1},
       }) {
    convolve(cudnn, geometry);
  }
  tensors(cudnn);
  convolution_errors(cudnn);
  show("cudnnDestroy", cudnnDestroy(cudnn));
}
