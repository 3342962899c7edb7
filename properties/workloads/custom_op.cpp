// MXNet #14522: a user-defined operator whose temporary, at batch 100, takes 16.8 GB.
#include <algorithm>
#include <numeric>

#include "properties/workloads/workload.hpp"

namespace heddle::workloads {
namespace {

// max(batch_dot(a, b), axis=-1), for a (n, rows, 1) and b (n, 1, columns), neither negative.
class RowMaximum final : public CustomOperator {
 public:
  const char* name() const override { return "row_maximum"; }

  Arrays forward(const Arrays& inputs) const override {
    return {max(batch_dot(inputs[0], inputs[1]), {-1}, true)};
  }

  // Every row has its maximum where b does, so the product is not needed again.
  Arrays backward(const Backward& pass) const override {
    const Array& a = pass.inputs[0];
    const Array& b = pass.inputs[1];
    const Array& dy = pass.output_gradients[0];
    const Array greatest = max(b, {-1}, true);
    return {dy * greatest, equal(b, greatest) * sum(dy * a, {1}, true)};
  }
};

void verify(const Array& a, const Array& b, const std::vector<float>& result) {
  const std::vector<float> left = a.to_vector();
  const std::vector<float> right = b.to_vector();
  const int64_t rows = a.shape()[1];
  const int64_t columns = b.shape()[2];
  std::vector<float> expected;
  std::vector<float> left_gradient;
  std::vector<float> right_gradient;
  for (int64_t matrix = 0; matrix < a.shape()[0]; ++matrix) {
    const auto factors = std::span(left).subspan(matrix * rows, rows);
    const auto row = std::span(right).subspan(matrix * columns, columns);
    // Rounding keeps the order of products with one factor in common.
    const float greatest = std::ranges::max(row);
    for (const float factor : factors) expected.push_back(factor * greatest);
    left_gradient.insert(left_gradient.end(), rows, greatest);
    const auto total = static_cast<float>(std::accumulate(factors.begin(), factors.end(), 0.0));
    for (const float value : row) right_gradient.push_back(value == greatest ? total : 0);
  }
  expect_close("the result", result, expected, {0, 0});
  expect_close("the gradient of a", a.gradient().to_vector(), left_gradient);
  expect_close("the gradient of b", b.gradient().to_vector(), right_gradient);
}

void run_batch(Runtime& runtime, const Settings& settings, int64_t batch) {
  Array a = uniform(runtime, {batch, settings.full ? 6000 : 6, 1});
  Array b = uniform(runtime, {batch, 1, settings.full ? 7000 : 36});
  a.attach_gradient();
  b.attach_gradient();
  const Recording recording;
  const Array result = call_custom(std::make_shared<RowMaximum>(), {a, b})[0];
  backward(result);
  const std::vector<float> values = result.to_vector();
  if (settings.verify) verify(a, b, values);
  runtime.wait_all();
  say(text("n = ", batch, ": result ", result.shape(), " and gradients ", verdict(settings)));
}

}  // namespace

void custom_op(Runtime& runtime, const Settings& settings) {
  if (settings.full && !settings.batch) run_batch(runtime, settings, 1);
  run_batch(runtime, settings, settings.batch.value_or(settings.full ? 100 : 2));
}

}  // namespace heddle::workloads
