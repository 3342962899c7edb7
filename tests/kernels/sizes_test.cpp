// Each kernel family on both sides of the sizes where it changes its method.
#include <algorithm>
#include <numeric>

#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

// Small whole numbers with many ties, whose sums are exact.
Floats digits(int64_t count) {
  Floats values(count);
  for (int64_t at = 0; at < count; ++at) values[at] = static_cast<float>(at * at % 23 - 11);
  return values;
}

TEST(Kernels, ElementwiseAtAnyAlignment) {
  with_runtime([](Runtime& runtime) {
    const Array x = counting(runtime, {1031});
    for (const auto& [begin, end] : {std::pair{0, 3}, {0, 1031}, {1, 9}, {4, 10}}) {
      Floats expected;
      for (int at = begin; at < end; ++at) expected.push_back(static_cast<float>(3 * at));
      expect_array(x.rows(begin, end) * 2 + x.rows(begin, end), {end - begin}, expected, 0);
    }
  });
}

TEST(Kernels, ReduceRowsColumnsAndParts) {
  with_runtime(
      [](Runtime& runtime) {
        for (const Shape& shape : std::vector<Shape>{{3, 31, 1},
                                                     {9, 33, 1},
                                                     {2, 132, 1},
                                                     {1, 16'388, 1},
                                                     {2, 16'391, 1},
                                                     {2, 515, 3},
                                                     {2, 75, 132},
                                                     {1, 4099, 64}}) {
          const Floats values = digits(shape.size());
          Floats sums(shape[0] * shape[2], 0);
          Floats least(sums.size(), 100);
          for (int64_t at = 0; at < shape.size(); ++at) {
            const int64_t result = at / (shape[1] * shape[2]) * shape[2] + at % shape[2];
            sums[result] += values[at];
            least[result] = std::min(least[result], values[at]);
          }
          const Array x = Array::from_vector(runtime, values, shape);
          expect_array(sum(x, {1}), {shape[0], shape[2]}, sums, 0);
          expect_array(min(x, {1}), {shape[0], shape[2]}, least, 0);
        }
      },
      1);
}

TEST(Kernels, OuterProductAcrossBands) {
  with_runtime([](Runtime& runtime) {
    for (const int64_t columns : {3, 8}) {
      Floats expected;
      for (int64_t row = 0; row < 70; ++row) {
        for (int64_t column = 0; column < columns; ++column) {
          const int64_t right = row / 35 * columns + column;
          expected.push_back(static_cast<float>(row * right));
        }
      }
      expect_array(batch_dot(counting(runtime, {2, 35, 1}), counting(runtime, {2, 1, columns})),
                   {2, 35, columns}, expected, 0);
    }
  });
}

TEST(Kernels, TopKIsAStableSortForAnyK) {
  with_runtime(
      [](Runtime& runtime) {
        for (const auto& [length, k] : {std::pair{1, 1},
                                        {7, 7},
                                        {512, 3},
                                        {513, 513},
                                        {1100, 5},
                                        {1030, 32},
                                        {1030, 33},
                                        {2100, 700}}) {
          const Floats values = digits(2 * length);
          const bool least = k % 2 == 0;
          std::vector<int64_t> expected;
          for (const float* row : {values.data(), values.data() + length}) {
            std::vector<int64_t> order(length);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, {},
                                     [&](int64_t at) { return least ? row[at] : -row[at]; });
            expected.insert(expected.end(), order.begin(), order.begin() + k);
          }
          const Array x = Array::from_vector(runtime, values, {2, length});
          EXPECT_EQ(
              topk(x, k, 1, least ? Pick::kLeast : Pick::kGreatest).indices.to_vector<int64_t>(),
              expected)
              << length;
        }
      },
      1);
}

TEST(Kernels, TopKSiftsSortedColumns) {
  with_runtime(
      [](Runtime& runtime) {
        const Array x = counting(runtime, {1500, 2});
        expect_array(topk(x, 2, 0).values, {2, 2}, {2998, 2999, 2996, 2997}, 0);
        expect_array(topk(x, 2, 0, Pick::kLeast).values, {2, 2}, {0, 1, 2, 3}, 0);
      },
      1);
}

// A view that starts at an odd address takes the kernels that load one float at a time.
TEST(Kernels, PoolingInFoursAgreesWithPoolingInOnes) {
  with_runtime(
      [](Runtime& runtime) {
        const Array aligned = Array::from_vector(runtime, digits(512), {2, 4, 8, 8});
        const Array odd = concat({zeros(runtime, {1}), aligned.reshape({-1})}, 0)
                              .rows(1, 513)
                              .reshape({2, 4, 8, 8});
        for (const char* layout : {"NCHW", "NHWC"}) {
          for (const char* kind : {"max", "avg", "sum"}) {
            for (const char* padding : {"(0, 0)", "(1, 0)"}) {
              const Attributes attributes = {{"layout", layout},
                                             {"pool_type", kind},
                                             {"kernel", "(2, 2)"},
                                             {"stride", "(2, 2)"},
                                             {"pad", padding}};
              const Array expected = call("Pooling", {odd}, attributes);
              expect_array(call("Pooling", {aligned}, attributes), expected.shape(),
                           expected.to_vector(), 0);
            }
          }
        }
      },
      1);
}

TEST(Kernels, UniformIsPhiloxAndDependsOnlyOnTheSeed) {
  with_runtime([](Runtime& runtime) {
    // The published answer of Philox4x32-10 for a counter and a key of zero, cut to 24 bits.
    expect_array(uniform(runtime, {4}, 0, 0x1p24, Device::gpu(), 0), {4},
                 {0x6627e8, 0xe169c5, 0xbc57ac, 0x9b00db}, 0);
    const Array many = uniform(runtime, {2001}, -1, 3, Device::gpu(), 7);
    expect_array(uniform(runtime, {6}, -1, 3, Device::host(), 7), {6}, many.rows(0, 6).to_vector());
    expect_array(concat({min(many), mean(many), max(many)}, 0), {3}, {-1, 1, 3}, 0.05);
    EXPECT_NE(uniform(runtime, {4}).to_vector(), uniform(runtime, {4}).to_vector());
  });
}

// Too slow for the virtual device; ask for it with --gtest_also_run_disabled_tests on a GPU that
// has 24 GiB free.
TEST(Kernels, DISABLED_IndexPastTwoToThe31) {
  with_runtime([](Runtime& runtime) {
    constexpr int64_t kCount = (int64_t{1} << 31) + 1027;
    const Array x = uniform(runtime, {kCount});
    x.rows(kCount - 2, kCount).assign(Array::from_vector(runtime, Floats{5, 4}, {2}));
    const Array doubled = x + x;
    expect_array(max(doubled), {1}, {10});
    expect_array(mean(doubled), {1}, {1}, 1e-3);
    const Selection best = topk(doubled, 2);
    EXPECT_EQ(best.indices.to_vector<int64_t>(), (std::vector{kCount - 2, kCount - 1}));
    expect_array(take(x, best.indices), {2}, {5, 4});
    expect_array(slice(doubled, {-2}, {kCount}), {2}, {10, 8});
  });
}

}  // namespace
}  // namespace heddle::runtime
