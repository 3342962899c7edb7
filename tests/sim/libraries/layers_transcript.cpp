// Prints the status and the results of cuDNN's backend API, batch norm and pooling. A GPU and the
// simulator should print the same. It exits with 77 where there is neither.
#include <cstdio>
#include <functional>

#include "tests/sim/libraries/layers.hpp"

namespace {

cudnnHandle_t handle = nullptr;

void show(const std::string& label, int status, const std::string& results = "") {
  std::printf("= %s: %d%s\n", label.c_str(), status, status == 0 ? results.c_str() : "");
}

void run(const std::string& label, BackendGraph& graph,
         const std::function<void()>& change = nullptr) {
  const Node built = graph.graph();
  if (built.status != 0) return show(label + ", graph", built.status);
  const std::vector<Node> plans = graph.plans(built);
  if (plans.empty()) return show(label, 0, " and no plan");
  if (change) change();
  const int status = graph.run(plans.front());
  std::string results;
  for (const auto& [id, buffer] : graph.buffers) results += buffer.digest();
  show(label, status, results);
}

void convolutions() {
  const std::pair<std::string, ConvolutionShape> shapes[] = {
      {"plain", {}},
      {"groups", {{2, 8, 7, 6}, {6, 4, 3, 3}, {2, 6, 4, 3}, {1, 1}, {2, 2}}},
      {"depthwise", {{1, 4, 9, 8}, {4, 1, 3, 3}, {1, 4, 5, 4}, {0, 0}, {1, 1}, {2, 2}}},
      {"1D", {{2, 8, 9}, {8, 8, 3}, {2, 8, 9}, {1}, {1}, {1}}},
      {"3D", {{2, 4, 4, 5, 6}, {8, 4, 2, 3, 3}, {2, 8, 3, 3, 6}, {0, 1, 1}, {1, 2, 1}, {1, 1, 1}}},
      {"uneven padding", {.y = {2, 16, 5, 5}, .padding = {1, 0}, .padding_after = {0, 2}}},
      {"flipped", {.mode = CUDNN_CONVOLUTION}},
      {"blended", {.alpha = 2, .beta = 3}},
      {"wrong output", {.y = {2, 16, 5, 5}}},
      {"wrong groups", {.w = {16, 3, 3, 3}}},
      {"no stride", {.stride = {0, 1}}}};
  int turn = 0;
  for (const auto& [name, shape] : shapes) {
    for (int pass = 0; pass < 4; ++pass, ++turn) {
      constexpr cudnnDataType_t kTypes[] = {CUDNN_DATA_FLOAT, CUDNN_DATA_HALF, CUDNN_DATA_DOUBLE};
      BackendGraph graph(handle, kTypes[turn % 3], turn % 5 < 2);
      pass < 3 ? graph.convolve(pass, shape) : graph.fuse(shape, 2);
      run(name + " convolution, pass " + std::to_string(pass), graph);
    }
  }
}

// A convolution, then one function, which takes a bias if it is binary.
void follow_with(const std::string& label, int mode, bool channels_last,
                 const std::function<void(Node&)>& change = nullptr) {
  BackendGraph graph(handle, CUDNN_DATA_FLOAT, channels_last);
  const ConvolutionShape shape;
  graph.convolve(0, shape, "xwC");
  Node function = graph.function(static_cast<cudnnPointwiseMode_t>(mode));
  if (change) change(function);
  std::optional<Node> bias;
  if (mode < CUDNN_POINTWISE_ABS) bias = graph.tensor('b', {1, 16, 1, 1});
  graph.apply(function, graph.tensor('C', shape.y), bias ? &*bias : nullptr,
              graph.tensor('y', shape.y));
  run(label + " " + std::to_string(mode), graph);
}

void fusions() {
  for (const int mode : {0, 1, 2, 3, 9, 10, 16, 21, 100, 101, 102, 103, 104, 105, 106, 107}) {
    follow_with("pointwise", mode, true);
  }
  for (const int mode : {0, 1, 100}) follow_with("channels first, pointwise", mode, false);
  for (const auto name :
       {CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP,
        CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE}) {
    follow_with("changed", CUDNN_POINTWISE_RELU_FWD, true,
                [&](Node& relu) { relu.set(name, CUDNN_TYPE_DOUBLE, 2.0); });
  }
  BackendGraph unread(handle);
  unread.fuse({}, 0);
  std::reverse(unread.operations.begin(), unread.operations.end());
  unread.buffers.at('z').fill([](size_t) { return NAN; });
  run("a zero factor, and operations out of order", unread);

  BackendGraph gradient(handle, CUDNN_DATA_HALF, true);
  const ConvolutionShape shape;
  gradient.convolve(1, shape, "Xwy");
  gradient.operations.push_back(
      Node(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR,
               gradient.function(CUDNN_POINTWISE_RELU_BWD).finalize())
          .set(CUDNN_ATTR_OPERATION_POINTWISE_DYDESC, gradient.tensor('X', shape.x))
          .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, gradient.tensor('a', shape.x))
          .set(CUDNN_ATTR_OPERATION_POINTWISE_DXDESC, gradient.tensor('d', shape.x))
          .finalize());
  run("gradient of ReLU", gradient);
}

void wrong_backend_calls() {
  BackendGraph graph(handle);
  graph.convolve(0, {});
  void* const x = graph.pointers['x'];
  run("misaligned pointer", graph, [&] { graph.pointers['x'] = static_cast<float*>(x) + 1; });
  run("null pointer", graph, [&] { graph.pointers['x'] = nullptr; });
  run("missing pointer", graph, [&] { graph.pointers.erase('x'); });
  BackendGraph narrow(handle);
  narrow.compute = CUDNN_DATA_HALF;
  narrow.convolve(0, {});
  run("floats summed as halves", narrow);

  const auto blank = [] { return Node(CUDNN_BACKEND_TENSOR_DESCRIPTOR); };
  const auto tensor = [&] { return graph.tensor('x', {2, 8, 6, 5}); };
  show("finalise a blank", blank().finalize().status);
  show("finalise twice", tensor().finalize().status);
  show("finalise null", cudnnBackendFinalize(nullptr));
  show("set too late", tensor().set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1L).status);
  show("set another type", blank().set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_DOUBLE, 1.0).status);
  show("set another's attribute",
       blank().set(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1L).status);
  show("set too many",
       blank().set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, Numbers{1, 2}).status);
  Numbers sizes(2);
  int64_t count = 0;
  const auto get = [&](const char* label, const Node& node, int64_t room) {
    const int status =
        cudnnBackendGetAttribute(node.self, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, room,
                                 &count, room == 0 ? nullptr : sizes.data());
    show(label, status, " " + std::to_string(count) + " " + std::to_string(sizes[1]));
  };
  get("get the count", tensor(), 0);
  get("get a part", tensor(), 2);
  get("get too early", blank(), 2);
  show("run a blank plan",
       cudnnBackendExecute(handle, Node(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR).self,
                           graph.pack(nullptr).self));
  graph.alignment = 2;
  show("too little alignment", tensor().status);
}

void normalize(const std::string& label, const LayerShape& shape, int mode,
               const std::function<void(BatchNorm&)>& change = nullptr) {
  BatchNorm norm(handle, shape, mode);
  if (change) change(norm);
  int status = norm.infer();
  show(label + ", inference", status, norm.digest({norm.y}));
  status = norm.train();
  show(label + ", training", status,
       norm.digest({norm.y, norm.mean, norm.variance, norm.saved_mean, norm.saved_inverse}));
  status = norm.backward();
  show(label + ", backward", status, norm.digest({norm.dx, norm.dscale, norm.dbias}));
}

void normalize_ex(const std::string& label, const LayerShape& shape, int fused,
                  bool has_room = true) {
  BatchNorm norm(handle, shape, CUDNN_BATCHNORM_SPATIAL_PERSISTENT, fused);
  const std::string name = label + " with operations " + std::to_string(fused);
  if (has_room) show(name + ", sizes", norm.make_room());
  int status = norm.train_ex();
  show(name + ", training", status, norm.digest({norm.y, norm.mean}));
  status = norm.backward_ex();
  show(name + ", backward", status, norm.digest({norm.dx, norm.dz, norm.dscale, norm.dbias}));
}

void batch_norms() {
  constexpr int kSpatial = CUDNN_BATCHNORM_SPATIAL;
  normalize("batch norm", {}, kSpatial);
  normalize("per activation", {.type = CUDNN_DATA_DOUBLE}, CUDNN_BATCHNORM_PER_ACTIVATION);
  normalize("5D halves", {{2, 3, 2, 3, 2}, CUDNN_DATA_HALF, true}, kSpatial);
  normalize("3D", {{3, 8, 20}}, kSpatial);
  normalize("blended", {}, kSpatial, [](BatchNorm& norm) {
    norm.alpha = {2};
    norm.beta = {3};
    norm.parameter_alpha = {4};
    norm.parameter_beta = {5};
  });
  normalize("nothing saved", {}, kSpatial,
            [](BatchNorm& norm) { norm.saved_mean = norm.saved_inverse = nullptr; });
  normalize("half saved", {}, kSpatial, [](BatchNorm& norm) { norm.saved_mean = nullptr; });
  normalize("no running mean", {}, kSpatial, [](BatchNorm& norm) { norm.mean = nullptr; });
  normalize("negative epsilon", {}, kSpatial, [](BatchNorm& norm) { norm.epsilon = -1; });
  normalize("too few parameters", {}, kSpatial, [](BatchNorm& norm) {
    norm.per_channel = tensor_of({1, 4, 1, 1}, CUDNN_DATA_FLOAT);
  });
  for (int fused = 0; fused < 3; ++fused) {
    normalize_ex("channels last", {.channels_last = true}, fused);
    normalize_ex("three channels", {{3, 3, 5, 4}, CUDNN_DATA_FLOAT, true}, fused);
    normalize_ex("channels first", {}, fused);
    normalize_ex("no workspace", {.channels_last = true}, fused, false);
  }
}

void pool(const std::string& label, const LayerShape& shape, const PoolingShape& sliding,
          const std::function<void(Pooling&)>& change = nullptr) {
  Pooling pooling(handle, shape, sliding);
  const std::string name = label + ", mode " + std::to_string(sliding.mode);
  if (pooling.status != 0) return show(name, pooling.status);
  if (change) change(pooling);
  int status = pooling.forward();
  show(name, status, pooling.y.digest());
  if (status != 0) return;
  status = pooling.backward();
  show(name + ", backward", status, pooling.dx.digest());
}

void poolings() {
  for (int mode = 0; mode < 4; ++mode) {
    pool("pooling", {}, {mode});
    pool("3D pooling", {{2, 3, 4, 5, 4}, CUDNN_DATA_DOUBLE, true},
         {mode, {2, 3, 2}, {1, 1, 0}, {2, 1, 2}});
    pool("blended pooling", {.channels_last = true}, {mode}, [](Pooling& pooling) {
      pooling.alpha = {2};
      pooling.beta = {3};
    });
  }
  pool("window too large", {}, {.window = {9, 2}});

  pool("unknown pooling", {}, {9});
  pool("fewer outputs", {}, {}, [](Pooling& pooling) {
    pooling.y_layout = tensor_of({3, 8, 2, 3}, CUDNN_DATA_FLOAT);
  });
  pool("fewer channels", {}, {}, [](Pooling& pooling) {
    pooling.y_layout = tensor_of({3, 4, 3, 3}, CUDNN_DATA_FLOAT);
  });
  for (const auto propagation : {CUDNN_PROPAGATE_NAN, CUDNN_NOT_PROPAGATE_NAN}) {
    Pooling pooling(handle, {}, {.propagation = propagation});
    pooling.x.fill([](size_t index) { return index % 7 == 0 ? NAN : 1; });
    const int status = pooling.forward();
    show("pooling of NaN", status, pooling.y.digest());
  }
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (cudnnCreate(&handle) != CUDNN_STATUS_SUCCESS) return 77;
  convolutions();
  fusions();
  wrong_backend_calls();
  batch_norms();
  poolings();
  show("cudnnDestroy", cudnnDestroy(handle));
}
