#include "kernels/outer_product.hpp"

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

// A thread keeps its piece of `right` in registers for this many rows.
constexpr int kBandRows = 32;

__device__ inline float times(float factor, float value) {
  return factor * value;
}

__device__ inline float4 times(float factor, float4 value) {
  return {factor * value.x, factor * value.y, factor * value.z, factor * value.w};
}

// `columns` counts pieces.
template <typename Piece>
__global__ void outer_product_kernel(const float* __restrict__ left,
                                     const Piece* __restrict__ right, Piece* __restrict__ out,
                                     int64_t batch, int64_t rows, int64_t bands, int64_t columns) {
  const int64_t thread = thread_index();
  const int64_t band = thread / columns;
  const int64_t matrix = band / bands;
  if (matrix >= batch) return;
  const int64_t column = thread - band * columns;
  const int64_t first_row = (band - matrix * bands) * kBandRows;
  const int count = static_cast<int>(min(int64_t{kBandRows}, rows - first_row));
  const Piece piece = right[matrix * columns + column];
  const float* factors = left + matrix * rows + first_row;
  Piece* target = out + (matrix * rows + first_row) * columns + column;
#pragma unroll 8
  for (int row = 0; row < count; ++row, target += columns) *target = times(factors[row], piece);
}

}  // namespace

void outer_product(const float* left, const float* right, float* out, int64_t batch, int64_t rows,
                   int64_t columns, cudaStream_t stream) {
  const int64_t bands = divide_up(rows, kBandRows);
  if (columns % 4 == 0 && vector_aligned(right, out)) {
    launch(outer_product_kernel<float4>, batch * bands * (columns / 4), stream, left,
           reinterpret_cast<const float4*>(right), reinterpret_cast<float4*>(out), batch, rows,
           bands, columns / 4);
  } else {
    launch(outer_product_kernel<float>, batch * bands * columns, stream, left, right, out, batch,
           rows, bands, columns);
  }
}

}  // namespace heddle::kernels
