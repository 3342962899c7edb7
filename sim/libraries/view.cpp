#include "sim/libraries/view.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <type_traits>

namespace heddle::sim::libraries {
namespace {

template <typename Visit>
void with_type(Element element, const Visit& visit) {
  switch (element) {
    case Element::kInt8:
      return visit(int8_t{});
    case Element::kUint8:
      return visit(uint8_t{});
    case Element::kFloat8E4M3:
      return visit(__nv_fp8_e4m3{});
    case Element::kFloat8E5M2:
      return visit(__nv_fp8_e5m2{});
    case Element::kHalf:
      return visit(__half{});
    case Element::kBfloat16:
      return visit(__nv_bfloat16{});
    case Element::kFloat:
      return visit(float{});
    case Element::kDouble:
      return visit(double{});
    case Element::kInt32:
      return visit(int32_t{});
    case Element::kInt64:
      return visit(int64_t{});
  }
}

// The narrow floats convert only through float.
template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_class_v<To> || std::is_class_v<From>) {
    return static_cast<To>(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return std::isnan(value) ? 0 : static_cast<To>(std::nearbyint(value));
  } else {
    return static_cast<To>(value);
  }
}

// Calls `visit(offset, index, length, stride)` for each innermost row.
template <typename Visit>
void for_each_row(const View& view, const Visit& visit) {
  if (view.is_packed()) return visit(0, 0, view.count(), 1);
  const int64_t count = view.count();
  Extents position(view.sizes.size() - 1, 0);
  int64_t offset = 0;
  for (int64_t index = 0; index < count; index += view.sizes.back()) {
    visit(offset, index, view.sizes.back(), view.strides.back());
    for (size_t axis = position.size(); axis-- > 0;) {
      offset += view.strides[axis];
      if (++position[axis] < view.sizes[axis]) break;
      offset -= view.strides[axis] * position[axis];
      position[axis] = 0;
    }
  }
}

struct Axis {
  uint64_t stride;  // In bytes.
  uint64_t size;
};

}  // namespace

int64_t product_of(const Extents& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

Extents packed_strides(const Extents& sizes) {
  Extents strides(sizes.size(), 1);
  for (size_t axis = sizes.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * sizes[axis];
  return strides;
}

bool View::is_packed() const {
  const Extents packed = packed_strides(sizes);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] != 1 && strides[axis] != packed[axis]) return false;
  }
  return true;
}

std::vector<device::Box> View::boxes() const {
  if (std::ranges::find(sizes, 0) != sizes.end()) return {};
  Address lowest = address;
  std::vector<Axis> axes;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1 || strides[axis] == 0) continue;
    const Axis& added =
        axes.emplace_back(Axis{static_cast<uint64_t>(std::abs(strides[axis])) * size_of(element),
                               static_cast<uint64_t>(sizes[axis])});
    if (strides[axis] < 0) lowest -= added.stride * (added.size - 1);
  }
  std::ranges::sort(axes, {}, &Axis::stride);

  std::vector<Axis> joined = {{1, static_cast<uint64_t>(size_of(element))}};
  for (const Axis& axis : axes) {
    if (axis.stride == joined.back().stride * joined.back().size) {
      joined.back().size *= axis.size;
    } else {
      joined.push_back(axis);
    }
  }
  joined.resize(std::max<size_t>(joined.size(), 3), {0, 1});

  // A box has three axes. Each further one repeats the boxes so far.
  std::vector<device::Box> boxes = {
      {lowest, joined[0].size, joined[1].size, joined[2].size, joined[1].stride, joined[2].stride}};
  for (const Axis& axis : std::span(joined).subspan(3)) {
    const size_t inner = boxes.size();
    for (size_t index = inner; index < inner * axis.size; ++index) {
      boxes.push_back(boxes[index - inner]);
      boxes.back().begin += axis.stride;
    }
  }
  return boxes;
}

template <typename T>
std::span<const T> gather(const View& view, const std::byte* data, std::vector<T>& room) {
  constexpr Element kOwn = std::is_same_v<T, float> ? Element::kFloat : Element::kDouble;
  const auto count = static_cast<size_t>(view.count());
  if (view.element == kOwn && view.is_packed()) return {reinterpret_cast<const T*>(data), count};
  room.resize(count);
  with_type(view.element, [&]<typename Stored>(Stored) {
    for_each_row(view, [&](int64_t offset, int64_t index, int64_t length, int64_t stride) {
      const Stored* from = reinterpret_cast<const Stored*>(data) + offset;
      for (int64_t step = 0; step < length; ++step) {
        room[index + step] = convert<T>(from[step * stride]);
      }
    });
  });
  return room;
}

template <typename T>
void blend(const View& view, std::byte* data, std::span<const T> values, T alpha, T beta) {
  with_type(view.element, [&]<typename Stored>(Stored) {
    for_each_row(view, [&](int64_t offset, int64_t index, int64_t length, int64_t stride) {
      Stored* to = reinterpret_cast<Stored*>(data) + offset;
      for (int64_t step = 0; step < length; ++step) {
        const T value = alpha * values[index + step];
        Stored& element = to[step * stride];
        element = convert<Stored>(beta == 0 ? value : value + beta * convert<T>(element));
      }
    });
  });
}

template std::span<const float> gather(const View&, const std::byte*, std::vector<float>&);
template std::span<const double> gather(const View&, const std::byte*, std::vector<double>&);
template void blend(const View&, std::byte*, std::span<const float>, float, float);
template void blend(const View&, std::byte*, std::span<const double>, double, double);

double load(Element element, const void* from) {
  double value = 0;
  with_type(element, [&]<typename Stored>(Stored) {
    value = convert<double>(*static_cast<const Stored*>(from));
  });
  return value;
}

void store(Element element, void* to, double value) {
  with_type(element,
            [&]<typename Stored>(Stored) { *static_cast<Stored*>(to) = convert<Stored>(value); });
}

}  // namespace heddle::sim::libraries
