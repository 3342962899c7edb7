#include "properties/workloads/host_reference.hpp"

#include <algorithm>
#include <cmath>

namespace heddle::workloads {
namespace {

using runtime::Attributes;
using Inputs = std::vector<const HostArray*>;

int64_t side_after(int64_t side, int64_t kernel, int64_t stride, int64_t padding) {
  return (side + 2 * padding - kernel) / stride + 1;
}

struct Plane {
  int64_t height;
  int64_t width;
};

// Adds one weight's share to an output plane. The weight reaches `down` and `right` from an anchor.
HEDDLE_UNPROBED void add_shifted(float* out, Plane to, const float* in, Plane from, float weight,
                                 int64_t stride, int64_t down, int64_t right) {
  for (int64_t row = 0; row < to.height; ++row) {
    const int64_t source_row = row * stride + down;
    if (source_row < 0 || source_row >= from.height) continue;
    for (int64_t column = 0; column < to.width; ++column) {
      const int64_t source_column = column * stride + right;
      if (source_column < 0 || source_column >= from.width) continue;
      out[row * to.width + column] += weight * in[source_row * from.width + source_column];
    }
  }
}

HostArray convolution_node(const Inputs& in, const Attributes& attributes) {
  return host_convolution(*in[0], *in[1], in.size() > 2 ? in[2] : nullptr,
                          attributes.integers("stride")[0], attributes.integers("pad")[0]);
}

HostArray batch_norm_node(const Inputs& in, const Attributes& attributes) {
  HostArray y = *in[0];
  const kernels::Axis axis = y.shape.around(1);
  const float epsilon = attributes.real("eps");
  for (int64_t index = 0; index < axis.size(); ++index) {
    const int64_t channel = index / axis.inner % axis.extent;
    const auto of = [&](int input) { return in[input]->values[channel]; };
    y.values[index] = of(1) * (y.values[index] - of(3)) / std::sqrt(of(4) + epsilon) + of(2);
  }
  return y;
}

HostArray relu_node(const Inputs& in, const Attributes& /*attributes*/) {
  HostArray y = *in[0];
  for (float& value : y.values) value = std::max(value, 0.0F);
  return y;
}

HostArray add_node(const Inputs& in, const Attributes& /*attributes*/) {
  HostArray y = *in[0];
  for (size_t index = 0; index < y.values.size(); ++index) y.values[index] += in[1]->values[index];
  return y;
}

HostArray max_pooling_node(const Inputs& in, const Attributes& attributes) {
  const HostArray& x = *in[0];
  const int64_t kernel = attributes.integers("kernel")[0];
  const int64_t stride = attributes.integers("stride")[0];
  const int64_t padding = attributes.integers("pad")[0];
  const int64_t height = side_after(x.shape[2], kernel, stride, padding);
  const int64_t width = side_after(x.shape[3], kernel, stride, padding);
  HostArray y({x.shape[0], x.shape[1], height, width});
  for (int64_t index = 0; index < y.shape.size(); ++index) {
    float greatest = -INFINITY;
    for (int64_t tap = 0; tap < kernel * kernel; ++tap) {
      const int64_t row = index / width % height * stride - padding + tap / kernel;
      const int64_t column = index % width * stride - padding + tap % kernel;
      if (row < 0 || row >= x.shape[2] || column < 0 || column >= x.shape[3]) continue;
      greatest = std::max(greatest, x.values[x.index(0, index / (height * width), row, column)]);
    }
    y.values[index] = greatest;
  }
  return y;
}

}  // namespace

HostArray host_convolution(const HostArray& x, const HostArray& weight, const HostArray* bias,
                           int64_t stride, int64_t padding) {
  const int64_t filters = weight.shape[0];
  const int64_t kernel = weight.shape[2];
  const Plane from{x.shape[2], x.shape[3]};
  const Plane to{side_after(from.height, kernel, stride, padding),
                 side_after(from.width, kernel, stride, padding)};
  const int64_t taps = weight.shape.around(0).inner;
  HostArray y({x.shape[0], filters, to.height, to.width});
  for (int64_t plane = 0; plane < x.shape[0] * filters; ++plane) {
    const int64_t filter = plane % filters;
    float* out = &y.values[plane * to.height * to.width];
    if (bias != nullptr) std::fill_n(out, to.height * to.width, bias->values[filter]);
    for (int64_t tap = 0; tap < taps; ++tap) {
      const float* in = &x.values[x.index(plane / filters, tap / (kernel * kernel), 0, 0)];
      add_shifted(out, to, in, from, weight.values[filter * taps + tap], stride,
                  tap / kernel % kernel - padding, tap % kernel - padding);
    }
  }
  return y;
}

std::vector<HostArray> host_forward(const runtime::Symbol& symbol,
                                    const std::map<std::string, HostArray>& variables) {
  const std::map<std::string, HostArray (*)(const Inputs&, const Attributes&)> operators = {
      {"Convolution", convolution_node}, {"BatchNorm", batch_norm_node}, {"Activation", relu_node},
      {"elemwise_add", add_node},        {"Pooling", max_pooling_node},
  };
  std::vector<HostArray> values;
  for (const runtime::Symbol::Node& node : symbol.nodes) {
    Inputs inputs;
    for (const runtime::Symbol::Entry& input : node.inputs) inputs.push_back(&values[input.node]);
    values.push_back(node.is_variable() ? variables.at(node.name)
                                        : operators.at(node.op)(inputs, node.attributes));
  }
  std::vector<HostArray> outputs;
  for (const runtime::Symbol::Entry& output : symbol.outputs) {
    outputs.push_back(values[output.node]);
  }
  return outputs;
}

}  // namespace heddle::workloads
