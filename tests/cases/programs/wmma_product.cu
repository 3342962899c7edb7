// A 32 x 32 x 32 product of small whole numbers with the wmma API, one warp for each tile.
// Every sum is exact in float, so any GPU prints the same.
#include <cuda_fp16.h>
#include <mma.h>
#include <cstdio>
using namespace nvcuda;
constexpr int N = 32;

__global__ void product(const half* a, const half* b, float* c) {
  const int row = threadIdx.x / 32 / 2 * 16, column = threadIdx.x / 32 % 2 * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 1.0f);
  for (int k = 0; k < N; k += 16) {
    wmma::load_matrix_sync(left, a + row * N + k, N);
    wmma::load_matrix_sync(right, b + column * N + k, N);
    wmma::mma_sync(sum, left, right, sum);
  }
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] *= 2;
  wmma::store_matrix_sync(c + row * N + column, sum, N, wmma::mem_row_major);
}

int main() {
  half *a, *b;
  float* c;
  cudaMallocHost(&a, N * N * sizeof(half));
  cudaMallocHost(&b, N * N * sizeof(half));
  cudaMallocHost(&c, N * N * sizeof(float));
  for (int i = 0; i < N * N; ++i) a[i] = float(i % 7 - 3), b[i] = float(i % 5 - 2);
  product<<<1, 128>>>(a, b, c);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  int wrong = 0;
  for (int i = 0; i < N * N; ++i) {
    float sum = 1;
    for (int k = 0; k < N; ++k) sum += float(a[i / N * N + k]) * float(b[i % N * N + k]);
    wrong += c[i] != 2 * sum;
  }
  std::printf("%d of %d wrong\n", wrong, N * N);
  cudaFreeHost(a), cudaFreeHost(b), cudaFreeHost(c);
}
