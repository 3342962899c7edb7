#include "sim/libraries/nccl/reduction.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

namespace heddle::sim::libraries::nccl {
namespace {

// The elements of a type that the host has.
template <typename T>
struct NativeElements {
  static T get(const std::byte* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
  static void set(std::byte* to, T value) { std::memcpy(to, &value, sizeof value); }
};

// Those of a floating-point type that it lacks.
struct NarrowElements {
  double get(const std::byte* from) const { return load(element, from); }
  void set(std::byte* to, double value) const { store(element, to, value); }

  Element element;
};

template <typename Visit>
void with_elements_of(const DataType& type, const Visit& visit) {
  switch (type.element) {
    case Element::kInt8:
      return type.is_unsigned ? visit(NativeElements<uint8_t>()) : visit(NativeElements<int8_t>());
    case Element::kInt32:
      return type.is_unsigned ? visit(NativeElements<uint32_t>())
                              : visit(NativeElements<int32_t>());
    case Element::kInt64:
      return type.is_unsigned ? visit(NativeElements<uint64_t>())
                              : visit(NativeElements<int64_t>());
    case Element::kFloat:
      return visit(NativeElements<float>());
    case Element::kDouble:
      return visit(NativeElements<double>());
    default:
      return visit(NarrowElements{type.element});
  }
}

template <typename T>
T apply(Operator how, T first, T second) {
  constexpr bool kIsInteger = std::is_integral_v<T>;
  using Wrapping = std::conditional_t<kIsInteger, uint64_t, T>;
  switch (how) {
    case Operator::kProduct:
      return static_cast<T>(static_cast<Wrapping>(first) * static_cast<Wrapping>(second));
    case Operator::kMaximum:
      return !kIsInteger && std::isnan(first) ? second : std::max(first, second);
    case Operator::kMinimum:
      return !kIsInteger && std::isnan(first) ? second : std::min(first, second);
    default:
      return static_cast<T>(static_cast<Wrapping>(first) + static_cast<Wrapping>(second));
  }
}

// Each of `values` is combined with one of `others`, which lie `step` bytes apart.
void apply_to_all(const DataType& type, Operator how, std::span<std::byte> values,
                  const std::byte* others, size_t step) {
  const size_t size = type.size();
  with_elements_of(type, [&](auto elements) {
    for (size_t at = 0; at < values.size(); at += size, others += step) {
      elements.set(&values[at], apply(how, elements.get(&values[at]), elements.get(others)));
    }
  });
}

}  // namespace

bool DataType::is_integer() const {
  return element == Element::kInt8 || element == Element::kInt32 || element == Element::kInt64;
}

const char* name_of(Operator how) {
  constexpr std::array kNames = {"ncclSum", "ncclProd", "ncclMax",
                                 "ncclMin", "ncclAvg",  "a PreMulSum"};
  return kNames[static_cast<size_t>(how)];
}

// NCCL averages floating-point numbers by scaling each first, and integers by dividing their sum.
void prepare(const DataType& type, const Reduction& reduction, int ranks,
             std::span<std::byte> values) {
  alignas(double) Factor factor = reduction.factor;
  if (reduction.how == Operator::kAverage && !type.is_integer()) {
    store(type.element, factor.data(), 1.0 / ranks);
  } else if (reduction.how != Operator::kScaledSum) {
    return;
  }
  apply_to_all(type, Operator::kProduct, values, factor.data(), 0);
}

void combine(const DataType& type, Operator how, std::span<std::byte> total,
             const std::byte* values) {
  apply_to_all(type, how, total, values, type.size());
}

void finish(const DataType& type, Operator how, int ranks, std::span<std::byte> total) {
  if (how != Operator::kAverage || !type.is_integer()) return;
  with_elements_of(type, [&](auto elements) {
    for (size_t at = 0; at < total.size(); at += type.size()) {
      elements.set(&total[at], elements.get(&total[at]) / ranks);
    }
  });
}

}  // namespace heddle::sim::libraries::nccl
