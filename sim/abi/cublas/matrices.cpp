// Levels 2 and 3: products and sums of matrices, which are column-major here.
#include "sim/abi/cublas/front.hpp"
#include "sim/device/checks/detectors.hpp"
#include "sim/libraries/misuse.hpp"
#include "sim/libraries/products.hpp"

namespace {

struct Matrix {
  const void* data;
  Element element;
  int64_t leading;
  cublasOperation_t operation = CUBLAS_OP_N;
  int64_t stride = 0;  // From one matrix of a batch to the next.

  bool transposed() const { return operation != CUBLAS_OP_N; }

  // The matrix as it is stored. `rows` and `columns` are its sizes after any transposition.
  View view(int64_t rows, int64_t columns, int64_t batch = 1) const {
    require(operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C,
            "there is no such operation");
    require(rows >= 0 && columns >= 0 && batch >= 0, "a size is negative");
    if (transposed()) std::swap(rows, columns);
    require(leading >= std::max<int64_t>(rows, 1), "a leading dimension is too small");
    return View{0, element, {1, batch, columns, rows}, {0, stride, leading, 1}}.at(data);
  }
};

struct Factors {
  const void* alpha;
  const void* beta;
  Element element;
};

struct Batch {
  int64_t count = 1;
  bool of_pointers = false;  // Each matrix is given as an array of pointers, not by a stride.
};

// A column-major product is the row-major one of the same factors in the other order.
Arithmetic product(int64_t m, int64_t n, int64_t k, bool a_transposed, bool b_transposed) {
  return Arithmetic([=]<typename T>(Inputs<T> inputs, std::span<T> result) {
    for (int64_t entry = 0; entry * m * n < std::ssize(result); ++entry) {
      multiply_add<T>({n, m, k}, {inputs[1].data() + entry * k * n, b_transposed},
                      {inputs[0].data() + entry * m * k, a_transposed}, &result[entry * m * n]);
    }
  });
}

void gemm(Handle& self, int64_t m, int64_t n, int64_t k, Factors factors, const Matrix& a,
          const Matrix& b, const Matrix& c, Batch batch = {}) {
  require(batch.count >= 0, "the batch count is negative");
  const int64_t together = batch.of_pointers ? 1 : batch.count;
  Operation operation = {.inputs = {a.view(m, k, together), b.view(k, n, together)},
                         .output = c.view(m, n, together),
                         .arithmetic = product(m, n, k, a.transposed(), b.transposed()),
                         .workspace = self.workspace,
                         .pointer_count = batch.of_pointers ? batch.count : 0};
  if (m == 0 || n == 0 || batch.count == 0) return;
  if (together > 1 && c.stride == 0) {
    checks::report_misuse(Cause::kLibraryBatchSharesResult,
                          "is told to write every product of a batch to the same matrix");
  }
  check_not_in_place(operation.output, {operation.inputs[0], operation.inputs[1]});
  operation.alpha = self.scalar(factors.alpha, factors.element);
  operation.beta = self.scalar(factors.beta, factors.element);
  enqueue(self.stream(), std::move(operation));
}

void gemv(Handle& self, int64_t m, int64_t n, Factors factors, const Matrix& a, const void* x,
          int64_t x_step, void* y, int64_t y_step) {
  if (a.transposed()) std::swap(m, n);
  const View matrix = a.view(m, n);
  if (m == 0 || n == 0) return;
  enqueue(self.stream(), {.inputs = {matrix, vector_at(x, a.element, n, x_step)},
                          .output = result_vector_at(y, a.element, m, y_step),
                          .arithmetic = product(m, 1, n, a.transposed(), false),
                          .alpha = self.scalar(factors.alpha, factors.element),
                          .beta = self.scalar(factors.beta, factors.element),
                          .workspace = self.workspace});
}

// a += alpha * x * transpose(y)
void ger(Handle& self, int64_t m, int64_t n, const void* alpha, const void* x, int64_t x_step,
         const void* y, int64_t y_step, const Matrix& a) {
  const View matrix = a.view(m, n);
  require(x_step != 0 && y_step != 0, "a step is zero");
  if (m == 0 || n == 0) return;
  enqueue(self.stream(),
          {.inputs = {vector_at(x, a.element, m, x_step), vector_at(y, a.element, n, y_step)},
           .output = matrix,
           .arithmetic = product(m, n, 1, false, false),
           .alpha = self.scalar(alpha, a.element),
           .beta = {1}});
}

// c = alpha * a + beta * b, where c may be either of them.
void geam(Handle& self, int64_t m, int64_t n, Factors factors, Matrix a, Matrix b,
          const Matrix& c) {
  const auto upright = [&](const Matrix& matrix) {
    require(matrix.data != c.data || (!matrix.transposed() && matrix.leading == c.leading),
            "a matrix that is also the result is transposed or laid out differently");
    View view = matrix.view(m, n);
    if (matrix.transposed()) {
      std::swap(view.sizes[2], view.sizes[3]);
      std::swap(view.strides[2], view.strides[3]);
    }
    return view;
  };
  if (b.data == c.data) {
    std::swap(a, b);
    std::swap(factors.alpha, factors.beta);
  }
  const std::array views = {upright(a), upright(b), upright(c)};
  if (m == 0 || n == 0) return;
  const Scalar alpha = self.scalar(factors.alpha, factors.element);
  const Scalar beta = self.scalar(factors.beta, factors.element);
  if (a.data == c.data) {
    return enqueue(self.stream(), {{views[1]}, views[2], identity(), beta, alpha});
  }
  enqueue(self.stream(), {{views[0]}, views[2], identity(), alpha, {0}});
  enqueue(self.stream(), {{views[1]}, views[2], identity(), beta, {1}});
}

// The type of alpha and beta, if cuBLAS has this combination.
Element factor_element(cublasComputeType_t compute, Element a, Element b, Element c) {
  const std::optional<Element> factor = arithmetic_of(compute);
  const bool exists = factor == Element::kFloat
                          ? a == b && a != Element::kDouble && (c == a || c == Element::kFloat)
                          : a == factor && b == factor && c == factor;
  require(exists, "cuBLAS has no product for this combination of types", kNotSupported);
  return *factor;
}

// All algorithms give the same bits here, so only the number is checked.
cublasComputeType_t with_algorithm(cublasComputeType_t compute, int algorithm) {
  constexpr int kAutotune = 999;
  require((algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
              (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP &&
               algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP) ||
              algorithm == kAutotune,
          "there is no such algorithm");
  return compute;
}

void gemm_of_types(Handle& self, int64_t m, int64_t n, int64_t k, const void* alpha,
                   const void* beta, cublasComputeType_t compute, const Matrix& a, const Matrix& b,
                   const Matrix& c, Batch batch = {}) {
  gemm(self, m, n, k, {alpha, beta, factor_element(compute, a.element, b.element, c.element)}, a, b,
       c, batch);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HEDDLE_BLAS(name, ending, work, ...)                                      \
  HEDDLE_EXPORT cublasStatus_t name##ending(cublasHandle_t handle, __VA_ARGS__) { \
    return call(#name, handle, [&](Handle& self) { work; });                      \
  }

#define HEDDLE_SIZES(Int) cublasOperation_t transa, cublasOperation_t transb, Int m, Int n, Int k

#define HEDDLE_PRODUCTS(X, T, element, ending, suffix, Int)                                       \
  HEDDLE_BLAS(cublas##X##gemm, ending,                                                            \
              gemm(self, m, n, k, {alpha, beta, element}, {a, element, lda, transa},              \
                   {b, element, ldb, transb}, {c, element, ldc}),                                 \
              HEDDLE_SIZES(Int), const T* alpha, const T* a, Int lda, const T* b, Int ldb,        \
              const T* beta, T* c, Int ldc)                                                       \
  HEDDLE_BLAS(cublas##X##gemmBatched, suffix,                                                     \
              gemm(self, m, n, k, {alpha, beta, element}, {a, element, lda, transa},              \
                   {b, element, ldb, transb}, {c, element, ldc}, {count, true}),                  \
              HEDDLE_SIZES(Int), const T* alpha, const T* const* a, Int lda, const T* const* b,   \
              Int ldb, const T* beta, T* const* c, Int ldc, Int count)                            \
  HEDDLE_BLAS(cublas##X##gemmStridedBatched, suffix,                                              \
              gemm(self, m, n, k, {alpha, beta, element}, {a, element, lda, transa, a_stride},    \
                   {b, element, ldb, transb, b_stride}, {c, element, ldc, CUBLAS_OP_N, c_stride}, \
                   {count}),                                                                      \
              HEDDLE_SIZES(Int), const T* alpha, const T* a, Int lda, long long a_stride,         \
              const T* b, Int ldb, long long b_stride, const T* beta, T* c, Int ldc,              \
              long long c_stride, Int count)

#define HEDDLE_MATRICES(X, T, element, suffix, Int)                                             \
  HEDDLE_PRODUCTS(X, T, element, _v2##suffix, suffix, Int)                                      \
  HEDDLE_BLAS(                                                                                  \
      cublas##X##gemv, _v2##suffix,                                                             \
      gemv(self, m, n, {alpha, beta, element}, {a, element, lda, trans}, x, incx, y, incy),     \
      cublasOperation_t trans, Int m, Int n, const T* alpha, const T* a, Int lda, const T* x,   \
      Int incx, const T* beta, T* y, Int incy)                                                  \
  HEDDLE_BLAS(cublas##X##ger, _v2##suffix,                                                      \
              ger(self, m, n, alpha, x, incx, y, incy, {a, element, lda}), Int m, Int n,        \
              const T* alpha, const T* x, Int incx, const T* y, Int incy, T* a, Int lda)        \
  HEDDLE_BLAS(cublas##X##geam, suffix,                                                          \
              geam(self, m, n, {alpha, beta, element}, {a, element, lda, transa},               \
                   {b, element, ldb, transb}, {c, element, ldc}),                               \
              cublasOperation_t transa, cublasOperation_t transb, Int m, Int n, const T* alpha, \
              const T* a, Int lda, const T* beta, const T* b, Int ldb, T* c, Int ldc)

#define HEDDLE_MIXED_PRODUCTS(suffix, Int)                                                         \
  HEDDLE_PRODUCTS(H, __half, Element::kHalf, suffix, suffix, Int)                                  \
  HEDDLE_BLAS(cublasSgemmEx, suffix,                                                               \
              gemm_of_types(self, m, n, k, alpha, beta, CUBLAS_COMPUTE_32F,                        \
                            {a, element_of(a_type), lda, transa},                                  \
                            {b, element_of(b_type), ldb, transb}, {c, element_of(c_type), ldc}),   \
              HEDDLE_SIZES(Int), const float* alpha, const void* a, cudaDataType a_type, Int lda,  \
              const void* b, cudaDataType b_type, Int ldb, const float* beta, void* c,             \
              cudaDataType c_type, Int ldc)                                                        \
  HEDDLE_BLAS(cublasGemmEx, suffix,                                                                \
              gemm_of_types(self, m, n, k, alpha, beta, with_algorithm(compute, algorithm),        \
                            {a, element_of(a_type), lda, transa},                                  \
                            {b, element_of(b_type), ldb, transb}, {c, element_of(c_type), ldc}),   \
              HEDDLE_SIZES(Int), const void* alpha, const void* a, cudaDataType a_type, Int lda,   \
              const void* b, cudaDataType b_type, Int ldb, const void* beta, void* c,              \
              cudaDataType c_type, Int ldc, cublasComputeType_t compute,                           \
              cublasGemmAlgo_t algorithm)                                                          \
  HEDDLE_BLAS(                                                                                     \
      cublasGemmBatchedEx, suffix,                                                                 \
      gemm_of_types(self, m, n, k, alpha, beta, with_algorithm(compute, algorithm),                \
                    {a, element_of(a_type), lda, transa}, {b, element_of(b_type), ldb, transb},    \
                    {c, element_of(c_type), ldc}, {count, true}),                                  \
      HEDDLE_SIZES(Int), const void* alpha, const void* const* a, cudaDataType a_type, Int lda,    \
      const void* const* b, cudaDataType b_type, Int ldb, const void* beta, void* const* c,        \
      cudaDataType c_type, Int ldc, Int count, cublasComputeType_t compute,                        \
      cublasGemmAlgo_t algorithm)                                                                  \
  HEDDLE_BLAS(cublasGemmStridedBatchedEx, suffix,                                                  \
              gemm_of_types(self, m, n, k, alpha, beta, with_algorithm(compute, algorithm),        \
                            {a, element_of(a_type), lda, transa, a_stride},                        \
                            {b, element_of(b_type), ldb, transb, b_stride},                        \
                            {c, element_of(c_type), ldc, CUBLAS_OP_N, c_stride}, {count}),         \
              HEDDLE_SIZES(Int), const void* alpha, const void* a, cudaDataType a_type, Int lda,   \
              long long a_stride, const void* b, cudaDataType b_type, Int ldb, long long b_stride, \
              const void* beta, void* c, cudaDataType c_type, Int ldc, long long c_stride,         \
              Int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
// NOLINTEND(bugprone-macro-parentheses)

HEDDLE_EACH_BLAS_FORM(HEDDLE_MATRICES)
HEDDLE_MIXED_PRODUCTS(, int)
HEDDLE_MIXED_PRODUCTS(_64, int64_t)
