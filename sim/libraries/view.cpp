#include "sim/libraries/view.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace heddle::sim::libraries {
namespace {

template <typename Visit>
void with_type(Element element, const Visit& visit) {
  switch (element) {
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

// The 16-bit types convert only through float.
template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_class_v<To> || std::is_class_v<From>) {
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

// Calls `visit(offset, index, length, stride)` for each innermost row.
template <typename Visit>
void for_each_row(const View& view, const Visit& visit) {
  if (view.is_packed()) return visit(0, 0, view.count(), 1);
  const Extents& sizes = view.sizes;
  const Extents& strides = view.strides;
  int64_t index = 0;
  for (int64_t a = 0; a < sizes[0]; ++a) {
    for (int64_t b = 0; b < sizes[1]; ++b) {
      for (int64_t c = 0; c < sizes[2]; ++c, index += sizes[3]) {
        visit(a * strides[0] + b * strides[1] + c * strides[2], index, sizes[3], strides[3]);
      }
    }
  }
}

struct Axis {
  uint64_t stride;  // In bytes.
  uint64_t size;
};

}  // namespace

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
  joined.resize(sizes.size() + 1, {0, 1});

  std::vector<device::Box> boxes;
  for (uint64_t outer = 0; outer < joined[4].size; ++outer) {
    for (uint64_t inner = 0; inner < joined[3].size; ++inner) {
      boxes.push_back({lowest + outer * joined[4].stride + inner * joined[3].stride, joined[0].size,
                       joined[1].size, joined[2].size, joined[1].stride, joined[2].stride});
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
