// The built-in operators as functions on arrays. They follow MXNet's conventions; `call` reaches
// every operator and attribute by its MXNet name.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/array/array.hpp"
#include "runtime/operators/attributes.hpp"

namespace heddle::runtime {

// These refuse an attribute that the operator does not read. `call` gives the first output.
Array call(std::string_view op, const Arrays& inputs, const Attributes& attributes = {});
Arrays call_for_all_outputs(std::string_view op, const Arrays& inputs,
                            const Attributes& attributes = {});

// New arrays. One for the host is computed on the first GPU. In a hybridized block they are made
// once, when it is traced.
Array full(Runtime& runtime, const Shape& shape, float value, Device device = Device::gpu());
Array zeros(Runtime& runtime, const Shape& shape, Device device = Device::gpu());
Array uniform(Runtime& runtime, const Shape& shape, float low = 0, float high = 1,
              Device device = Device::gpu(), std::optional<uint64_t> seed = {});

// Arithmetic, with NumPy's broadcasting. Comparisons give 1 or 0.
Array operator+(const Array& left, const Array& right);
Array operator-(const Array& left, const Array& right);
Array operator*(const Array& left, const Array& right);
Array operator/(const Array& left, const Array& right);
Array maximum(const Array& left, const Array& right);
Array minimum(const Array& left, const Array& right);
Array equal(const Array& left, const Array& right);
Array greater(const Array& left, const Array& right);
Array operator+(const Array& left, float right);
Array operator+(float left, const Array& right);
Array operator-(const Array& left, float right);
Array operator-(float left, const Array& right);
Array operator*(const Array& left, float right);
Array operator*(float left, const Array& right);
Array operator/(const Array& left, float right);
Array operator/(float left, const Array& right);
Array operator-(const Array& x);

Array relu(const Array& x);
Array sigmoid(const Array& x);
Array tanh(const Array& x);
Array exp(const Array& x);
Array log(const Array& x);
Array sqrt(const Array& x);
Array cast(const Array& x, DType dtype);

// No axes means all of them. A result that would have no axis has the shape (1).
Array sum(const Array& x, const Extents& axes = {}, bool keep_axes = false);
Array mean(const Array& x, const Extents& axes = {}, bool keep_axes = false);
Array max(const Array& x, const Extents& axes = {}, bool keep_axes = false);
Array min(const Array& x, const Extents& axes = {}, bool keep_axes = false);
// Undoes broadcasting from `shape`.
Array sum_to(const Array& x, const Shape& shape);

// These copy. Negative positions count from the end.
Array slice(const Array& x, const Extents& begin, const Extents& end);
Array slice_axis(const Array& x, int axis, int64_t begin, int64_t end);
Array transpose(const Array& x, const Extents& axes = {});
Array broadcast_to(const Array& x, const Shape& shape);
Array concat(const Arrays& parts, int axis);
Array stack(const Arrays& parts, int axis = 0);
// Indices out of range are moved to the nearer end.
Array take(const Array& x, const Array& indices, int axis = 0);

// (batch, m, k) x (batch, k, n)
Array batch_dot(const Array& left, const Array& right, bool transpose_left = false,
                bool transpose_right = false);
// (m, k) x (k, n)
Array dot(const Array& left, const Array& right, bool transpose_left = false,
          bool transpose_right = false);

Array softmax(const Array& x, int axis = -1);
Array log_softmax(const Array& x, int axis = -1);

enum class Pick : uint8_t { kGreatest, kLeast };

struct Selection {
  Array values;
  Array indices;  // int64
};

// The k greatest along an axis, or the k least, in order. Ties go to the lower index.
Selection topk(const Array& x, int64_t k, int axis = -1, Pick pick = Pick::kGreatest);

}  // namespace heddle::runtime
