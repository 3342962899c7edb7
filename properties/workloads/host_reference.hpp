// Plain host computations that the workloads check their results against. Images are NCHW.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/runtime.hpp"

// For long loops over the calling thread's own data, where a probe would cost more than the work.
#define HEDDLE_UNPROBED __attribute__((no_sanitize("thread")))

namespace heddle::workloads {

struct HostArray {
  explicit HostArray(const runtime::Shape& extents) : shape(extents), values(extents.size()) {}
  explicit HostArray(const runtime::Array& array)
      : shape(array.shape()), values(array.to_vector()) {}

  int64_t index(int64_t a, int64_t b, int64_t c, int64_t d) const {
    return ((a * shape[1] + b) * shape[2] + c) * shape[3] + d;
  }

  runtime::Shape shape;
  std::vector<float> values;
};

// With a square kernel. `bias` may be null.
HostArray host_convolution(const HostArray& x, const HostArray& weight, const HostArray* bias,
                           int64_t stride, int64_t padding);

// Runs a symbol made of the operators of a ResNet's stages, for inference.
std::vector<HostArray> host_forward(const runtime::Symbol& symbol,
                                    const std::map<std::string, HostArray>& variables);

}  // namespace heddle::workloads
