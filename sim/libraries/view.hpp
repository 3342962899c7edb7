// A vector, matrix or tensor as a library call describes it: up to eight dimensions, any strides.
//
// Arithmetic never sees strides or storage types. It gets its inputs packed in row-major order, as
// float or double, and gives its result the same way.
#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/device/box.hpp"

namespace heddle::sim::libraries {

// Float holds every value of the types up to kFloat.
enum class Element : uint8_t {
  kInt8,
  kUint8,
  kFloat8E4M3,
  kFloat8E5M2,
  kHalf,
  kBfloat16,
  kFloat,
  kDouble,
  kInt32,
  kInt64,
};

constexpr int64_t size_of(Element element) {
  constexpr std::array kSizes = {1, 1, 1, 1, 2, 2, 4, 8, 4, 8};
  return kSizes[static_cast<size_t>(element)];
}

// One number for each dimension, the outermost first.
using Extents = boost::container::static_vector<int64_t, 8>;

int64_t product_of(const Extents& sizes);
Extents packed_strides(const Extents& sizes);

struct View {
  Address address = 0;  // Of the element whose indices are all zero.
  Element element = Element::kFloat;
  Extents sizes;    // With none, the view is one element.
  Extents strides;  // In elements. Zero repeats one, and a negative one runs backwards.

  static View none() { return vector(nullptr, Element::kUint8, 0); }
  static View vector(const void* pointer, Element element, int64_t count) {
    return {reinterpret_cast<Address>(pointer), element, {count}, {1}};
  }
  static View bytes(const void* pointer, int64_t count) {
    return vector(pointer, Element::kUint8, count);
  }
  static View bytes(const device::Box& row) {
    return {row.begin, Element::kUint8, {static_cast<int64_t>(row.width)}, {1}};
  }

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

// element = alpha * value + beta * element. With a beta of zero the element is not read. Integers
// are rounded to the nearest, and they and 8-bit floats saturate.
template <typename T>
void blend(const View& view, std::byte* data, std::span<const T> values, T alpha, T beta);

// One element at a host address.
double load(Element element, const void* from);
void store(Element element, void* to, double value);

}  // namespace heddle::sim::libraries
