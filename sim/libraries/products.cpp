#include "sim/libraries/products.hpp"

#include <algorithm>
#include <climits>
#include <vector>

#include "sim/libraries/openblas.hpp"

namespace heddle::sim::libraries {
namespace {

// About a millisecond in the loop. Only an execution with many larger products repays the loading.
constexpr int64_t kMostTermsInLoop = int64_t{1} << 22;

template <typename T>
void multiply_in_loop(ProductSizes sizes, Factor<T> left, Factor<T> right, T* result) {
  const auto [rows, columns, inner] = sizes;
  std::vector<T> upright;
  if (right.transposed) {
    upright.resize(inner * columns);
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t term = 0; term < inner; ++term) {
        upright[term * columns + column] = right.data[column * inner + term];
      }
    }
    right.data = upright.data();
  }
  for (int64_t row = 0; row < rows; ++row) {
    T* __restrict sums = result + row * columns;
    for (int64_t term = 0; term < inner; ++term) {
      const T factor = left.data[left.transposed ? term * rows + row : row * inner + term];
      const T* others = right.data + term * columns;
      for (int64_t column = 0; column < columns; ++column) sums[column] += factor * others[column];
    }
  }
}

}  // namespace

template <typename T>
void multiply_add(ProductSizes sizes, Factor<T> left, Factor<T> right, T* result) {
  const auto [rows, columns, inner] = sizes;
  if (rows * columns * inner <= kMostTermsInLoop || std::max({rows, columns, inner}) > INT_MAX) {
    return multiply_in_loop(sizes, left, right, result);
  }
  const auto order = [](Factor<T> factor) { return factor.transposed ? CblasTrans : CblasNoTrans; };
  openblas_gemm<T>()(CblasRowMajor, order(left), order(right), rows, columns, inner, 1, left.data,
                     left.transposed ? rows : inner, right.data, right.transposed ? inner : columns,
                     1, result, columns);
}

template void multiply_add(ProductSizes, Factor<float>, Factor<float>, float*);
template void multiply_add(ProductSizes, Factor<double>, Factor<double>, double*);

}  // namespace heddle::sim::libraries
