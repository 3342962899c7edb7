// From cuBLASLt's descriptors to the product that they describe.
#include <fmt/core.h>

#include <algorithm>

#include "sim/abi/cublas/lt.hpp"

namespace heddle::sim::cublas {
namespace {

struct EpilogueRow {
  cublasLtEpilogue_t number;
  Epilogue function = Epilogue::kNone;
  std::optional<BiasRole> bias;
  bool has_aux = false;
};

constexpr EpilogueRow kEpilogues[] = {
    {CUBLASLT_EPILOGUE_DEFAULT},
    {CUBLASLT_EPILOGUE_BIAS, Epilogue::kNone, BiasRole::kAdded},
    {CUBLASLT_EPILOGUE_RELU, Epilogue::kRelu},
    {CUBLASLT_EPILOGUE_RELU_BIAS, Epilogue::kRelu, BiasRole::kAdded},
    {CUBLASLT_EPILOGUE_RELU_AUX, Epilogue::kRelu, {}, true},
    {CUBLASLT_EPILOGUE_RELU_AUX_BIAS, Epilogue::kRelu, BiasRole::kAdded, true},
    {CUBLASLT_EPILOGUE_GELU, Epilogue::kGelu},
    {CUBLASLT_EPILOGUE_GELU_BIAS, Epilogue::kGelu, BiasRole::kAdded},
    {CUBLASLT_EPILOGUE_GELU_AUX, Epilogue::kGelu, {}, true},
    {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, Epilogue::kGelu, BiasRole::kAdded, true},
    {CUBLASLT_EPILOGUE_DRELU, Epilogue::kReluGradient, {}, true},
    {CUBLASLT_EPILOGUE_DRELU_BGRAD, Epilogue::kReluGradient, BiasRole::kSumOfResult, true},
    {CUBLASLT_EPILOGUE_DGELU, Epilogue::kGeluGradient, {}, true},
    {CUBLASLT_EPILOGUE_DGELU_BGRAD, Epilogue::kGeluGradient, BiasRole::kSumOfResult, true},
    {CUBLASLT_EPILOGUE_BGRADA, Epilogue::kNone, BiasRole::kSumOfA},
    {CUBLASLT_EPILOGUE_BGRADB, Epilogue::kNone, BiasRole::kSumOfB},
};

void describe_matrices(FusedProduct& product, const LtProduct& settings,
                       const std::array<LtLayout, 4>& layouts) {
  const auto& [a, b, c, d] = layouts;
  product.a = a.view(settings.a_operation);
  product.b = b.view(settings.b_operation);
  product.c = c.view();
  product.d = d.view();
  for (const LtLayout& layout : layouts) {
    const uint64_t length = layout.order == CUBLASLT_ORDER_ROW ? layout.columns : layout.rows;
    // Every column of C may be the same one.
    require(layout.leading >= static_cast<int64_t>(length) || (&layout == &c && c.leading == 0),
            "a leading dimension is too small");
  }
  require(c.order == d.order, "C and D differ in their orders");
  require(settings.c_operation == CUBLAS_OP_N, "C cannot be transposed", kNotSupported);
  const Extents& sizes = product.d.sizes;
  require(a.batch == d.batch && b.batch == d.batch && product.c.sizes == sizes &&
              product.a.sizes[2] == sizes[2] && product.b.sizes[1] == sizes[1] &&
              product.a.sizes[1] == product.b.sizes[2],
          "the matrices' sizes or batches do not match");
  require(std::ranges::count(layouts, d.batch_mode, &LtLayout::batch_mode) == 4,
          "the matrices differ in their batch modes", kNotSupported);
  if (d.batch_mode == CUBLASLT_BATCH_MODE_POINTER_ARRAY) {
    product.pointer_count = d.batch;
    for (View* view : {&product.a, &product.b, &product.c, &product.d}) view->sizes[0] = 1;
  }
}

void describe_epilogue(FusedProduct& product, const LtProduct& settings) {
  const uint32_t number = settings.epilogue;
  const EpilogueRow* row = std::ranges::find(kEpilogues, number, &EpilogueRow::number);
  if (row == std::end(kEpilogues)) refuse_option(fmt::format("the epilogue numbered {}", number));
  const int64_t batch = product.d.sizes[0];
  const int64_t n = product.d.sizes[1];
  const int64_t m = product.d.sizes[2];
  product.epilogue = row->function;
  if (row->bias) {
    product.bias_role = *row->bias;
    product.bias = {
        settings.bias,
        settings.bias_type < 0 ? usual_bias_element(product) : lt_element_of(settings.bias_type),
        {batch, *row->bias == BiasRole::kSumOfB ? n : m},
        {settings.bias_stride, 1}};
  }
  if (!row->has_aux) return;
  const bool is_mask = row->function == Epilogue::kRelu || row->function == Epilogue::kReluGradient;
  require(settings.aux_leading >= m &&
              (!is_mask || (settings.aux_leading | settings.aux_stride) % 128 == 0),
          "the auxiliary matrix has a bad leading dimension or stride");
  product.kept =
      is_mask ? View{settings.aux,
                     Element::kUint8,
                     {batch, n, (m + 7) / 8},
                     {settings.aux_stride / 8, settings.aux_leading / 8, 1}}
              : View{settings.aux,
                     settings.aux_type < 0 ? product.c.element : lt_element_of(settings.aux_type),
                     product.d.sizes,
                     {settings.aux_stride, settings.aux_leading, 1}};
}

// One number on the device, as a vector of `count` copies, or a vector of that many.
View scale_at(Address address, int32_t mode = CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F,
              int64_t count = 1) {
  const bool is_vector = mode == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
  if (mode != CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F && !is_vector)
    refuse_option("scaling by blocks");
  return address == 0 ? View::none() : View{address, Element::kFloat, {count}, {is_vector ? 1 : 0}};
}

void describe_scales(FusedProduct& product, const LtProduct& settings) {
  if (settings.d_out_scale != 0 || settings.d_out_scale_mode != 0 || settings.c_scale_mode != 0 ||
      settings.d_scale_mode != 0 || settings.aux_scale_mode != 0) {
    refuse_option("scaling by blocks");
  }
  product.a_scale = scale_at(settings.a_scale, settings.a_scale_mode, product.d.sizes[2]);
  product.b_scale = scale_at(settings.b_scale, settings.b_scale_mode, product.d.sizes[1]);
  product.c_scale = scale_at(settings.c_scale);
  product.d_scale = scale_at(settings.d_scale);
  product.kept_scale = scale_at(settings.aux_scale);
  product.d_maximum = scale_at(settings.d_maximum);
  product.kept_maximum = scale_at(settings.aux_maximum);
}

}  // namespace

Element lt_element_of(int32_t type) {
  if (type == CUDA_R_8I) return Element::kInt8;
  if (type == CUDA_R_32I) return Element::kInt32;
  if (type == CUDA_R_8F_E4M3) return Element::kFloat8E4M3;
  if (type == CUDA_R_8F_E5M2) return Element::kFloat8E5M2;
  return element_of(static_cast<cudaDataType>(type));
}

View LtLayout::view(int32_t operation) const {
  if (order == CUBLASLT_ORDER_COL32) refuse_option("CUBLASLT_ORDER_COL32");
  if (order == CUBLASLT_ORDER_COL4_4R2_8C) refuse_option("CUBLASLT_ORDER_COL4_4R2_8C");
  if (order == CUBLASLT_ORDER_COL32_2R_4R4) refuse_option("CUBLASLT_ORDER_COL32_2R_4R4");
  if (plane_offset != 0) refuse_option("CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET");
  require(order == CUBLASLT_ORDER_COL || order == CUBLASLT_ORDER_ROW, "there is no such order",
          kNotSupported);
  require(operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C, "there is no such operation");
  require(batch_mode <= CUBLASLT_BATCH_MODE_POINTER_ARRAY, "there is no such batch mode");
  require(batch >= 0, "the batch count is negative");
  require(std::max(rows, columns) <= INT32_MAX, "a matrix is too large", kNotSupported);
  const bool by_rows = order == CUBLASLT_ORDER_ROW;
  View view = {0,
               lt_element_of(type),
               {batch, static_cast<int64_t>(columns), static_cast<int64_t>(rows)},
               {batch_stride, by_rows ? 1 : leading, by_rows ? leading : 1}};
  if (operation != CUBLAS_OP_N) {
    std::swap(view.sizes[1], view.sizes[2]);
    std::swap(view.strides[1], view.strides[2]);
  }
  return view;
}

LtProblem describe_product(cublasLtMatmulDesc_t descriptor, cublasLtMatrixLayout_t a,
                           cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                           cublasLtMatrixLayout_t d) {
  LtProblem problem = {described(descriptor)};
  const LtProduct& settings = problem.settings;
  if (settings.fill_mode != CUBLAS_FILL_MODE_FULL) refuse_option("a triangular result");
  if (settings.emulation != 0) refuse_option("an emulation descriptor");
  describe_matrices(problem.product, settings,
                    {described(a), described(b), described(c == nullptr ? d : c), described(d)});
  describe_epilogue(problem.product, settings);
  describe_scales(problem.product, settings);
  problem.least_alignments = check_support(problem);
  return problem;
}

}  // namespace heddle::sim::cublas
