// Level 1: operations on vectors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/abi/cublas/front.hpp"

namespace {

struct Vector {
  const void* data;
  int64_t step;
};

// y = alpha * x + beta * y, where an absent `alpha` is 1.
cublasStatus_t combine(std::string_view name, cublasHandle_t handle, Element element, int64_t count,
                       std::optional<const void*> alpha, Vector x, double beta, Vector y) {
  return call(name, handle, [&](Handle& self) {
    if (count <= 0) return;
    enqueue(self.stream(), {.inputs = {vector_at(x.data, element, count, x.step)},
                            .output = result_vector_at(y.data, element, count, y.step),
                            .arithmetic = identity(),
                            .alpha = alpha ? self.scalar(*alpha, element) : Scalar{1},
                            .beta = {beta}});
  });
}

// Even a zero alpha multiplies, so it does not clear a NaN.
cublasStatus_t scale(std::string_view name, cublasHandle_t handle, Element element, int64_t count,
                     const void* alpha, Vector x) {
  return call(name, handle, [&](Handle& self) {
    if (count <= 0 || x.step <= 0) return;
    const View vector = vector_at(x.data, element, count, x.step);
    enqueue(self.stream(), {.inputs = {vector},
                            .output = vector,
                            .arithmetic = identity(),
                            .alpha = self.scalar(alpha, element),
                            .always_reads_inputs = true});
  });
}

constexpr auto kDot = [](auto inputs, auto result) {
  result[0] = std::inner_product(inputs[0].begin(), inputs[0].end(), inputs[1].begin(), 0.0,
                                 std::plus(), std::multiplies<double>());
};

constexpr auto kNorm = [](auto inputs, auto result) {
  long double sum = 0;  // Wide enough for the square of any double.
  for (const long double value : inputs[0]) sum += value * value;
  result[0] = std::sqrt(sum);
};

constexpr auto kSumOfMagnitudes = [](auto inputs, auto result) {
  double sum = 0;
  for (const double value : inputs[0]) sum += std::abs(value);
  result[0] = sum;
};

// The index of the best magnitude, counted from 1. It is 0 for an empty vector.
template <typename Better>
constexpr auto kIndexOfBest = [](auto inputs, auto result) {
  const auto best =
      std::ranges::min_element(inputs[0], Better(), [](double value) { return std::abs(value); });
  result[0] = inputs[0].empty() ? 0 : best - inputs[0].begin() + 1;
};

// Reduces vectors to one number. A lone vector whose step is not positive counts as empty.
template <typename Function>
cublasStatus_t reduce(std::string_view name, cublasHandle_t handle, Element element, int64_t count,
                      std::initializer_list<Vector> vectors, const Function& function, void* result,
                      Element result_element) {
  return call(name, handle, [&](Handle& self) {
    require(result != nullptr, "the result's pointer is null");
    if (count < 0 || (vectors.size() == 1 && vectors.begin()->step <= 0)) count = 0;
    Operation operation = {.output = View{.element = result_element}.at(result),
                           .arithmetic = Arithmetic(function),
                           .workspace = self.workspace};
    for (const Vector& vector : vectors) {
      operation.inputs.push_back(vector_at(vector.data, element, count, vector.step));
    }
    if (self.pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
      return enqueue(self.stream(), std::move(operation));
    }
    write_host_scalar(result, result_element,
                      count == 0 ? 0 : evaluate(self.stream(), std::move(operation)));
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HEDDLE_VECTORS(X, T, element, suffix, Int)                                                \
  HEDDLE_EXPORT cublasStatus_t cublas##X##axpy_v2##suffix(                                        \
      cublasHandle_t handle, Int n, const T* alpha, const T* x, Int incx, T* y, Int incy) {       \
    return combine("cublas" #X "axpy", handle, element, n, alpha, {x, incx}, 1, {y, incy});       \
  }                                                                                               \
  HEDDLE_EXPORT cublasStatus_t cublas##X##copy_v2##suffix(cublasHandle_t handle, Int n,           \
                                                          const T* x, Int incx, T* y, Int incy) { \
    return combine("cublas" #X "copy", handle, element, n, {}, {x, incx}, 0, {y, incy});          \
  }                                                                                               \
  HEDDLE_EXPORT cublasStatus_t cublas##X##scal_v2##suffix(cublasHandle_t handle, Int n,           \
                                                          const T* alpha, T* x, Int incx) {       \
    return scale("cublas" #X "scal", handle, element, n, alpha, {x, incx});                       \
  }                                                                                               \
  HEDDLE_EXPORT cublasStatus_t cublas##X##dot_v2##suffix(                                         \
      cublasHandle_t handle, Int n, const T* x, Int incx, const T* y, Int incy, T* result) {      \
    return reduce("cublas" #X "dot", handle, element, n, {{x, incx}, {y, incy}}, kDot, result,    \
                  element);                                                                       \
  }                                                                                               \
  HEDDLE_REDUCTION(cublas##X##nrm2, suffix, T, element, Int, kNorm, T, element)                   \
  HEDDLE_REDUCTION(cublas##X##asum, suffix, T, element, Int, kSumOfMagnitudes, T, element)

#define HEDDLE_REDUCTION(name, suffix, T, element, Int, function, Result, result_element)    \
  HEDDLE_EXPORT cublasStatus_t name##_v2##suffix(cublasHandle_t handle, Int n, const T* x,   \
                                                 Int incx, Result* result) {                 \
    return reduce(#name, handle, element, n, {{x, incx}}, function, result, result_element); \
  }

#define HEDDLE_SEARCH(name, T, element, Better)                                         \
  HEDDLE_REDUCTION(name, , T, element, int, kIndexOfBest<Better>, int, Element::kInt32) \
  HEDDLE_REDUCTION(name, _64, T, element, int64_t, kIndexOfBest<Better>, int64_t, Element::kInt64)
// NOLINTEND(bugprone-macro-parentheses)

HEDDLE_EACH_BLAS_FORM(HEDDLE_VECTORS)
HEDDLE_SEARCH(cublasIsamax, float, Element::kFloat, std::greater<>)
HEDDLE_SEARCH(cublasIdamax, double, Element::kDouble, std::greater<>)
HEDDLE_SEARCH(cublasIsamin, float, Element::kFloat, std::less<>)
HEDDLE_SEARCH(cublasIdamin, double, Element::kDouble, std::less<>)
