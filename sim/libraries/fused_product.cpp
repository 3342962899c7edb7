#include "sim/libraries/fused_product.hpp"

#include <algorithm>
#include <cmath>

#include "sim/libraries/gelu.hpp"
#include "sim/libraries/misuse.hpp"
#include "sim/libraries/products.hpp"

namespace heddle::sim::libraries {
namespace {

// The task's operands, in order.
enum ProductOperand : uint8_t {
  kD,
  kA,
  kB,
  kC,
  kRowAlphas,

  kBias,
  kKept,
  kAScale,
  kBScale,
  kCScale,
  kDScale,
  kKeptScale,
  kDMaximum,
  kKeptMaximum,
};

// One run of the arithmetic.
template <typename T>
class ProductRun {
 public:
  ProductRun(const FusedProduct& product, const Arrays& arrays)
      : product_(product),
        arrays_(arrays),
        batch_(product.d.sizes[0]),
        n_(product.d.sizes[1]),
        m_(product.d.sizes[2]),
        k_(product.b.sizes[2]),
        a_(arrays.read<T>(kA)),
        b_(arrays.read<T>(kB)),
        d_(product.d.count()) {}

  void run(T alpha, T beta) {
    for (int64_t entry = 0; entry < batch_ && k_ != 0; ++entry) {
      multiply_add<T>({n_, m_, k_}, {&b_[entry * n_ * k_]}, {&a_[entry * k_ * m_]},
                      &d_[entry * n_ * m_]);
    }
    scale_and_add(alpha, beta);
    if (product_.epilogue == Epilogue::kRelu || product_.epilogue == Epilogue::kReluGradient) {
      rectify();
    } else if (product_.epilogue != Epilogue::kNone) {
      apply_gelu();
    }
    if (product_.bias_role != BiasRole::kAdded) arrays_.write(kBias, bias_gradient());
    write_scaled(d_, kD, kDScale, kDMaximum);
  }

 private:
  // The operand's values, or `count` copies of `absent`.
  std::vector<T> read_or(ProductOperand operand, int64_t count, T absent) const {
    std::vector<T> values = arrays_.read<T>(operand);
    values.resize(count, absent);
    return values;
  }

  void write_scaled(const std::vector<T>& values, ProductOperand to, ProductOperand scale,
                    ProductOperand maximum) const {
    arrays_.write(to, values, read_or(scale, 1, 1)[0]);
    if (arrays_.data(maximum) == nullptr) return;
    T largest = 0;
    for (const T value : values) largest = std::fmax(largest, std::abs(value));
    arrays_.write<T>(maximum, {largest});
  }

  void scale_and_add(T alpha, T beta) {
    const std::vector<T> c = arrays_.read<T>(kC);
    const std::vector<T> alphas = read_or(kRowAlphas, batch_ * m_, 1);

    const std::vector<T> a_scales = read_or(kAScale, m_, 1);
    const std::vector<T> b_scales = read_or(kBScale, n_, 1);
    const std::vector<T> bias = product_.bias_role == BiasRole::kAdded
                                    ? read_or(kBias, batch_ * m_, 0)
                                    : std::vector<T>(batch_ * m_);
    beta *= read_or(kCScale, 1, 1)[0];
    for (int64_t column = 0; column < batch_ * n_; ++column) {
      const T factor = alpha * b_scales[column % n_];
      const int64_t first_row = column / n_ * m_;
      for (int64_t row = 0; row < m_; ++row) {
        T& value = d_[column * m_ + row];
        value *= factor * a_scales[row] * alphas[first_row + row];
        if (!c.empty()) value += beta * c[column * m_ + row];
        value += bias[first_row + row];
      }
    }
  }

  void rectify() {
    const int64_t bytes = (m_ + 7) / 8;
    const bool backward = is_gradient(product_.epilogue);
    std::vector<T> mask = backward ? arrays_.read<T>(kKept) : std::vector<T>(batch_ * n_ * bytes);
    for (int64_t column = 0; column < batch_ * n_; ++column) {
      for (int64_t row = 0; row < m_; ++row) {
        T& value = d_[column * m_ + row];
        T& byte = mask[column * bytes + row / 8];
        const int bit = 1 << row % 8;
        const bool passes = backward ? (static_cast<int>(byte) & bit) != 0 : !(value < 0);
        if (!passes) value = 0;
        if (passes && !backward) byte += bit;
      }
    }
    if (!backward) arrays_.write(kKept, mask);
  }

  void apply_gelu() {
    if (is_gradient(product_.epilogue)) {
      const std::vector<T> inputs = arrays_.read<T>(kKept);
      for (size_t index = 0; index < d_.size(); ++index) d_[index] *= gelu_slope(inputs[index]);
    } else {
      write_scaled(d_, kKept, kKeptScale, kKeptMaximum);
      std::ranges::transform(d_, d_.begin(), gelu);
    }
  }

  std::vector<T> bias_gradient() const {
    std::vector<T> sums(product_.bias.count());
    if (product_.bias_role == BiasRole::kSumOfB) {
      for (int64_t index = 0; index < std::ssize(b_); ++index) sums[index / k_] += b_[index];
      return sums;
    }
    const std::vector<T>& terms = product_.bias_role == BiasRole::kSumOfA ? a_ : d_;
    const int64_t in_entry = std::ssize(terms) / batch_;
    for (int64_t index = 0; index < std::ssize(terms); ++index) {
      sums[index / in_entry * m_ + index % m_] += terms[index];
    }
    return sums;
  }

  const FusedProduct& product_;
  const Arrays& arrays_;
  int64_t batch_;
  int64_t n_;
  int64_t m_;
  int64_t k_;
  std::vector<T> a_;
  std::vector<T> b_;
  std::vector<T> d_;
};

bool run_once(device::Stream& stream, const FusedProduct& product, double alpha, double beta) {
  const auto compute = [&](const Arrays& arrays) {
    if (product.d.element > Element::kFloat || product.a.element == Element::kInt8) {
      ProductRun<double>(product, arrays).run(alpha, beta);
    } else {
      ProductRun<float>(product, arrays).run(alpha, beta);
    }
  };
  return run_now(stream,
                 {{{product.d, Use::kWrite},
                   {product.a},
                   {product.b},
                   {product.c},
                   {product.row_alphas},

                   {product.bias, product.bias_role == BiasRole::kAdded ? Use::kRead : Use::kWrite},
                   {product.kept, is_gradient(product.epilogue) ? Use::kRead : Use::kWrite,
                    product.kept_alignment},
                   {product.a_scale},
                   {product.b_scale},
                   {product.c_scale},
                   {product.d_scale},
                   {product.kept_scale},
                   {product.d_maximum, Use::kWrite},
                   {product.kept_maximum, Use::kWrite},
                   {product.workspace, Use::kScratch}},
                  compute});
}

void run(device::Stream& stream, FusedProduct product) {
  const double alpha = value_of(stream, product.alpha, 1);
  const double beta = value_of(stream, product.beta, 0);
  if (beta == 0) product.c.sizes[0] = 0;
  if (product.pointer_count == 0) run_once(stream, product, alpha, beta);

  for (int64_t index = 0; index < product.pointer_count; ++index) {
    FusedProduct entry = product;
    for (View* view : {&entry.d, &entry.a, &entry.b, &entry.c}) {
      if (view->count() != 0) view->address = pointer_at(stream, view->address, index);
    }
    if (!run_once(stream, entry, alpha, beta)) return;
  }
}

}  // namespace

void enqueue(device::Stream& stream, FusedProduct product) {
  check_not_in_place(product.d, {product.a, product.b});
  std::vector<View> inputs = {product.a, product.b};
  if (product.beta.value != 0) inputs.push_back(product.c);
  if (product.bias_role == BiasRole::kAdded) inputs.push_back(product.bias);
  if (is_gradient(product.epilogue)) inputs.push_back(product.kept);
  enqueue_deferred(
      stream, std::move(inputs),
      [product = std::move(product)](device::Stream& runner) { run(runner, product); });
}

}  // namespace heddle::sim::libraries
