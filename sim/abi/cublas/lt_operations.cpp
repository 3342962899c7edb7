// cuBLASLt's two operations: the product, and the sum that changes a matrix's layout or type.
#include <cmath>

#include "sim/abi/cublas/lt.hpp"
#include "sim/device/checks/detectors.hpp"

namespace {

Scalar lt_scalar(const void* pointer, int32_t type, bool on_device) {
  require(pointer != nullptr, "a scalar's pointer is null");
  if (!on_device) return read_host_scalar(pointer, lt_element_of(type));
  return {0, reinterpret_cast<Address>(pointer), lt_element_of(type)};
}

bool is_zero(const Scalar& scalar) {
  return scalar.address == 0 && scalar.value == 0;
}

void set_factors(FusedProduct& product, const LtProduct& settings, const void* alpha,
                 const void* beta) {
  const bool on_device = settings.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE;
  product.beta = lt_scalar(beta, settings.scale_type, on_device);
  if (settings.pointer_mode != CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST) {
    product.alpha = lt_scalar(alpha, settings.scale_type, on_device);
    return;
  }
  const Scalar first = lt_scalar(alpha, settings.scale_type, true);
  product.row_alphas = {first.address,
                        first.element,
                        {product.d.sizes[0], product.d.sizes[2]},
                        {settings.alpha_stride, 1}};
}

void check_pointers(const FusedProduct& product, const LtProduct& settings) {
  const auto is_given = [](const View& view) { return view.address != 0 || view.count() == 0; };
  require(is_given(product.d) && (is_zero(product.beta) || is_given(product.c)) &&
              (is_zero(product.alpha) || (is_given(product.a) && is_given(product.b))),
          "a matrix's pointer is null");
  require(is_given(product.bias), "the bias's pointer is null");
  require(is_given(product.kept), "the auxiliary matrix's pointer is null", kNotSupported);
  require(product.c.address != product.d.address ||
              (product.c.strides == product.d.strides && product.c.element == product.d.element) ||
              is_zero(product.beta),
          "C and D are one matrix with two layouts");
  require(product.bias.address == settings.bias, "a bias is set, and the epilogue has none");
  if (product.d.sizes[0] > 1 && product.d.strides[0] == 0 && product.d.count() != 0) {
    checks::report_misuse(Cause::kLibraryBatchSharesResult,
                          "is told to write every product of a batch to the same matrix");
  }
}

bool can_transform(Element scale, Element from, Element to) {
  if (from == Element::kInt8 || from == Element::kInt32) {
    return to == from && (scale == Element::kFloat || scale == Element::kInt32);
  }
  if (scale != Element::kFloat) return from == scale && to == scale;
  const auto fits = [](Element element) {
    return element >= Element::kHalf && element <= Element::kFloat;
  };
  return fits(from) && fits(to) && (from == to || from == scale || to == scale);
}

struct Term {
  Scalar factor;
  View matrix = View::none();
};

Term term_of(const LtTransform& settings, const void* factor, const void* data,
             cublasLtMatrixLayout_t layout, int32_t operation, const View& result) {
  Term term = {lt_scalar(factor, settings.scale_type,
                         settings.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE)};
  if (layout == nullptr && (is_zero(term.factor) || term.factor.address != 0)) return term;
  term.matrix = described(layout).view(operation).at(data);
  term.matrix.sizes[0] = result.sizes[0];
  require(term.matrix.sizes == result.sizes, "the matrices differ in their sizes");
  require(can_transform(lt_element_of(settings.scale_type), term.matrix.element, result.element),
          "cuBLASLt has no transform for these types", kNotSupported);
  require(term.matrix.address != result.address || operation == CUBLAS_OP_N,
          "a matrix cannot be transposed in place", kNotSupported);
  return term;
}

void add_terms(device::Stream& stream, const std::array<Term, 2>& terms, const View& result) {
  Task task;
  std::vector<double> factors;
  for (const Term& term : terms) {
    factors.push_back(value_of(stream, term.factor, 0));
    task.add(factors.back() == 0 ? View::none() : term.matrix, Use::kRead);
  }
  const size_t output = task.add(result, Use::kWrite);
  task.compute = [&](const Arrays& arrays) {
    std::vector<double> sums(result.count());
    for (size_t term = 0; term < factors.size(); ++term) {
      const std::vector<double> values = arrays.read<double>(term);
      for (size_t index = 0; index < values.size(); ++index)
        sums[index] += factors[term] * values[index];
    }
    if (result.element == Element::kInt8 || result.element == Element::kInt32) {
      for (double& sum : sums) sum = std::trunc(sum);
    }
    arrays.write(output, sums);
  };
  run_now(stream, task);
}

}  // namespace

HEDDLE_EXPORT cublasStatus_t cublasLtMatmul(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor, const void* alpha, const void* a,
    cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout,
    const void* beta, const void* c, cublasLtMatrixLayout_t c_layout, void* d,
    cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* algorithm, void* workspace,
    size_t workspace_bytes, cudaStream_t stream) {
  return lt_call("cublasLtMatmul", CallType::kDevice, [&] {
    const Context& context = context_of(handle);
    LtProblem problem = describe_product(descriptor, a_layout, b_layout, c_layout, d_layout);
    FusedProduct& product = problem.product;
    set_factors(product, problem.settings, alpha, beta);
    product.a = product.a.at(a);
    product.b = product.b.at(b);
    product.c = product.c.at(c);
    product.d = product.d.at(d);
    check_pointers(product, problem.settings);
    constexpr Address kWorkspaceAlignment = 256;
    const View room = View::bytes(workspace, workspace_bytes);
    require(workspace_bytes == 0 || (room.address != 0 && room.address % kWorkspaceAlignment == 0),
            "the workspace is null, or is not aligned to 256 bytes");
    if (check_algorithm(algorithm, problem, workspace_bytes)) product.workspace = room;
    require(product.d.count() != 0 && described(d_layout).batch != 0, "the result is empty",
            &StatusCodes::execution_failed);
    product.kept_alignment = aux_alignment(problem);
    enqueue(context.stream(stream), std::move(product));
  });
}

HEDDLE_EXPORT cublasStatus_t
cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t descriptor,
                        const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                        const void* beta, const void* b, cublasLtMatrixLayout_t b_layout, void* c,
                        cublasLtMatrixLayout_t c_layout, cudaStream_t stream) {
  return lt_call("cublasLtMatrixTransform", CallType::kDevice, [&] {
    const Context& context = context_of(handle);
    const LtTransform settings = described(descriptor);
    const LtLayout layout = described(c_layout);
    if (settings.pointer_mode > CUBLASLT_POINTER_MODE_DEVICE)
      refuse_option("vectors for alpha or beta");
    if (layout.batch_mode != CUBLASLT_BATCH_MODE_STRIDED) refuse_option("a batch of pointers");
    require(c != nullptr, "the result's pointer is null");
    const View result = layout.view().at(c);
    const std::array terms = {term_of(settings, alpha, a, a_layout, settings.a_operation, result),
                              term_of(settings, beta, b, b_layout, settings.b_operation, result)};
    require(a_layout == nullptr || b_layout == nullptr ||
                terms[0].matrix.element == terms[1].matrix.element,
            "the two matrices differ in their types", kNotSupported);
    enqueue_deferred(context.stream(stream), {terms[0].matrix},
                     [terms, result](device::Stream& runner) { add_terms(runner, terms, result); });
  });
}
