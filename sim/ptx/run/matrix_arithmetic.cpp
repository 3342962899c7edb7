#include "sim/ptx/run/matrix_arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/ptx/run/float_format.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx {
namespace {

// Every B has a multiple of so many columns.
constexpr uint32_t kColumnsAtOnce = 8;
using FloatColumns = float __attribute__((vector_size(4 * kColumnsAtOnce)));
using IntegerColumns = int32_t __attribute__((vector_size(4 * kColumnsAtOnce)));
using WideColumns = uint64_t __attribute__((vector_size(8 * kColumnsAtOnce)));

constexpr int kFusedPlaces = 25;
constexpr int kNarrowPlaces = 13;
constexpr int32_t kExponentOfZero = -1000;
constexpr int32_t kLeastSumExponent = -133;

template <class Columns, class Value>
void read_columns(Columns& columns, const std::vector<Value>& values, size_t first) {
  std::memcpy(&columns, &values[first], sizeof(columns));
}

// As `narrow` gives it, but quickly for a normal number.
uint64_t nearest_half(double value) {
  static constexpr Operation kToNearest;
  if (std::fabs(value) < 0x1p-14 || std::fabs(value) >= 0x1p16)
    return narrow(value, kF16, kToNearest);
  constexpr int kDropped = 42;
  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  const uint64_t kept =
      (bits + (uint64_t{1} << (kDropped - 1)) - 1 + (bits >> kDropped & 1)) >> kDropped;
  return (kept - ((1023 - 15) << 10)) | (std::signbit(value) ? 0x8000 : 0);
}

// Each float as `digits` times 2 to the `exponent`. The digits of a subnormal number are below one.
struct SplitMatrix {
  SplitMatrix(const Matrix& matrix, Type type) : digits(matrix.size()), exponents(matrix.size()) {
    const FloatFormat format = format_of(type);
    const float unit = 1.0F / static_cast<float>(format.least_normal());
    const auto sign = static_cast<int32_t>(format.sign());
    const auto magnitudes = static_cast<int32_t>(format.sign() - 1);
    const auto least_normal = static_cast<int32_t>(format.least_normal());
    IntegerColumns largest{};
    for (size_t first = 0; first + kColumnsAtOnce <= matrix.size(); first += kColumnsAtOnce) {
      WideColumns cells;
      read_columns(cells, matrix, first);
      const auto bits = __builtin_convertvector(cells, IntegerColumns) >> format.unused_bits;
      const IntegerColumns magnitude = bits & magnitudes;
      const IntegerColumns field = magnitude >> format.fraction_bits;
      const IntegerColumns whole = (bits & (least_normal - 1)) | ((field != 0) & least_normal);
      const FloatColumns value =
          __builtin_convertvector((bits & sign) != 0 ? -whole : whole, FloatColumns) * unit;
      const IntegerColumns exponent =
          magnitude == 0 ? kExponentOfZero : (field > 1 ? field : 1) - format.bias();
      std::memcpy(&digits[first], &value, sizeof(value));
      std::memcpy(&exponents[first], &exponent, sizeof(exponent));
      largest = magnitude > largest ? magnitude : largest;
    }
    for (uint32_t index = 0; index < kColumnsAtOnce; ++index) {
      is_finite = is_finite && largest[index] < static_cast<int32_t>(format.least_not_finite());
    }
  }

  std::vector<float> digits;
  std::vector<int32_t> exponents;
  bool is_finite = true;
};

// Which of A's columns a fused sum takes.
struct Pass {
  bool takes(uint32_t column) const { return (column & mask) == value; }

  uint32_t mask = 0;
  uint32_t value = 0;
};

class FloatProduct {
 public:
  FloatProduct(const ProductPlan& plan, const ProductOperands& operands)
      : plan_(plan),
        operands_(operands),
        depth_(plan.a.columns),
        width_(plan.d.columns),
        places_(plan.is_narrow ? kNarrowPlaces : kFusedPlaces),
        a_(operands.a, plan.a.element.type()),
        b_(operands.b, plan.b.element.type()) {}

  void add_to(Matrix& sums, Type type, Pass pass) const {
    const SplitMatrix c(sums, type);
    const bool is_finite = a_.is_finite && b_.is_finite && c.is_finite;
    for (uint32_t row = 0; row < plan_.d.rows; ++row) {
      for (uint32_t first = 0; first < width_; first += kColumnsAtOnce) {
        const std::array<double, kColumnsAtOnce> values = fused_sums(c, row, first, pass);
        for (uint32_t index = 0; index < kColumnsAtOnce; ++index) {
          uint64_t& sum = sums[row * width_ + first + index];
          const double plain =
              is_finite ? 0 : plain_sum(widen(sum, type), row, first + index, pass);
          sum = std::isfinite(plain) ? rounded(values[index], type) : narrow(plain, type, {});
        }
      }
    }
  }

 private:
  std::array<double, kColumnsAtOnce> fused_sums(const SplitMatrix& c, uint32_t row, uint32_t first,
                                                Pass pass) const {
    const uint8_t* partners = &operands_.partners[size_t{row} * depth_];
    FloatColumns digits;
    IntegerColumns exponents;
    read_columns(exponents, c.exponents, row * width_ + first);
    IntegerColumns largest = exponents > kLeastSumExponent ? exponents : kLeastSumExponent;
    for (uint32_t column = 0; column < depth_; ++column) {
      if (!pass.takes(column)) continue;
      read_columns(exponents, b_.exponents, partners[column] * width_ + first);
      exponents += a_.exponents[row * depth_ + column];
      largest = exponents > largest ? exponents : largest;
    }
    // Two totals take turns, since one could overflow.
    IntegerColumns total{};
    IntegerColumns other{};
    // Adds `digits` times 2 to the `exponents`, in units of the last place that counts.
    const IntegerColumns bias = 127 + places_ - largest;
    const auto add_term = [&] {
      const IntegerColumns last = total;
      exponents += bias;
      exponents = (exponents > 64 ? exponents : 64) << 23;
      total = other + __builtin_convertvector(digits * reinterpret_cast<FloatColumns>(exponents),
                                              IntegerColumns);
      other = last;
    };
    read_columns(digits, c.digits, row * width_ + first);
    read_columns(exponents, c.exponents, row * width_ + first);
    add_term();
    for (uint32_t column = 0; column < depth_; ++column) {
      if (!pass.takes(column)) continue;
      read_columns(digits, b_.digits, partners[column] * width_ + first);
      read_columns(exponents, b_.exponents, partners[column] * width_ + first);
      digits *= a_.digits[row * depth_ + column];
      exponents += a_.exponents[row * depth_ + column];
      add_term();
    }
    std::array<double, kColumnsAtOnce> values;
    for (uint32_t index = 0; index < kColumnsAtOnce; ++index) {
      const auto unit = std::bit_cast<double>(int64_t{largest[index] - places_ + 1023} << 52);
      values[index] = (static_cast<double>(total[index]) + other[index]) * unit;
    }
    return values;
  }

  // It shows whether the result is infinite or a NaN.
  [[gnu::noinline]] double plain_sum(double sum, uint32_t row, uint32_t of_b, Pass pass) const {
    for (uint32_t column = 0; column < depth_; ++column) {
      if (!pass.takes(column)) continue;
      const uint32_t index = row * depth_ + column;
      sum += widen(operands_.a[index], plan_.a.element.type()) *
             widen(operands_.b[operands_.partners[index] * width_ + of_b], plan_.b.element.type());
    }
    return sum;
  }

  // A zero is always positive.
  uint64_t rounded(double value, Type type) const {
    if (value == 0) return 0;
    const uint64_t bits = rounded_with_sign(value, type);
    return bits == uint64_t{1} << (type.bits() - 1) ? 0 : bits;
  }

  uint64_t rounded_with_sign(double value, Type type) const {
    if (type == kF16) return nearest_half(value);
    const int kept = plan_.is_narrow ? kNarrowPlaces : 23;
    if (std::fabs(value) < 0x1p-126) {
      return narrow(value, type, {.rounding = Rounding::kZero}) >> (23 - kept) << (23 - kept);
    }
    const uint64_t cut = std::bit_cast<uint64_t>(value) >> (52 - kept) << (52 - kept);
    return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(cut)));
  }

  const ProductPlan& plan_;
  const ProductOperands& operands_;
  uint32_t depth_;
  uint32_t width_;
  int places_;
  SplitMatrix a_;
  SplitMatrix b_;
};

void convert_matrix(Matrix& matrix, Type from, Type to) {
  if (from == to) return;
  for (uint64_t& element : matrix) element = narrow(widen(element, from), to, {});
}

void multiply_fused(const ProductPlan& plan, const ProductOperands& operands, Matrix& sums) {
  const Type type = plan.c.element == plan.d.element ? plan.d.element.type() : kF32;
  convert_matrix(sums, plan.c.element.type(), type);
  const Matrix c = plan.summation == Summation::kFusedPairs
                       ? std::exchange(sums, Matrix(sums.size()))
                       : Matrix();
  uint32_t mask = plan.summation == Summation::kFusedHalves ? plan.a.columns / 2 : 0;
  if (plan.summation == Summation::kFusedPairs) mask = 2;
  const FloatProduct product(plan, operands);
  for (uint32_t value = 0; value <= mask; value += std::max(mask, 1U)) {
    product.add_to(sums, type, {mask, value});
  }
  for (size_t index = 0; index < c.size(); ++index) {
    sums[index] = narrow(widen(sums[index], type) + widen(c[index], type), type, {});
  }
  convert_matrix(sums, type, plan.d.element.type());
}

// Sets each sum to finish(C, total), where step(total, a, b) gives each total from the last.
template <class Total, class Start, class Step, class Finish>
void accumulate(const ProductPlan& plan, const ProductOperands& operands, Matrix& sums, Start start,
                Step step, Finish finish) {
  const uint32_t width = plan.d.columns;
  std::vector<Total> totals(width);
  for (uint32_t row = 0; row < plan.d.rows; ++row) {
    uint64_t* sum = &sums[size_t{row} * width];
    std::transform(sum, sum + width, totals.begin(), start);
    for (uint32_t index = row * plan.a.columns; index < (row + 1) * plan.a.columns; ++index) {
      const uint64_t a = operands.a[index];
      const uint64_t* b = &operands.b[size_t{operands.partners[index]} * width];
      for (uint32_t column = 0; column < width; ++column) {
        totals[column] = step(totals[column], a, b[column]);
      }
    }
    std::transform(sum, sum + width, totals.begin(), sum, finish);
  }
}

void multiply_integers(const ProductPlan& plan, const Operation& operation,
                       const ProductOperands& operands, Matrix& sums) {
  const auto from_zero = [](uint64_t) { return 0; };
  const auto finish = [&](uint64_t c, int32_t total) {
    const int64_t sum = int64_t{static_cast<int32_t>(c)} + total;
    return static_cast<uint32_t>(operation.saturate ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX)
                                                    : sum);
  };
  if (plan.a.element.family == Family::kBits) {
    const auto count = [&](int32_t total, uint64_t a, uint64_t b) {
      return total + std::popcount(operation.combine == Combine::kAnd ? a & b : a ^ b);
    };
    return accumulate<int32_t>(plan, operands, sums, from_zero, count, finish);
  }
  const auto sign_of = [](MatrixElement element) {
    return element.family == Family::kSigned ? 1 << (element.bits - 1) : 0;
  };
  const auto step = [of_a = sign_of(plan.a.element), of_b = sign_of(plan.b.element)](
                        int32_t total, uint64_t a, uint64_t b) {
    return total +
           ((static_cast<int32_t>(a) ^ of_a) - of_a) * ((static_cast<int32_t>(b) ^ of_b) - of_b);
  };
  accumulate<int32_t>(plan, operands, sums, from_zero, step, finish);
}

void multiply_doubles(const ProductPlan& plan, const ProductOperands& operands, Matrix& sums) {
  const auto value_of = [](uint64_t bits) { return std::bit_cast<double>(bits); };
  accumulate<double>(
      plan, operands, sums, value_of,
      [&](double total, uint64_t a, uint64_t b) {
        double result = std::fma(value_of(a), value_of(b), total);
        for (const double input : {value_of(a), total, value_of(b)}) {
          result = std::isnan(input) ? quiet(input) : result;
        }
        return result;
      },
      [](uint64_t, double total) { return std::bit_cast<uint64_t>(total); });
}

// The product of two halves is exact as a float.
void multiply_halves(const ProductPlan& plan, const ProductOperands& operands, Matrix& sums) {
  accumulate<float>(
      plan, operands, sums, [&](uint64_t) { return plan.d.element.bits == 16 ? -0.0F : 0.0F; },
      [](float total, uint64_t a, uint64_t b) {
        return total + static_cast<float>(widen(a, kF16) * widen(b, kF16));
      },
      [&](uint64_t c, float total) {
        const float sum = total + static_cast<float>(widen(c, plan.c.element.type()));
        return narrow(sum, plan.d.element.type(), {});
      });
}

void multiply_any(const ProductPlan& plan, const Operation& operation,
                  const ProductOperands& operands, Matrix& sums) {
  if (operation.type.is_integer()) return multiply_integers(plan, operation, operands, sums);
  if (plan.summation == Summation::kOneByOne) return multiply_doubles(plan, operands, sums);
  if (plan.summation == Summation::kOneByOneThenC) return multiply_halves(plan, operands, sums);
  multiply_fused(plan, operands, sums);
}

[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void multiply_with_avx2(
    const ProductPlan& plan, const Operation& operation, const ProductOperands& operands,
    Matrix& sums) {
  multiply_any(plan, operation, operands, sums);
}

}  // namespace

void multiply_matrices(const ProductPlan& plan, const Operation& operation,
                       const ProductOperands& operands, Matrix& sums) {
  const HostRounding rounding(operation.rounding);
  (use_avx2() ? multiply_with_avx2 : multiply_any)(plan, operation, operands, sums);
}

}  // namespace heddle::sim::ptx
