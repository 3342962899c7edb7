// For which products cuBLASLt has kernels. The rules and the statuses are those of an H200 with
// cuBLAS 13.1.
#include <algorithm>

#include "sim/abi/cublas/lt.hpp"
#include "sim/device/machine.hpp"

namespace heddle::sim::cublas {
namespace {

bool is_float8(Element element) {
  return element == Element::kFloat8E4M3 || element == Element::kFloat8E5M2;
}

bool is_integer_arithmetic(int32_t compute) {
  return compute == CUBLAS_COMPUTE_32I || compute == CUBLAS_COMPUTE_32I_PEDANTIC;
}

bool has_float8_kernels(int32_t compute, const LtTypes& types) {
  constexpr int kFirstArchitecture = 89;
  const auto [a, b, c, d] = types;
  const bool is_narrow = c == Element::kHalf || c == Element::kBfloat16;
  return is_float8(b) && (a == Element::kFloat8E4M3 || b == Element::kFloat8E4M3) &&
         (is_float8(d) ? is_narrow && (d == a || d == b) : is_narrow || c == Element::kFloat) &&
         compute != CUBLAS_COMPUTE_32F_PEDANTIC &&
         device::machine().gpu.architecture() >= kFirstArchitecture;
}

// cuBLASLt looks for kernels by the arithmetic and the types of A and D.
bool has_family(int32_t compute, const LtTypes& types) {
  const auto [a, b, c, d] = types;
  if (is_integer_arithmetic(compute))
    return a == Element::kInt8 && (d == a || d == Element::kInt32);
  if (compute < CUBLAS_COMPUTE_16F) return false;
  const std::optional<Element> sum = arithmetic_of(static_cast<cublasComputeType_t>(compute));
  if (sum != Element::kFloat) return sum == a && sum == d;
  if (is_float8(a)) return has_float8_kernels(compute, types);
  return a <= Element::kFloat && (d == Element::kFloat || (d == a && a != Element::kInt8));
}

// Whether the other types are the ones that go with those.
bool suits_family(int32_t compute, int32_t scale_type, const LtTypes& types) {
  const auto [a, b, c, d] = types;
  const Element scale = !is_integer_arithmetic(compute)
                            ? *arithmetic_of(static_cast<cublasComputeType_t>(compute))
                        : d == Element::kInt8 ? Element::kFloat
                                              : Element::kInt32;
  return lt_element_of(scale_type) == scale && (a == b || is_float8(a)) && (c == d || is_float8(d));
}

void check_scales(const LtProduct& settings, const FusedProduct& product) {
  const bool has_vectors = settings.a_scale_mode != 0 || settings.b_scale_mode != 0;
  require(is_float8(product.a.element) ||
              ((settings.a_scale | settings.b_scale | settings.c_scale) == 0 && !has_vectors &&
               settings.fast_accumulation == 0),
          "scales and fast accumulation are only for 8-bit floats");
  require(
      is_float8(product.d.element) ? !has_vectors : (settings.d_scale | settings.d_maximum) == 0,
      "the scales do not suit the result's type");
  require(is_float8(product.kept.element) || (settings.aux_scale | settings.aux_maximum) == 0,
          "the auxiliary matrix has a scale or a maximum, and is not of 8-bit floats");
}

void check_epilogue(const LtProduct& settings, const FusedProduct& product) {
  const Element factor = product.a.element;
  const bool has_bias = product.bias.sizes.size() == 2;
  const bool has_aux = product.kept.sizes.size() == 3;
  if (has_bias) {
    require(product.bias.element == usual_bias_element(product), "the bias has the wrong type",
            is_float8(factor) ? kNotSupported : kInvalidValue);
    require(product.bias.address % size_of(product.bias.element) == 0, "the bias is misaligned");
  }
  const Element aux = product.kept.element;
  require(aux == Element::kUint8 || aux == product.c.element ||
              (aux == Element::kFloat8E4M3 && aux == product.d.element &&
               product.c.element == Element::kHalf),
          "the auxiliary matrix has the wrong type");

  const auto supported = [](bool condition, const char* why) {
    require(condition, why, kNotSupported);
  };
  supported(product.d.element != Element::kInt32 || settings.epilogue == CUBLASLT_EPILOGUE_DEFAULT,
            "a result of 32-bit integers has no epilogues");
  supported(product.d.strides[2] == 1 || (!has_bias && !has_aux),
            "a bias or an auxiliary matrix needs a column-major result");
  supported(!is_float8(product.d.element) || !is_gradient(product.epilogue),
            "a result of 8-bit floats has no gradient epilogues");
  if (is_float8(factor)) {
    supported(product.bias.address % 16 == 0,
              "with 8-bit floats, the bias must be aligned to 16 bytes");
    supported(product.d.element != Element::kFloat || !has_bias || !has_aux ||
                  product.epilogue == Epilogue::kRelu,
              "no kernel from 8-bit floats to floats has this epilogue");
  }
  if (product.bias_role == BiasRole::kSumOfA || product.bias_role == BiasRole::kSumOfB) {
    const bool runs_along_memory = product.bias_role == BiasRole::kSumOfA
                                       ? product.a.strides[2] == 1
                                       : product.b.strides[1] == 1;
    supported(runs_along_memory && product.d.sizes[0] == 1 && size_of(factor) > 1,
              "BGRADA needs A untransposed, BGRADB needs B transposed, and neither takes batches");
  }
  supported(product.pointer_count == 0 || settings.epilogue == CUBLASLT_EPILOGUE_DEFAULT,
            "a batch of pointers has no epilogues");
}

}  // namespace

bool has_kernels_for(int32_t compute_type, int32_t scale_type, const LtTypes& types) {
  return has_family(compute_type, types) && suits_family(compute_type, scale_type, types);
}

Element usual_bias_element(const FusedProduct& product) {
  if (!is_float8(product.a.element)) {
    return product.d.element == Element::kInt8 ? Element::kFloat : product.d.element;
  }
  return product.c.element == Element::kFloat ? Element::kBfloat16 : product.c.element;
}

LtAlignments check_support(const LtProblem& problem) {
  const LtProduct& settings = problem.settings;
  const FusedProduct& product = problem.product;
  const LtTypes types = problem.types();
  require(has_family(settings.compute_type, types),
          "cuBLASLt cannot multiply these types with this arithmetic", kNotSupported);
  require(suits_family(settings.compute_type, settings.scale_type, types),
          "the types of B, C and alpha do not go with those of A and D");
  check_scales(settings, product);
  check_epilogue(settings, product);

  const bool gives_bytes = product.d.element == Element::kInt8;
  require(settings.pointer_mode >= 0 &&
              settings.pointer_mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST,
          "there is no such pointer mode");
  require(settings.pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE ||
              (gives_bytes &&
               settings.pointer_mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST),
          "no kernel for these types has this pointer mode", kNotSupported);
  // By cuBLAS's manual, compute capability 10 takes 8-bit floats in any layout.
  const bool sums_along_memory = is_float8(types[0]) ? device::machine().gpu.major != 10
                                                     : gives_bytes && product.d.strides[2] == 1;
  require(!sums_along_memory || (product.a.strides[1] == 1 && product.b.strides[2] == 1),
          "these types need A transposed and B untransposed", kNotSupported);

  if (is_float8(types[0])) return {16, 16, 16, 16};
  LtAlignments least{};
  std::ranges::transform(types, least.begin(), [&](Element element) {
    return is_integer_arithmetic(settings.compute_type) ? 4 : size_of(element);
  });
  return least;
}

}  // namespace heddle::sim::cublas
