// MXNet #15703: a top-k whose workspace, at full size, is between 2^31 and 2^32 bytes.
#include <algorithm>
#include <numeric>

#include "properties/workloads/workload.hpp"

namespace heddle::workloads {
namespace {

void verify(const Array& x, const Selection& selection) {
  const std::vector<float> input = x.to_vector();
  const int64_t length = x.shape()[1];
  const int64_t k = selection.values.shape()[1];
  std::vector<float> values;
  std::vector<int64_t> indices;
  std::vector<int64_t> order(length);
  for (int64_t row = 0; row < x.shape()[0]; ++row) {
    const float* line = &input[row * length];
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + k, order.end(), [line](int64_t a, int64_t b) {
      return line[a] != line[b] ? line[a] > line[b] : a < b;
    });
    for (const int64_t index : std::span(order).first(k)) {
      values.push_back(line[index]);
      indices.push_back(index);
    }
  }
  expect_close("the values", selection.values.to_vector(), values, {0, 0});
  if (selection.indices.to_vector<int64_t>() != indices) throw WrongResult("the indices differ");
}

}  // namespace

void top_k(Runtime& runtime, const Settings& settings) {
  const int64_t rows = settings.batch.value_or(settings.full ? 512 : 1);
  // The small row is just long enough to need a merge.
  const Array x = uniform(runtime, {rows, settings.full ? 222'000 : 521});
  const int64_t k = settings.full ? 2048 : 40;
  const Selection selection = topk(x, k);
  runtime.wait_all();
  if (settings.verify) verify(x, selection);
  say(text("the greatest ", k, " in each row of ", x.shape(), ": ", verdict(settings), "; ",
           describe_memory(runtime)));
}

}  // namespace heddle::workloads
