// Uses of cuBLASLt and of cuDNN's backend API, batch norm and pooling, right and wrong.
#include "tests/sim/libraries/layers.hpp"
#include "tests/sim/libraries/lt_product.hpp"
#include "tests/support/scenario.hpp"

namespace {

cudaStream_t side_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

cublasLtHandle_t new_lt() {
  cublasLtHandle_t handle = nullptr;
  cublasLtCreate(&handle);
  return handle;
}

cudnnHandle_t cudnn_on(cudaStream_t stream) {
  cudnnHandle_t handle = nullptr;
  cudnnCreate(&handle);
  cudnnSetStream(handle, stream);
  return handle;
}

// It is freed when it goes out of scope, and has no values.
struct Unwritten {
  explicit Unwritten(size_t bytes) { cudaMalloc(&data, bytes); }
  Unwritten(const Unwritten&) = delete;
  Unwritten& operator=(const Unwritten&) = delete;
  ~Unwritten() { cudaFree(data); }

  void* data = nullptr;
};

// Two products on streams of their own, after a change that may make them share something.
template <typename Change>
void two_products(int first_epilogue, int second_epilogue, const Change& change) {
  LtProduct first({.epilogue = first_epilogue});
  LtProduct second({.epilogue = second_epilogue});
  change(first, second);
  cudaDeviceSynchronize();
  REQUIRE(first.run(new_lt(), side_stream()) == 0 && second.run(new_lt(), side_stream()) == 0);
  cudaDeviceSynchronize();
}

void share_mask(LtProduct& forward, LtProduct& backward) {
  backward.set<void*>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, *forward.aux);
}

// Runs the graph's first plan on two streams, with the same inputs and another y.
void run_plan_twice(bool share_workspace) {
  BackendGraph graph(cudnn_on(side_stream()));
  graph.fuse({}, 1);
  const Node plan = graph.plans(graph.graph()).at(0);
  const int64_t bytes = plan.number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
  const Unwritten workspace(bytes), other_workspace(bytes), other_result(4096);
  cudaDeviceSynchronize();
  REQUIRE(cudnnBackendExecute(graph.handle, plan.self, graph.pack(workspace.data).self) == 0);
  graph.pointers['y'] = other_result.data;
  const Node pack = graph.pack(share_workspace ? workspace.data : other_workspace.data);
  REQUIRE(cudnnBackendExecute(cudnn_on(side_stream()), plan.self, pack.self) == 0);
  cudaDeviceSynchronize();
}

void fuse_with_unwritten_addend(double factor) {
  BackendGraph graph(cudnn_on(nullptr));
  graph.fuse({}, factor);
  const Unwritten result(4096);
  graph.pointers['y'] = graph.pointers['z'] = result.data;
  REQUIRE(graph.run(graph.plans(graph.graph()).at(0)) == 0);
}

template <typename Pass>
void two_batch_norms(const Pass& pass) {
  BatchNorm norm(cudnn_on(side_stream()), {}, CUDNN_BATCHNORM_SPATIAL);
  norm.saved_mean = norm.saved_inverse = nullptr;
  cudaDeviceSynchronize();
  REQUIRE(pass(norm) == 0);
  norm.handle = cudnn_on(side_stream());
  norm.y = norm.z;
  REQUIRE(pass(norm) == 0);
  cudaDeviceSynchronize();
}

}  // namespace

SCENARIO(lt_products_share_inputs, "pass") {
  two_products(CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_BIAS, [](auto& first, auto& second) {
    std::copy_n(first.pointers.begin(), 3, second.pointers.begin());
    second.template set<void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, *first.bias);
  });
}

SCENARIO(lt_products_share_a_workspace, "race", "cublasLtMatmul") {
  const Unwritten workspace(1024);
  two_products(CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_DEFAULT,
               [&](auto& first, auto& second) {
                 first.workspace = second.workspace = workspace.data;
                 first.workspace_bytes = second.workspace_bytes = 1024;
               });
}

SCENARIO(lt_gradient_ahead_of_its_mask, "race") {
  two_products(CUBLASLT_EPILOGUE_RELU_AUX, CUBLASLT_EPILOGUE_DRELU, share_mask);
}

SCENARIO(footprint_of_lt_gradient_ahead_of_its_mask, "race") {
  two_products(CUBLASLT_EPILOGUE_RELU_AUX, CUBLASLT_EPILOGUE_DRELU, share_mask);
}

SCENARIO(lt_bias_for_columns_and_not_rows, "out-of-bounds") {
  LtProduct product({.epilogue = CUBLASLT_EPILOGUE_BIAS});
  const Buffer bias(CUDA_R_32F, product.shape.n, 1);
  product.set<void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  product.run(new_lt());
  cudaDeviceSynchronize();
}

SCENARIO(lt_beta_reads_an_unwritten_c, "uninitialized") {
  LtProduct product({});
  const Unwritten c(4096);
  product.pointers[2] = c.data;
  product.run(new_lt());
  cudaDeviceSynchronize();
}

SCENARIO(lt_gelu_input_of_halves_off_16_bytes, "misaligned", "no multiple of 16") {
  LtShape shape = {lt_types(CUDA_R_16F, CUDA_R_16F), CUBLASLT_EPILOGUE_GELU_AUX};
  shape.offsets[5] = 8;
  LtProduct product(shape);
  REQUIRE(product.run(new_lt()) == 0);
  cudaDeviceSynchronize();
}

SCENARIO(lt_layout_after_its_destruction, "api-misuse", "matrix layout") {
  LtProduct product({});
  cublasLtMatrixLayoutDestroy(product.layouts[1]);
  product.run(new_lt());
}

SCENARIO(lt_tiled_order, "not-modelled", "CUBLASLT_ORDER_COL32") {
  LtProduct({.orders = {CUBLASLT_ORDER_COL32}}).run(new_lt());
}

// A graph keeps what the descriptors held, and reads alpha on the device at each launch.
SCENARIO(lt_product_in_a_graph, "pass") {
  const LtShape shape = {.epilogue = CUBLASLT_EPILOGUE_RELU_BIAS,
                         .pointer_mode = CUBLASLT_POINTER_MODE_DEVICE};
  LtProduct captured(shape), direct(shape);
  cublasLtHandle_t handle = new_lt();
  cudaStream_t stream = side_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  REQUIRE(captured.choose(handle) == 0 && captured.run(handle, stream) == 0);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == 0 &&
          cudaGraphInstantiate(&executable, graph) == 0);
  captured.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_BIAS);
  for (const LtProduct* product : {&captured, &direct})
    product->alphas->fill([](size_t) { return 7; });
  const std::string before = captured.digest();
  REQUIRE(direct.run(handle) == 0 && cudaGraphLaunch(executable, nullptr) == 0);
  REQUIRE(captured.digest() == direct.digest() && captured.digest() != before);
}

SCENARIO(plan_on_two_streams, "pass") {
  run_plan_twice(false);
}

SCENARIO(plan_on_two_streams_with_one_workspace, "race", "cudnnBackendExecute") {
  run_plan_twice(true);
}

SCENARIO(footprint_of_plan_on_two_streams, "pass") {
  run_plan_twice(false);
}

SCENARIO(plan_adds_an_unwritten_tensor, "uninitialized") {
  fuse_with_unwritten_addend(1);
}

SCENARIO(plan_adds_zero_times_an_unwritten_tensor, "pass") {
  fuse_with_unwritten_addend(0);
}

SCENARIO(plan_with_a_small_result, "out-of-bounds") {
  BackendGraph graph(cudnn_on(nullptr));
  graph.convolve(0, {});
  const Unwritten result(2 * 16 * 6 * 5 * sizeof(float) - 1);
  graph.pointers['y'] = result.data;
  graph.run(graph.plans(graph.graph()).at(0));
}

SCENARIO(backend_matrix_product, "not-modelled", "CUDNN_BACKEND_MATMUL_DESCRIPTOR") {
  Node{CUDNN_BACKEND_MATMUL_DESCRIPTOR}.finalize();
}

SCENARIO(inference_shares_running_statistics, "pass") {
  two_batch_norms([](const BatchNorm& norm) { return norm.infer(); });
}

SCENARIO(training_shares_running_statistics, "race") {
  two_batch_norms([](const BatchNorm& norm) { return norm.train(); });
}

SCENARIO(batch_norm_backward_with_another_reserve_space, "uninitialized") {
  BatchNorm norm(cudnn_on(nullptr), {.channels_last = true}, CUDNN_BATCHNORM_SPATIAL_PERSISTENT,
                 CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION);
  REQUIRE(norm.make_room() == 0 && norm.train_ex() == 0);
  const Unwritten reserve(norm.reserve_bytes);
  norm.reserve = reserve.data;
  norm.backward_ex();
  cudaDeviceSynchronize();
}

SCENARIO(pooling_backward_ahead_of_forward, "race", "cudnnPoolingBackward") {
  Pooling pooling(cudnn_on(side_stream()), {}, {CUDNN_POOLING_MAX_DETERMINISTIC});
  cudaDeviceSynchronize();
  pooling.forward();
  pooling.handle = cudnn_on(side_stream());
  pooling.backward();
  cudaDeviceSynchronize();
}

SCENARIO(lt_product_in_place, "api-misuse", "cannot work in place") {
  LtProduct product({});
  product.pointers[3] = product.pointers[1];
  product.run(new_lt());
}

SCENARIO(backend_convolution_in_place, "api-misuse", "cannot work in place") {
  BackendGraph graph(cudnn_on(nullptr));
  graph.convolve(0, {});
  graph.pointers['y'] = graph.pointers['x'];
  graph.run(graph.plans(graph.graph()).at(0));
}
