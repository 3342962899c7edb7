// Every operator's checks, on the attributes and shapes that a damaged symbol might hold. Nothing
// here needs a GPU.
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "runtime/base/error.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

// Few enough that they often fit together.
const std::vector<std::string> kTameValues = {"0", "1", "1", "(1, 1)"};
// clang-format off
const std::vector<std::string> kWildValues = {
    "", "None", "-1", "3", "0.5", "nan", "True", "NHWC", "avg", "full", "prelu", "both", "int64",
    "()", "(0, 0)", "(2, 0, 1)", "(None, -1)", "(-4, -1, 2, -2)", "(-3, -1)",
    "(268435456, 268435456)", "2147483648", "9223372036854775807", "-9223372036854775808",
    "(9223372036854775807, -9223372036854775807)"};
// clang-format on
const Extents kTameExtents = {1};
const Extents kWildExtents = {0, 1, 2, 3, 1 << 28, int64_t{1} << 31, int64_t{1} << 59};

template <typename Value>
Value among(const std::vector<Value>& values, std::mt19937& random) {
  return values[random() % values.size()];
}

Attributes any_attributes(const OperatorRow& row, std::mt19937& random) {
  Attributes attributes;
  std::istringstream names{std::string(row.attributes)};
  for (std::string name; names >> name;) {
    if (random() % 2 == 0) continue;
    attributes.set(name, among(random() % 2 == 0 ? kTameValues : kWildValues, random));
  }
  return attributes;
}

Shape any_shape(std::mt19937& random) {
  Extents extents(random() % 2 == 0 ? 4 : random() % (Shape::kMaxRank + 1));
  for (int64_t& extent : extents) {
    extent = among(random() % 2 == 0 ? kTameExtents : kWildExtents, random);
  }
  return extents;
}

// Throws InvalidArgument for what the operator cannot take.
Types infer_anything(const Operator& op, std::mt19937& random) {
  Types inputs = {{any_shape(random)}};
  for (size_t more = among<size_t>({0, 0, 1, 1, 2, 4}, random); more > 0; --more) {
    const Shape other = random() % 2 == 0 ? inputs[0].shape : any_shape(random);
    inputs.push_back({op.parameter_shape(inputs.size(), inputs[0].shape).value_or(other)});
  }
  Types outputs = op.infer(inputs);
  EXPECT_LE(op.workspace(inputs), size_t{INT64_MAX});
  if (op.form(false) == Operator::Form::kView) {
    EXPECT_EQ(outputs.at(0).bytes(), inputs[0].bytes());
  }
  return outputs;
}

// Any exception but InvalidArgument fails the test.
int count_accepted(const OperatorRow& row, std::mt19937& random) {
  constexpr int kFewestDraws = 100;
  constexpr int kCallsOfEach = 10;
  // The rarest, a convolution, takes thousands of draws to make.
  constexpr int kMostDraws = 50'000;
  int accepted = 0;
  for (int draw = 0; draw < kMostDraws && (draw < kFewestDraws || accepted == 0); ++draw) {
    try {
      const OperatorPtr op = row.make(any_attributes(row, random));
      for (int call = 0; call < kCallsOfEach; ++call) {
        try {
          accepted += infer_anything(*op, random).empty() ? 0 : 1;
        } catch (const InvalidArgument&) {
          // On to other shapes.
        }
      }
    } catch (const InvalidArgument&) {
      // On to other attributes.
    }
  }
  return accepted;
}

TEST(Damage, ToAttributesAndShapes) {
  std::mt19937 random(1);
  for (const auto family : kOperatorFamilies) {
    for (const OperatorRow& row : family()) {
      SCOPED_TRACE(row.names);
      EXPECT_GT(count_accepted(row, random), 0);
    }
  }
}

}  // namespace
}  // namespace heddle::runtime
