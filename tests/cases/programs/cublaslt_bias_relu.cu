// A dense layer by cuBLASLt: a heuristic, then a product with a bias and ReLU as its epilogue.
// Modelled on llm.c's forward product.
// build: -lcublasLt
#include <cublasLt.h>
#include <cstdio>
#include <cstdlib>

static void check(int status) {
  if (status != 0) std::abort();
}
constexpr int N = 16;

// d = relu(a * b + bias), column-major, with one bias for each row.
static void layer(cublasLtHandle_t lt, const float* a, const float* b, const float* bias, float* d,
                  cudaStream_t stream) {
  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t square;
  cublasLtMatmulPreference_t preference;
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
  check(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  check(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                       sizeof epilogue));
  check(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias,
                                       sizeof bias));
  check(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, N, N, N));
  check(cublasLtMatmulPreferenceCreate(&preference));
  cublasLtMatmulHeuristicResult_t best;
  int found = 0;
  check(cublasLtMatmulAlgoGetHeuristic(lt, product, square, square, square, square, preference, 1,
                                       &best, &found));
  check(found != 1);
  const float one = 1, zero = 0;
  check(cublasLtMatmul(lt, product, &one, a, square, b, square, &zero, d, square, d, square,
                       &best.algo, nullptr, 0, stream));
  cublasLtMatmulPreferenceDestroy(preference), cublasLtMatrixLayoutDestroy(square),
      cublasLtMatmulDescDestroy(product);
}

int main() {
  float *a, *b, *bias, *d;
  for (float** array : {&a, &b, &bias, &d}) check(cudaMallocHost(array, N * N * sizeof(float)));
  for (int i = 0; i < N * N; ++i) a[i] = i % 7 - 3, b[i] = i % 5 - 2, bias[i] = i % 3;
  cublasLtHandle_t lt;
  check(cublasLtCreate(&lt));
  layer(lt, a, b, bias, d, nullptr);
  check(cudaDeviceSynchronize());
  int wrong = 0;
  for (int i = 0; i < N * N; ++i) {
    float sum = bias[i % N];
    for (int k = 0; k < N; ++k) sum += a[k * N + i % N] * b[i / N * N + k];
    wrong += d[i] != (sum > 0 ? sum : 0);
  }
  std::printf("%d of %d wrong\n", wrong, N * N);
  cublasLtDestroy(lt);
  for (float* array : {a, b, bias, d}) cudaFreeHost(array);
}
