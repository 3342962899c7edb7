// Runs a test's body with a runtime: explored under `heddle test`, once on a GPU, or skipped.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "heddle/check.hpp"
#include "runtime/runtime.hpp"

namespace heddle::runtime {

using Floats = std::vector<float>;

inline void explore(const Options& options, const std::function<void()>& body) {
  const Report report = check(options, body);
  EXPECT_TRUE(report.passed() || report.skipped()) << report;
}

inline void with_runtime(const std::function<void(Runtime&)>& body, uint64_t runs = 2,
                         const RuntimeOptions& options = {}) {
  explore({.runs = runs}, [&] {
    Runtime runtime(options);
    body(runtime);
  });
}

// The message of the error of this type that `code` throws; empty if it throws none.
template <typename Thrown = InvalidArgument>
std::string error_of(const std::function<void()>& code) {
  try {
    code();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "";
}

inline void expect_text(const std::string& message, const std::string& part) {
  EXPECT_NE(message.find(part), std::string::npos) << '"' << message << "\" lacks: " << part;
}

inline void expect_rejected(const std::function<void()>& code, const std::string& part) {
  expect_text(error_of(code), part);
}

inline void expect_array(const Array& actual, const Shape& shape, const Floats& expected,
                         float tolerance = 1e-5F) {
  ASSERT_EQ(to_string(actual.shape()), to_string(shape));
  const Floats values = actual.to_vector();
  ASSERT_EQ(values.size(), expected.size());
  for (size_t index = 0; index < values.size(); ++index) {
    ASSERT_NEAR(values[index], expected[index], tolerance * (1 + std::abs(expected[index])))
        << "at " << index;
  }
}

// 0, 1, 2, ...
inline Array counting(Runtime& runtime, const Shape& shape) {
  Floats values(shape.size());
  for (size_t index = 0; index < values.size(); ++index) values[index] = static_cast<float>(index);
  return Array::from_vector(runtime, values, shape);
}

// Values in (-1, 1) in a scattered order, 2 / size apart and none of them zero.
inline Floats scattered(int64_t size, int64_t salt = 0) {
  constexpr int64_t kPrime = 7919;
  Floats values(size);
  for (int64_t index = 0; index < size; ++index) {
    const auto rank = static_cast<float>((index * kPrime + salt) % size);
    values[index] = (2 * rank + 0.7F) / static_cast<float>(size) - 1;
  }
  return values;
}

inline Array scattered(Runtime& runtime, const Shape& shape, int64_t salt = 0) {
  return Array::from_vector(runtime, scattered(shape.size(), salt), shape);
}

}  // namespace heddle::runtime
