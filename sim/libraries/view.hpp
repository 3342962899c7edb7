// A vector, matrix or tensor as a library call describes it: four dimensions with any strides.
//
// Arithmetic never sees strides or storage types. It gets its inputs packed in row-major order, as
// float or double, and gives its result the same way.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/device/box.hpp"

namespace heddle::sim::libraries {

enum class Element : uint8_t { kHalf, kBfloat16, kFloat, kDouble, kInt32, kInt64 };

constexpr int64_t size_of(Element element) {
  constexpr std::array kSizes = {2, 2, 4, 8, 4, 8};
  return kSizes[static_cast<size_t>(element)];
}

using Extents = std::array<int64_t, 4>;

constexpr int64_t product_of(const Extents& sizes) {
  return sizes[0] * sizes[1] * sizes[2] * sizes[3];
}

constexpr Extents packed_strides(const Extents& sizes) {
  return {sizes[1] * sizes[2] * sizes[3], sizes[2] * sizes[3], sizes[3], 1};
}

struct View {
  Address address = 0;  // Of the element whose indices are all zero.
  Element element = Element::kFloat;
  Extents sizes = {1, 1, 1, 1};
  Extents strides{};  // In elements. Zero repeats one, and a negative one runs backwards.

  int64_t count() const { return product_of(sizes); }
  View at(const void* pointer) const {
    return {reinterpret_cast<Address>(pointer), element, sizes, strides};
  }
  bool is_packed() const;
  // Exactly the bytes of its elements. The first box begins at the lowest of them.
  std::vector<device::Box> boxes() const;
};

// In `gather` and `blend`, `data` is the host address of the element at `view.address`.

// The view's elements, packed and of type T. They are copied to `room` unless they are so already.
template <typename T>
std::span<const T> gather(const View& view, const std::byte* data, std::vector<T>& room);

// element = alpha * value + beta * element. With a beta of zero the element is not read.
template <typename T>
void blend(const View& view, std::byte* data, std::span<const T> values, T alpha, T beta);

// One element at a host address.
double load(Element element, const void* from);
void store(Element element, void* to, double value);

}  // namespace heddle::sim::libraries
