// Pooling: its descriptor, and both directions.
#include "sim/libraries/pooling.hpp"

#include "sim/abi/cudnn/front.hpp"

namespace heddle::sim::cudnn {
namespace {

struct PoolingSettings {
  cudnnPoolingMode_t mode = CUDNN_POOLING_MAX;
  Pooling pooling;  // It has no axes until it is set.
};

constexpr HandleType<cudnnPoolingDescriptor_t, PoolingSettings> kPoolings{"pooling descriptor"};

void set_pooling(cudnnPoolingDescriptor_t self, cudnnPoolingMode_t mode,
                 cudnnNanPropagation_t propagation, int axes, const int* window, const int* padding,
                 const int* stride) {
  require(static_cast<unsigned>(mode) <= CUDNN_POOLING_MAX_DETERMINISTIC, "there is no such mode");
  require(static_cast<unsigned>(propagation) <= CUDNN_PROPAGATE_NAN, "there is no such option");
  require(axes > 0 && axes <= CUDNN_DIM_MAX - 2, "the number of dimensions is out of range");
  const auto list = [axes](const int* values) { return Extents(&required(values), values + axes); };
  const Pooling pooling = {
      mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING   ? PoolingKind::kMeanWithPadding
      : mode == CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING ? PoolingKind::kMeanWithoutPadding
                                                            : PoolingKind::kMaximum,
      propagation == CUDNN_PROPAGATE_NAN, list(window), list(padding), list(stride)};
  require(std::ranges::min(pooling.window) > 0 && std::ranges::min(pooling.stride) > 0,
          "a window or a stride is not positive");
  kPoolings.get(self) = {mode, pooling};
}

const Pooling& pooling_for(cudnnPoolingDescriptor_t self, const Layout& x) {
  const Pooling& pooling = kPoolings.get(self).pooling;
  require(pooling.window.size() >= 2 && std::ssize(pooling.window) + 2 == x.rank,
          "the tensor and the pooling differ in their number of dimensions");
  return pooling;
}

Extents pooled_sizes(cudnnPoolingDescriptor_t self, cudnnTensorDescriptor_t input) {
  const Layout& x = described(input);
  Extents sizes = pooling_for(self, x).output_sizes(x.view.sizes);
  require(product_of(sizes) > 0, "the window is larger than the padded image");
  return sizes;
}

PoolingProblem pooling_problem(cudnnPoolingDescriptor_t self, const Layout& x, const Layout& y) {
  const Pooling& pooling = pooling_for(self, x);
  require(x.type == y.type, "the tensors differ in their types");
  require(
      x.rank == y.rank && x.view.sizes[0] == y.view.sizes[0] && x.view.sizes[1] == y.view.sizes[1],
      "the tensors differ in their batches or channels");
  return {pooling, x.view.sizes, y.view.sizes};
}

}  // namespace
}  // namespace heddle::sim::cudnn

HEDDLE_DESCRIPTOR(Pooling)

HEDDLE_PASSIVE(cudnnSetPoolingNdDescriptor,
               set_pooling(self, mode, propagation, axes, window, padding, stride),
               cudnnPoolingDescriptor_t self, cudnnPoolingMode_t mode,
               cudnnNanPropagation_t propagation, int axes, const int* window, const int* padding,
               const int* stride)

HEDDLE_PASSIVE(cudnnSetPooling2dDescriptor,
               set_pooling(self, mode, propagation, 2, std::array{height, width}.data(),
                           std::array{pad_h, pad_w}.data(), std::array{stride_h, stride_w}.data()),
               cudnnPoolingDescriptor_t self, cudnnPoolingMode_t mode,
               cudnnNanPropagation_t propagation, int height, int width, int pad_h, int pad_w,
               int stride_h, int stride_w)

HEDDLE_EXPORT cudnnStatus_t cudnnGetPoolingNdDescriptor(cudnnPoolingDescriptor_t self, int wanted,
                                                        cudnnPoolingMode_t* mode,
                                                        cudnnNanPropagation_t* propagation,
                                                        int* axes, int* window, int* padding,
                                                        int* stride) {
  return call("cudnnGetPoolingNdDescriptor", [&] {
    const auto& [given_mode, pooling] = kPoolings.get(self);
    required(mode) = given_mode;
    required(propagation) = pooling.propagates_nan ? CUDNN_PROPAGATE_NAN : CUDNN_NOT_PROPAGATE_NAN;
    required(axes) = static_cast<int>(pooling.window.size());
    write_values(pooling.window, wanted, window);
    write_values(pooling.padding, wanted, padding);
    write_values(pooling.stride, wanted, stride);
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnGetPooling2dDescriptor(cudnnPoolingDescriptor_t self,
                                                        cudnnPoolingMode_t* mode,
                                                        cudnnNanPropagation_t* propagation,
                                                        int* height, int* width, int* pad_h,
                                                        int* pad_w, int* stride_h, int* stride_w) {
  return call("cudnnGetPooling2dDescriptor", [&] {
    const auto& [given_mode, pooling] = kPoolings.get(self);
    required(mode) = given_mode;
    required(propagation) = pooling.propagates_nan ? CUDNN_PROPAGATE_NAN : CUDNN_NOT_PROPAGATE_NAN;
    write_values(pooling.window, {height, width});
    write_values(pooling.padding, {pad_h, pad_w});
    write_values(pooling.stride, {stride_h, stride_w});
  });
}

HEDDLE_PASSIVE(cudnnGetPooling2dForwardOutputDim,
               write_values(pooled_sizes(self, input), {n, c, h, w}), cudnnPoolingDescriptor_t self,
               cudnnTensorDescriptor_t input, int* n, int* c, int* h, int* w)

HEDDLE_PASSIVE(cudnnGetPoolingNdForwardOutputDim,
               write_values(pooled_sizes(self, input), rank, sizes), cudnnPoolingDescriptor_t self,
               cudnnTensorDescriptor_t input, int rank, int* sizes)

HEDDLE_EXPORT cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle,
                                                cudnnPoolingDescriptor_t pooling, const void* alpha,
                                                cudnnTensorDescriptor_t x_layout, const void* x,
                                                const void* beta, cudnnTensorDescriptor_t y_layout,
                                                void* y) {
  return call("cudnnPoolingForward", handle, [&](Context& self) {
    const Layout& result = described(y_layout);
    const PoolingProblem problem = pooling_problem(pooling, described(x_layout), result);
    enqueue(
        self.stream(),
        {{described(x_layout).at(x)},
         result.at(y),
         Arithmetic([problem](auto inputs, auto outputs) { pool(problem, inputs[0], outputs); }),
         result.factor(alpha),
         result.factor(beta)});
  });
}

HEDDLE_EXPORT cudnnStatus_t cudnnPoolingBackward(
    cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling, const void* alpha,
    cudnnTensorDescriptor_t y_layout, const void* y, cudnnTensorDescriptor_t dy_layout,
    const void* dy, cudnnTensorDescriptor_t x_layout, const void* x, const void* beta,
    cudnnTensorDescriptor_t dx_layout, void* dx) {
  return call("cudnnPoolingBackward", handle, [&](Context& self) {
    const Layout& result = described(dx_layout);
    const PoolingProblem problem = pooling_problem(pooling, result, described(dy_layout));
    std::vector<View> sources = {described(dy_layout).at(dy), View::none(), View::none()};
    if (problem.pooling.kind == PoolingKind::kMaximum) {
      sources[1] = described(x_layout).at(x);
      sources[2] = described(y_layout).at(y);  // Some of cuDNN's kernels read it.
      require(sources[1].sizes == problem.input && sources[2].sizes == problem.output,
              "a tensor and its gradient differ in their sizes");
    }
    const auto spread = [problem](auto inputs, auto outputs) {
      pool_backward(problem, inputs[0], inputs[1], outputs);
    };
    enqueue(self.stream(), {std::move(sources), result.at(dx), Arithmetic(spread),
                            result.factor(alpha), result.factor(beta)});
  });
}
