// What a cuFFT plan describes, a batch of transforms, and the work that one execution becomes.
#pragma once

#include <optional>

#include "sim/libraries/task.hpp"

namespace heddle::sim::libraries::cufft {

// cuFFT's advanced layout of one array. It counts real or complex elements, as the array has them.
struct Layout {
  Extents embedding;  // The sizes of the array that holds one signal. The first does not matter.
  int64_t stride = 1;
  int64_t distance = 0;  // From one signal of the batch to the next.
};

enum class Form : uint8_t { kComplex, kFromReal, kToReal };

struct Transform {
  Form form = Form::kComplex;
  Element element = Element::kFloat;  // Of a real number, or of each part of a complex one.
  Extents sizes;
  int64_t batch = 1;
  // With none the signals are packed, and real rows are padded if the transform is in place.
  std::optional<Layout> input;
  std::optional<Layout> output;
};

// In bytes: what cuFFT 12 asks for on an H200, where that is known. Many plans need none.
uint64_t work_area_size(const Transform& transform);

// Reports arrays that overlap other than by being in place. A transform to real numbers leaves its
// input without values.
Task task_for(const Transform& transform, const void* input, const void* output, bool is_inverse,
              const View& work_area);

}  // namespace heddle::sim::libraries::cufft
