// Floating-point arithmetic. The common f32 and f64 forms are vector code; every other combination
// of type and modifiers goes through doubles. An .approx form gives the correctly rounded result,
// which is within its documented error.
#include <cmath>

#include "sim/ptx/run/float_format.hpp"
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx {
namespace {

// A GPU gives one NaN for all f32 arithmetic. Of doubles it passes on the last of `inputs` that is
// one, made quiet.
template <class T, class... Inputs>
T with_gpu_nan(T result, Inputs... inputs) {
  if constexpr (sizeof(T) == 4) {
    return std::isnan(result) ? std::bit_cast<T>(0x7fffffff) : result;
  } else {
    ((result = std::isnan(inputs) ? quiet(inputs) : result), ...);
    return result;
  }
}

// clang-format off
template <class T> T add(T a, T b) { return with_gpu_nan(a + b, a, b); }
template <class T> T subtract(T a, T b) { return with_gpu_nan(a - b, a, b); }
template <class T> T multiply(T a, T b) { return with_gpu_nan(a * b, a, b); }
template <class T> T divide(T a, T b) { return with_gpu_nan(a / b); }
template <class T> T fused(T a, T b, T c) { return with_gpu_nan(std::fma(a, b, c), a, c, b); }
template <class T> T square_root(T a) { return with_gpu_nan(std::sqrt(a)); }
template <class T> T reciprocal(T a) { return with_gpu_nan(1 / a); }
template <class T> T negate(T a) { return with_gpu_nan(-a, a); }
template <class T> T absolute(T a) { return with_gpu_nan(std::fabs(a), a); }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }
double sine(double a) { return std::sin(a); }
double cosine(double a) { return std::cos(a); }
double logarithm(double a) { return std::log2(a); }
double exponential(double a) { return std::exp2(a); }
double hyperbolic_tangent(double a) { return std::tanh(a); }
// clang-format on

// The least or the greatest. A number wins over a NaN, and -0 is less than +0.
template <class T, bool kLeast>
T extreme(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const auto first = std::bit_cast<Bits>(a);
  const auto second = std::bit_cast<Bits>(b);
  const T tie = std::bit_cast<T>(kLeast ? first | second : first & second);
  const T winner = ((kLeast ? a < b : a > b) | std::isnan(b)) ? a : b;
  const T result = a == b ? tie : winner;
  return std::isnan(result) ? with_gpu_nan(result, b) : result;
}

template <bool kLeast>
double extreme_or_nan(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? NAN : extreme<double, kLeast>(a, b);
}

// For the narrower types, whose product is exact, when they round to nearest.
double fused_to_odd(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double share = sum - product;
  return round_to_odd(sum, (product - (sum - share)) + (c - share));
}

// div.approx multiplies by a reciprocal, which is flushed if it is denormal.
double divide_roughly(double a, double b) {
  return std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
}

template <class... Doubles>
constexpr size_t arity(double (*)(Doubles...)) {
  return sizeof...(Doubles);
}

// Not inlined, so that no arithmetic moves past a change of the host's rounding.
template <auto Function>
[[gnu::noinline]] void compute_in_doubles(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Operation& operation = instruction.operation;
  const Type type = operation.type.element();
  for (const uint32_t lane : each(lanes)) {
    uint64_t result = 0;
    for (int shift = 0; shift < operation.type.bits(); shift += type.bits()) {
      std::array<double, arity(Function)> values;
      for (size_t index = 0; index < values.size(); ++index) {
        values[index] =
            widen(warp.get(instruction.input(index), lane) >> shift, type, operation.flush);
      }
      result |= narrow(std::apply(Function, values), type, operation) << shift;
    }
    warp.set(instruction.output(0), lane, result);
  }
}

template <auto Function>
void general(Warp& warp, const Instruction& instruction, Mask lanes) {
  const HostRounding rounding(instruction.operation.rounding);
  compute_in_doubles<Function>(warp, instruction, lanes);
}

// What --use_fast_math makes of f32 arithmetic.
template <auto Function, class... Floats>
float flushing(Floats... values) {
  const auto flush = [](float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return std::bit_cast<float>((bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits);
  };
  return flush(Function(flush(values)...));
}

// The host must flush too: only it knows whether a result was denormal before it was rounded.
template <auto Function, class... Floats>
void run_flushing(Warp& warp, const Instruction& instruction, Mask lanes) {
  const volatile Handler handler = vectorized<flushing<Function, Floats...>>();
  _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON);
  handler(warp, instruction, lanes);
  _mm_setcsr(_MM_MASK_MASK);
}

template <auto Function, class... Floats>
Handler flushing_handler(float (*)(Floats...)) {
  return run_flushing<Function, Floats...>;
}

// `Narrow` stands in for `Double` when a type narrower than f64 rounds to nearest.
template <auto Single, auto Double, auto Narrow = Double>
Handler arithmetic_handler(const Operation& operation) {
  if (operation.rounding != Rounding::kNearest) return general<Double>;
  const bool is_plain = !operation.saturate && !operation.rectify;
  if (operation.type == kF64) {
    return is_plain && !operation.flush ? vectorized<Double>() : general<Double>;
  }
  if (operation.type != kF32 || !is_plain) return general<Narrow>;
  return operation.flush ? flushing_handler<Single>(Single) : vectorized<Single>();
}

// The .approx.ftz.f64 forms read only the upper word of their input, and give only an upper word.
template <auto Function>
double upper_word_of(double value) {
  const auto upper = [](double whole) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(whole) >> 32 << 32);
  };
  return upper(Function(upper(value)));
}

template <auto Function>
Handler approximation_handler(const Operation& operation) {
  if (operation.type == kF64 && operation.flush) return general<upper_word_of<Function>>;
  return general<Function>;
}

template <auto Single, auto Double>
Handler exact_or_approximate_handler(const Operation& operation) {
  if (operation.approximate && operation.type == kF64)
    return approximation_handler<Double>(operation);
  return arithmetic_handler<Single, Double>(operation);
}

template <class Bits>
Bits copy_sign(Bits sign, Bits magnitude) {
  constexpr Bits kMagnitude = ~Bits{0} >> 1;
  return (sign & ~kMagnitude) | (magnitude & kMagnitude);
}

template <class T>
bool is_of_class(const Operation& operation, T value) {
  const bool is_subnormal = std::fpclassify(value) == FP_SUBNORMAL;
  const std::array answers = {std::isfinite(value), std::isinf(value),
                              !std::isnan(value),   std::isnan(value),
                              is_subnormal,         std::isfinite(value) && !is_subnormal};
  return answers[static_cast<size_t>(operation.float_class)];
}

}  // namespace

Handler float_handler(const Operation& operation) {
  const Type type = operation.type;
  switch (operation.op) {
    case Op::kFloatAdd:
      return arithmetic_handler<add<float>, add<double>>(operation);
    case Op::kFloatSubtract:
      return arithmetic_handler<subtract<float>, subtract<double>>(operation);
    case Op::kFloatMultiply:
      return arithmetic_handler<multiply<float>, multiply<double>>(operation);
    case Op::kFusedMultiplyAdd:
      return arithmetic_handler<fused<float>, fused<double>, fused_to_odd>(operation);
    case Op::kFloatDivide:
      if (operation.approximate) return general<divide_roughly>;
      return arithmetic_handler<divide<float>, divide<double>>(operation);
    case Op::kFloatNegate:
      return arithmetic_handler<negate<float>, negate<double>>(operation);
    case Op::kFloatAbsolute:
      return arithmetic_handler<absolute<float>, absolute<double>>(operation);
    case Op::kFloatMinimum:
      if (operation.keeps_nan) return general<extreme_or_nan<true>>;
      return arithmetic_handler<extreme<float, true>, extreme<double, true>>(operation);
    case Op::kFloatMaximum:
      if (operation.keeps_nan) return general<extreme_or_nan<false>>;
      return arithmetic_handler<extreme<float, false>, extreme<double, false>>(operation);
    case Op::kCopySign:
      return by_width(type, vectorized<copy_sign<uint32_t>>(), lanewise<copy_sign<uint64_t>>());
    case Op::kIsOfClass:
      return by_width(type, lanewise<is_of_class<float>>(), lanewise<is_of_class<double>>());
    case Op::kReciprocal:
      return exact_or_approximate_handler<reciprocal<float>, reciprocal<double>>(operation);
    case Op::kSquareRoot:
      return exact_or_approximate_handler<square_root<float>, square_root<double>>(operation);
    case Op::kReciprocalRoot:
      return approximation_handler<reciprocal_root>(operation);
    case Op::kSine:
      return approximation_handler<sine>(operation);
    case Op::kCosine:
      return approximation_handler<cosine>(operation);
    case Op::kLog2:
      return approximation_handler<logarithm>(operation);
    case Op::kExp2:
      return approximation_handler<exponential>(operation);
    case Op::kTanh:
      return approximation_handler<hyperbolic_tangent>(operation);
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
