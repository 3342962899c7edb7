// Prints the workspace that each algorithm of each pass needs for ResNet-50's convolutions and a
// few others, "-" where it does not apply, and then the algorithm that cuDNN advises.
#include <cstdio>

#include "tests/sim/libraries/arrays.hpp"

namespace {

template <typename Result, typename... Descriptors>
void show_pass(const char* name, int algorithms, auto workspace, auto advise,
               Descriptors... descriptors) {
  std::printf(" | %s", name);
  for (int algorithm = 0; algorithm < algorithms; ++algorithm) {
    size_t bytes = 0;
    if (workspace(descriptors..., static_cast<decltype(Result::algo)>(algorithm), &bytes) == 0) {
      std::printf(" %zu", bytes);
    } else {
      std::printf(" -");
    }
  }
  int count = 0;
  Result best{};
  advise(descriptors..., 1, &count, &best);
  std::printf(" advice %d", best.algo);
}

void show(cudnnHandle_t handle, const Geometry& geometry) {
  const Described as(geometry);
  const auto [n, c, h, w] = geometry.input;
  const auto [k, group, r, s] = geometry.filter;
  std::printf("%d %d %d %d, %d %d %d %d, %d %d %d, %d %d", n, c, h, w, k, group, r, s,
              geometry.padding, geometry.stride, geometry.dilation, geometry.format, geometry.math);
  show_pass<cudnnConvolutionFwdAlgoPerf_t>("forward", 8, cudnnGetConvolutionForwardWorkspaceSize,
                                           cudnnGetConvolutionForwardAlgorithm_v7, handle, as.x,
                                           as.w, as.convolution, as.y);
  show_pass<cudnnConvolutionBwdDataAlgoPerf_t>(
      "data", 6, cudnnGetConvolutionBackwardDataWorkspaceSize,
      cudnnGetConvolutionBackwardDataAlgorithm_v7, handle, as.w, as.y, as.convolution, as.x);
  show_pass<cudnnConvolutionBwdFilterAlgoPerf_t>(
      "filter", 7, cudnnGetConvolutionBackwardFilterWorkspaceSize,
      cudnnGetConvolutionBackwardFilterAlgorithm_v7, handle, as.x, as.y, as.convolution, as.w);
  std::printf("\n");
}

std::vector<Geometry> geometries(int n) {
  std::vector<Geometry> all = {{{n, 3, 224, 224}, {64, 3, 7, 7}, 3, 2},
                               {{n, 64, 56, 56}, {64, 64, 1, 1}},
                               {{n, 3, 12, 12}, {10, 3, 3, 3}},
                               {{n, 6, 20, 30}, {10, 6, 5, 5}, 2},
                               {{n, 32, 28, 28}, {32, 1, 3, 3}, 1},
                               {{n, 32, 28, 28}, {48, 8, 3, 3}, 1},
                               {{n, 32, 28, 28}, {48, 32, 3, 3}, 2, 1, 2},
                               {{n, 32, 28, 28}, {48, 32, 3, 3}, 1, 2}};
  for (int width = 64, side = 56; width <= 512; width *= 2, side /= 2) {
    all.push_back({{n, width, side, side}, {width, width, 3, 3}, 1});
    all.push_back({{n, width, side, side}, {4 * width, width, 1, 1}});
    all.push_back({{n, 4 * width, side, side}, {width, 4 * width, 1, 1}});
    if (width == 512) continue;
    all.push_back({{n, 4 * width, side, side}, {2 * width, 4 * width, 1, 1}, 0, 2});
    all.push_back({{n, 4 * width, side, side}, {8 * width, 4 * width, 1, 1}, 0, 2});
  }
  return all;
}

}  // namespace

int main() {
  cudnnHandle_t handle = new_cudnn();
  if (handle == nullptr) return 77;
  for (const auto& [format, math] : {std::pair{CUDNN_TENSOR_NCHW, CUDNN_FMA_MATH},
                                     std::pair{CUDNN_TENSOR_NCHW, CUDNN_DEFAULT_MATH},
                                     std::pair{CUDNN_TENSOR_NHWC, CUDNN_FMA_MATH},
                                     std::pair{CUDNN_TENSOR_NHWC, CUDNN_DEFAULT_MATH}}) {
    for (const int batch : {1, 32}) {
      for (Geometry geometry : geometries(batch)) {
        geometry.format = format;
        geometry.math = math;
        show(handle, geometry);
      }
    }
  }
}
