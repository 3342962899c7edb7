// Floating-point arithmetic. The common f32 and f64 forms are vector code; every other combination
// of type and modifiers goes through doubles. An .approx form gives the correctly rounded result,
// which is within its documented error.
#include <cmath>

#include "sim/ptx/instructions/float_format.hpp"
#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

// A GPU gives one NaN for all f32 arithmetic. Of doubles it passes on the last of `inputs` that is
// one, made quiet.
template <class T, class... Inputs>
T settled(T result, Inputs... inputs) {
  if constexpr (sizeof(T) == 4) {
    return std::isnan(result) ? std::bit_cast<T>(0x7fffffff) : result;
  } else {
    ((result = std::isnan(inputs) ? quiet(inputs) : result), ...);
    return result;
  }
}

// clang-format off
template <class T> T add(T a, T b) { return settled(a + b, a, b); }
template <class T> T subtract(T a, T b) { return settled(a - b, a, b); }
template <class T> T multiply(T a, T b) { return settled(a * b, a, b); }
template <class T> T divide(T a, T b) { return settled(a / b); }
template <class T> T fused(T a, T b, T c) { return settled(std::fma(a, b, c), a, c, b); }
template <class T> T square_root(T a) { return settled(std::sqrt(a)); }
template <class T> T reciprocal(T a) { return settled(1 / a); }
template <class T> T negate(T a) { return settled(-a, a); }
template <class T> T absolute(T a) { return settled(std::fabs(a), a); }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }
double sine(double a) { return std::sin(a); }
double cosine(double a) { return std::cos(a); }
double logarithm(double a) { return std::log2(a); }
double exponential(double a) { return std::exp2(a); }
double hyperbolic_tangent(double a) { return std::tanh(a); }
// clang-format on

// The one that is a number, and -0 before +0.
template <class T, bool kLeast>
T extreme(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const auto first = std::bit_cast<Bits>(a);
  const auto second = std::bit_cast<Bits>(b);
  const T tie = std::bit_cast<T>(kLeast ? first | second : first & second);
  const T winner = ((kLeast ? a < b : a > b) | std::isnan(b)) ? a : b;
  const T result = a == b ? tie : winner;
  return std::isnan(result) ? settled(result, b) : result;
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

// It multiplies by a reciprocal, which is flushed if it is denormal.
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
  const Mode& mode = instruction.mode;
  const Type type = mode.type.element();
  for (const uint32_t lane : each(lanes)) {
    uint64_t result = 0;
    for (int shift = 0; shift < mode.type.bits(); shift += type.bits()) {
      std::array<double, arity(Function)> values;
      for (size_t index = 0; index < values.size(); ++index) {
        values[index] = widen(warp.get(instruction.input(index), lane) >> shift, type, mode.flush);
      }
      result |= narrow(std::apply(Function, values), type, mode) << shift;
    }
    warp.set(instruction.operands[0], lane, result);
  }
}

template <auto Function>
void general(Warp& warp, const Instruction& instruction, Mask lanes) {
  const HostRounding rounding(instruction.mode.rounding);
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

void emit(Decoder& decoder, Handler handler, const Mode& mode, size_t inputs) {
  Decoder::require(mode.type.is_float() && decoder.term_count() == inputs + 1);
  std::vector<Operand> sources;
  while (sources.size() < inputs) sources.push_back(decoder.input(sources.size() + 1, mode.type));
  const Operand result = decoder.output(0, mode.type);
  decoder.emit(handler, std::span(&result, 1), sources).mode = mode;
}

template <auto Single, auto Double, auto Narrow = Double>
void decode_arithmetic(Decoder& decoder) {
  Mode mode = take_float_mode(decoder);
  mode.type = decoder.take_type();
  Handler handler = general<Double>;
  if (mode.rounding == Rounding::kNearest && mode.type != kF64) handler = general<Narrow>;
  if (mode.rounding == Rounding::kNearest && !mode.saturate && !mode.rectify) {
    if (mode.type == kF32) {
      handler = mode.flush ? flushing_handler<Single>(Single) : vectorized<Single>();
    }
    if (mode.type == kF64 && !mode.flush) handler = vectorized<Double>();
  }
  emit(decoder, handler, mode, arity(Double));
}

template <auto Function>
void decode_general(Decoder& decoder) {
  Mode mode = take_float_mode(decoder);
  mode.type = decoder.take_type();
  emit(decoder, general<Function>, mode, arity(Function));
}

// The rough forms for doubles look at the upper word alone, and give no more.
template <auto Function>
double upper_word_of(double value) {
  const auto upper = [](double whole) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(whole) >> 32 << 32);
  };
  return upper(Function(upper(value)));
}

template <auto Function>
void decode_approximation(Decoder& decoder) {
  Decoder::require(decoder.take(".approx"));
  if constexpr (arity(Function) == 1) {
    if (decoder.has(".ftz") && decoder.has(".f64")) {
      return decode_general<upper_word_of<Function>>(decoder);
    }
  }
  decode_general<Function>(decoder);
}

template <auto Single, auto Double>
void decode_exact_or_approximate(Decoder& decoder) {
  if (decoder.has(".approx") && decoder.has(".f64")) return decode_approximation<Double>(decoder);
  decoder.take(".approx");
  decode_arithmetic<Single, Double>(decoder);
}

void decode_divide(Decoder& decoder) {
  if (decoder.has(".approx")) return decode_approximation<divide_roughly>(decoder);
  decoder.take(".full");
  decode_arithmetic<divide<float>, divide<double>>(decoder);
}

template <bool kLeast>
void decode_extreme(Decoder& decoder) {
  if (decoder.take(".NaN")) return decode_general<extreme_or_nan<kLeast>>(decoder);
  decode_arithmetic<extreme<float, kLeast>, extreme<double, kLeast>>(decoder);
}

template <class Bits>
Bits copy_sign(Bits sign, Bits magnitude) {
  constexpr Bits kMagnitude = ~Bits{0} >> 1;
  return (sign & ~kMagnitude) | (magnitude & kMagnitude);
}

void decode_copy_sign(Decoder& decoder) {
  const Type type = decoder.need_one({".f32", ".f64"}) == 0 ? kF32 : kF64;
  decoder.simple(by_width(type, vectorized<copy_sign<uint32_t>>(), lanewise<copy_sign<uint64_t>>()),
                 type, {type, type});
}

template <class T>
bool has_property(const Mode& mode, T value) {
  const bool is_subnormal = std::fpclassify(value) == FP_SUBNORMAL;
  const std::array answers = {std::isfinite(value), std::isinf(value),
                              !std::isnan(value),   std::isnan(value),
                              is_subnormal,         std::isfinite(value) && !is_subnormal};
  return answers[mode.variant];
}

void decode_test(Decoder& decoder) {
  const uint8_t property =
      decoder.need_one({".finite", ".infinite", ".number", ".notanumber", ".subnormal", ".normal"});
  const Type type = decoder.need_one({".f32", ".f64"}) == 0 ? kF32 : kF64;
  const Handler handler =
      by_width(type, lanewise<has_property<float>>(), lanewise<has_property<double>>());
  decoder.simple(handler, kPred, {type}).mode.variant = property;
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"add", decode_arithmetic<add<float>, add<double>>},
    {"sub", decode_arithmetic<subtract<float>, subtract<double>>},
    {"mul", decode_arithmetic<multiply<float>, multiply<double>>},
    {"fma", decode_arithmetic<fused<float>, fused<double>, fused_to_odd>},
    {"mad", decode_arithmetic<fused<float>, fused<double>, fused_to_odd>},
    {"div", decode_divide},
    {"neg", decode_arithmetic<negate<float>, negate<double>>},
    {"abs", decode_arithmetic<absolute<float>, absolute<double>>},
    {"min", decode_extreme<true>},
    {"max", decode_extreme<false>},
    {"copysign", decode_copy_sign},
    {"testp", decode_test},
    {"rcp", decode_exact_or_approximate<reciprocal<float>, reciprocal<double>>},
    {"sqrt", decode_exact_or_approximate<square_root<float>, square_root<double>>},
    {"rsqrt", decode_approximation<reciprocal_root>},
    {"sin", decode_approximation<sine>},
    {"cos", decode_approximation<cosine>},
    {"lg2", decode_approximation<logarithm>},
    {"ex2", decode_approximation<exponential>},
    {"tanh", decode_approximation<hyperbolic_tangent>},
});

}  // namespace

std::span<const Opcode> float_opcodes() {
  return kOpcodes;
}

}  // namespace heddle::sim::ptx
