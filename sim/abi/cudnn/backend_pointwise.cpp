// The backend API's pointwise functions.
#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "sim/abi/cudnn/backend.hpp"
#include "sim/libraries/gelu.hpp"

namespace heddle::sim::cudnn {
namespace {

template <typename Function>
PointwiseFunction unary(Function function) {
  return {PointwiseFunction::kUnary, [function](double x, double) { return function(x); }};
}

double logistic(double x) {
  return 1 / (1 + std::exp(-x));
}

// ReLU, with the clips and the slope that a descriptor may give it.
struct Rectifier {
  explicit Rectifier(const BackendDescriptor& pointwise)
      : lower(pointwise.real(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0)),
        upper(pointwise.real(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, HUGE_VAL)),
        slope(pointwise.real(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0)),
        keeps_nan(pointwise.number(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION) == CUDNN_PROPAGATE_NAN) {}

  double operator()(double x) const {
    if (std::isnan(x)) return keeps_nan ? x : lower;
    return std::fmin(std::fmax(x, slope == 0 ? lower : lower + slope * (x - lower)), upper);
  }

  double lower;
  double upper;
  double slope;
  bool keeps_nan;
};

#define HEDDLE_MODE(name)         \
  std::pair {                     \
    CUDNN_POINTWISE_##name, #name \
  }
constexpr std::array kRefusedModes = {HEDDLE_MODE(ADD_SQUARE),   HEDDLE_MODE(MOD),
                                      HEDDLE_MODE(POW),          HEDDLE_MODE(CEIL),
                                      HEDDLE_MODE(COS),          HEDDLE_MODE(EXP),
                                      HEDDLE_MODE(FLOOR),        HEDDLE_MODE(LOG),
                                      HEDDLE_MODE(RSQRT),        HEDDLE_MODE(SIN),
                                      HEDDLE_MODE(SQRT),         HEDDLE_MODE(TAN),
                                      HEDDLE_MODE(ERF),          HEDDLE_MODE(RECIPROCAL),
                                      HEDDLE_MODE(ATAN2),        HEDDLE_MODE(TANH_BWD),
                                      HEDDLE_MODE(SIGMOID_BWD),  HEDDLE_MODE(ELU_BWD),
                                      HEDDLE_MODE(GELU_BWD),     HEDDLE_MODE(SOFTPLUS_BWD),
                                      HEDDLE_MODE(SWISH_BWD),    HEDDLE_MODE(GELU_APPROX_TANH_BWD),
                                      HEDDLE_MODE(CMP_EQ),       HEDDLE_MODE(CMP_NEQ),
                                      HEDDLE_MODE(CMP_GT),       HEDDLE_MODE(CMP_GE),
                                      HEDDLE_MODE(CMP_LT),       HEDDLE_MODE(CMP_LE),
                                      HEDDLE_MODE(LOGICAL_AND),  HEDDLE_MODE(LOGICAL_OR),
                                      HEDDLE_MODE(LOGICAL_NOT),  HEDDLE_MODE(GEN_INDEX),
                                      HEDDLE_MODE(BINARY_SELECT)};
#undef HEDDLE_MODE

[[noreturn]] void refuse_mode(int64_t mode) {
  for (const auto& [known, name] : kRefusedModes) {
    if (known == mode) refuse_option(fmt::format("CUDNN_POINTWISE_{}", name));
  }
  refuse_option(fmt::format("the pointwise mode numbered {}", mode));
}

}  // namespace

PointwiseFunction function_of(const BackendDescriptor& pointwise) {
  constexpr auto kBinary = PointwiseFunction::kBinary;
  const int64_t mode = pointwise.number(CUDNN_ATTR_POINTWISE_MODE);
  switch (mode) {
    case CUDNN_POINTWISE_ADD:
      return {kBinary, std::plus<>()};
    case CUDNN_POINTWISE_SUB:
      return {kBinary, std::minus<>()};
    case CUDNN_POINTWISE_MUL:
      return {kBinary, std::multiplies<>()};
    case CUDNN_POINTWISE_DIV:
      return {kBinary, std::divides<>()};
    case CUDNN_POINTWISE_MIN:
      return {kBinary, [](double x, double b) { return std::fmin(x, b); }};
    case CUDNN_POINTWISE_MAX:
      return {kBinary, [](double x, double b) { return std::fmax(x, b); }};
    case CUDNN_POINTWISE_IDENTITY:
      return unary(std::identity());
    case CUDNN_POINTWISE_NEG:
      return unary(std::negate<>());
    case CUDNN_POINTWISE_ABS:
      return unary([](double x) { return std::abs(x); });
    case CUDNN_POINTWISE_RELU_FWD:
      return unary(Rectifier(pointwise));
    case CUDNN_POINTWISE_RELU_BWD:
      return {PointwiseFunction::kGradient, [relu = Rectifier(pointwise)](double x, double dy) {
                return x <= relu.lower ? relu.slope * dy : x < relu.upper ? dy : 0;
              }};
    case CUDNN_POINTWISE_TANH_FWD:
      return unary([](double x) { return std::tanh(x); });
    case CUDNN_POINTWISE_SIGMOID_FWD:
      return unary(logistic);
    case CUDNN_POINTWISE_ELU_FWD:
      return unary([alpha = pointwise.real(CUDNN_ATTR_POINTWISE_ELU_ALPHA, 1)](double x) {
        return x > 0 ? x : alpha * std::expm1(x);
      });
    case CUDNN_POINTWISE_GELU_FWD:
      return unary([](double x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); });
    case CUDNN_POINTWISE_GELU_APPROX_TANH_FWD:
      return unary(gelu);
    case CUDNN_POINTWISE_SOFTPLUS_FWD:
      return unary([beta = pointwise.real(CUDNN_ATTR_POINTWISE_SOFTPLUS_BETA, 1)](double x) {
        return std::log1p(std::exp(beta * x)) / beta;
      });
    case CUDNN_POINTWISE_SWISH_FWD:
      return unary([beta = pointwise.real(CUDNN_ATTR_POINTWISE_SWISH_BETA, 1)](double x) {
        return x * logistic(beta * x);
      });
    default:
      refuse_mode(mode);
  }
}

}  // namespace heddle::sim::cudnn
