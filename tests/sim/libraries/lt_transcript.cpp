// Prints the status and the results of many cuBLASLt calls. A GPU and the simulator should print
// the same. It exits with 77 where there is neither.
#include <cublas_v2.h>

#include <cstdio>

#include "tests/sim/libraries/lt_product.hpp"

namespace {

cublasLtHandle_t handle = nullptr;
void* room = nullptr;
constexpr uint64_t kRoom = 1 << 20;

using Change = std::function<void(LtProduct&)>;

void show(const std::string& label, int status, const std::string& results = "") {
  std::printf("= %s: %d%s\n", label.c_str(), status, status == 0 ? results.c_str() : "");
}

// Asks the heuristic and multiplies, with a change before each.
void multiply(const std::string& label, const LtShape& shape, const Change& early = nullptr,
              const Change& late = nullptr) {
  LtProduct product(shape);
  product.set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kRoom);
  product.workspace = room;
  product.workspace_bytes = kRoom;
  if (early) early(product);
  const int chosen = product.choose(handle);
  if (late) late(product);
  const int status = product.run(handle);
  show(label + ", heuristic " + std::to_string(chosen), status, product.digest());
}

const LtTypes kHalves = lt_types(CUDA_R_16F, CUDA_R_16F);
const LtTypes kBytes = lt_types(CUDA_R_8I, CUDA_R_8I, CUBLAS_COMPUTE_32I);
const LtTypes kIntegers = lt_types(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, CUDA_R_32I);
const LtTypes kFloat8 = lt_types(CUDA_R_8F_E4M3, CUDA_R_16BF);
const LtTypes kFloat8Result = {
    CUBLAS_COMPUTE_32F, CUDA_R_32F, {CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, CUDA_R_16F, CUDA_R_8F_E4M3}};

void types_and_layouts() {
  int index = 0;
  for (const LtTypes& types :
       {LtTypes(), kHalves, lt_types(CUDA_R_16BF, CUDA_R_32F), lt_types(CUDA_R_8I, CUDA_R_32F),
        lt_types(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, CUDA_R_16F),
        lt_types(CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, CUDA_R_64F), kIntegers, kBytes,
        kFloat8, kFloat8Result, lt_types(CUDA_R_16F, CUDA_R_16BF), lt_types(CUDA_R_64F, CUDA_R_64F),
        lt_types(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F, CUDA_R_16F)}) {
    const std::string name = "types " + std::to_string(index++);
    multiply(name, {types});
    multiply(name + " NT", {.types = types, .operations = {CUBLAS_OP_N, CUBLAS_OP_T}});
    multiply(name + " with an odd k", {.types = types, .k = 47});
    multiply(name + " with ReLU", {types, CUBLASLT_EPILOGUE_RELU});
    multiply(name + " with a vector of alphas",
             {.types = types, .pointer_mode = CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST});
  }
  multiply("row-major", {.orders = {1, 1, 1, 1}, .padding = {1, 2, 3, 4}});
  multiply("row-major A", {.orders = {1, 0, 0, 0}});
  multiply("row-major C", {.orders = {0, 0, 1, 0}});
  multiply("row-major with a bias", {.epilogue = CUBLASLT_EPILOGUE_BIAS, .orders = {1, 1, 1, 1}});
  multiply("batch in place", {.batch = 3, .in_place = true});
  multiply("scalars on the device", {.pointer_mode = CUBLASLT_POINTER_MODE_DEVICE});
  multiply("one column of C", {}, [](LtProduct& p) { p.set(2, CUBLASLT_MATRIX_LAYOUT_LD, 0L); });
  multiply("no terms", {.epilogue = CUBLASLT_EPILOGUE_BIAS}, [](LtProduct& p) {
    p.set(0, CUBLASLT_MATRIX_LAYOUT_ROWS, 0L);
    p.set(1, CUBLASLT_MATRIX_LAYOUT_ROWS, 0L);
  });
  const Buffer table(CUDA_R_64F, 4, 1);
  multiply("batch of pointers", {}, [&](LtProduct& p) {
    cudaMemcpy(table, p.pointers.data(), sizeof p.pointers, cudaMemcpyHostToDevice);
    for (int matrix = 0; matrix < 4; ++matrix) {
      p.set(matrix, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, CUBLASLT_BATCH_MODE_POINTER_ARRAY);
      p.pointers[matrix] = static_cast<double*>(static_cast<void*>(table)) + matrix;
    }
  });
}

void epilogues() {
  for (const int epilogue : {2, 4, 6, 32, 36, 130, 134, 136, 152, 160, 164, 192, 208, 256, 512}) {
    const std::string name = "epilogue " + std::to_string(epilogue);
    multiply(name, {.epilogue = epilogue, .operations = {CUBLAS_OP_N, CUBLAS_OP_T}});
    multiply(name + " in a batch", {.epilogue = epilogue, .batch = 2},
             [](LtProduct& p) { p.set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 32L); });
  }
  multiply("halves with a bias", {kHalves, CUBLASLT_EPILOGUE_RELU_AUX_BIAS});
  multiply("halves with a bias of floats",
           {.types = kHalves, .epilogue = 4, .bias_type = CUDA_R_32F});
  multiply("bytes with a bias", {.types = kBytes, .epilogue = 4, .bias_type = CUDA_R_32F});
  multiply("null bias", {.epilogue = 4},
           [](LtProduct& p) { p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, nullptr); });
  multiply("unwanted bias", {},
           [](LtProduct& p) { p.set<void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, *p.bias); });
  multiply("narrow mask", {.epilogue = 130},
           [](LtProduct& p) { p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, 64L); });
  multiply("bias gradient without a workspace", {.epilogue = 208}, [](LtProduct& p) {
    p.set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 0L);
    p.workspace_bytes = 0;
  });
}

void scales() {
  const Buffer factors(CUDA_R_32F, 64, 1);
  for (const LtTypes& types : {LtTypes(), kFloat8, kFloat8Result}) {
    for (const auto attribute :
         {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER,
          CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER}) {
      factors.fill([](size_t index) { return index % 2 == 0 ? 0.5F : 2; });
      multiply("scale " + std::to_string(attribute), {types},
               [&](LtProduct& p) { p.set<void*>(attribute, factors); });
    }
  }
  show("maximum", 0, factors.digest());
  factors.fill([](size_t index) { return index % 3 == 0 ? 0.5F : 1; });
  multiply("vectors of scales", {kFloat8}, [&](LtProduct& p) {
    p.set<void*>(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, factors);
    p.set<void*>(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, factors);
    p.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
    p.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  });
}

void alignments() {
  for (int matrix = 0; matrix < 4; ++matrix) {
    const std::string name = std::string("misaligned ") + "ABCD"[matrix];
    LtShape shape = {.types = kHalves, .m = 64, .n = 64, .k = 16};
    shape.offsets[matrix] = 2;
    const auto promise = static_cast<cublasLtMatmulPreferenceAttributes_t>(
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + matrix);
    multiply(name, shape);
    if (matrix == 3) break;  // cuBLASLt 13.1 does not heed the preference for D.

    multiply(name + ", as promised", shape, [&](LtProduct& p) { p.set(promise, 2); });
    multiply(name + ", with no algorithm", shape, nullptr, [](LtProduct& p) { p.found = 0; });
  }
  multiply("misaligned bias", {.epilogue = 4}, [](LtProduct& p) {
    p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<char*>(static_cast<void*>(*p.bias)) + 1);
  });
}

void wrong_calls() {
  multiply("sizes differ", {}, [](LtProduct& p) { p.set(0, CUBLASLT_MATRIX_LAYOUT_ROWS, 40L); });
  multiply("small ld", {}, [](LtProduct& p) { p.set(3, CUBLASLT_MATRIX_LAYOUT_LD, 8L); });
  multiply("batches differ", {},
           [](LtProduct& p) { p.set(0, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2); });
  multiply("unknown order", {}, [](LtProduct& p) { p.set(0, CUBLASLT_MATRIX_LAYOUT_ORDER, 9); });
  multiply("unknown operation", {}, [](LtProduct& p) { p.set(CUBLASLT_MATMUL_DESC_TRANSA, 9); });
  multiply("transposed C", {}, [](LtProduct& p) { p.set(CUBLASLT_MATMUL_DESC_TRANSC, 1); });
  multiply("null layout", {}, [](LtProduct& p) { p.layouts[0] = nullptr; });
  multiply("null preference", {}, [](LtProduct& p) { p.preference = nullptr; });
  multiply("null D", {}, nullptr, [](LtProduct& p) { p.pointers[3] = nullptr; });
  multiply("null C", {.beta = 0}, nullptr, [](LtProduct& p) { p.pointers[2] = nullptr; });
  multiply("misaligned workspace", {}, nullptr,
           [](LtProduct& p) { p.workspace = static_cast<char*>(room) + 128; });
  multiply("null workspace", {}, nullptr, [](LtProduct& p) { p.workspace = nullptr; });
  multiply("one matrix with two layouts", {.padding = {0, 0, 8, 0}}, nullptr,
           [](LtProduct& p) { p.pointers[3] = p.pointers[2]; });
  multiply("no columns", {}, [](LtProduct& p) {
    for (int matrix = 1; matrix < 4; ++matrix) p.set(matrix, CUBLASLT_MATRIX_LAYOUT_COLS, 0L);
  });
  multiply("blank algorithm", {}, nullptr, [](LtProduct& p) { p.best.algo = {}; });
  LtProduct product({});
  show("null handle", product.run(nullptr));
  show("wide attribute", product.set(CUBLASLT_MATMUL_DESC_TRANSA, 1L));
  show("unknown attribute", product.set(static_cast<cublasLtMatmulDescAttributes_t>(9), 1));
  show("destroy null", cublasLtMatmulDescDestroy(nullptr));
  show("destroy null handle", cublasLtDestroy(nullptr));
}

void descriptors() {
  // A copy of a descriptor in the program's memory is independent of the original.
  cublasLtMatrixLayoutOpaque_t first;
  cublasLtMatrixLayoutInit(&first, CUDA_R_32F, 32, 16, 32);
  cublasLtMatrixLayoutOpaque_t second = first;
  int64_t value = 1;
  cublasLtMatrixLayoutSetAttribute(&first, CUBLASLT_MATRIX_LAYOUT_LD, &value, sizeof value);
  multiply("copied layout", {}, [&](LtProduct& p) { p.layouts[3] = &second; });
  LtProduct product({});
  for (const int attribute : {0, 3, 6, 7, 8, 22, 25, 26, 27}) {
    const auto name = static_cast<cublasLtMatmulDescAttributes_t>(attribute);
    size_t bytes = 0;
    value = 0;
    const int status = cublasLtMatmulDescGetAttribute(product.product, name, nullptr, 0, &bytes);
    cublasLtMatmulDescGetAttribute(product.product, name, &value, bytes, &bytes);
    show("attribute", status, " " + std::to_string(bytes) + " " + std::to_string(value));
  }
  const auto& layouts = product.layouts;
  int id = -1;
  constexpr auto kFloat = CUDA_R_32F;
  show("AlgoGetIds", cublasLtMatmulAlgoGetIds(handle, CUBLAS_COMPUTE_32F, kFloat, kFloat, kFloat,
                                              kFloat, kFloat, 1, &id, &product.found));
  show("AlgoInit", cublasLtMatmulAlgoInit(handle, CUBLAS_COMPUTE_32F, kFloat, kFloat, kFloat,
                                          kFloat, kFloat, id, &product.best.algo));
  product.choose(handle);
  show("AlgoCheck",
       cublasLtMatmulAlgoCheck(handle, product.product, layouts[0], layouts[1], layouts[2],
                               layouts[3], &product.best.algo, &product.best));
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  const int status = product.run(reinterpret_cast<cublasLtHandle_t>(blas));
  show("a cuBLAS handle", status, product.digest());
}

void transform(const char* label, LtShape shape, const Change& change = nullptr) {
  shape.m = shape.n = shape.k = 9;
  LtProduct p(shape);
  if (change) change(p);
  cublasLtMatrixTransformDesc_t sum = nullptr;
  cublasLtMatrixTransformDescCreate(&sum, shape.types.scale);
  cublasLtMatrixTransformDescSetAttribute(sum, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA,
                                          shape.operations.data(), sizeof(int));
  cublasLtMatrixTransformDescSetAttribute(sum, CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE,
                                          &shape.pointer_mode, sizeof(int));
  const int status =
      cublasLtMatrixTransform(handle, sum, p.alpha, p.pointers[0], p.layouts[0], p.beta,
                              p.pointers[1], p.layouts[1], p.pointers[3], p.layouts[3], nullptr);
  show(std::string("transform ") + label, status, p.digest());
}

void transforms() {
  transform("of a batch", {.orders = {0, 1, 0, 1}, .padding = {1, 2, 0, 3}, .batch = 2});
  transform("with scalars on the device", {.pointer_mode = CUBLASLT_POINTER_MODE_DEVICE});
  transform("to halves", {lt_types(CUDA_R_32F, CUDA_R_16F)});
  transform("to bytes", {lt_types(CUDA_R_32F, CUDA_R_8I)});
  transform("that rounds", {kBytes}, [](LtProduct& p) { p.on_host(0, 0.25); });
  transform("of one matrix", {.beta = 0},
            [](LtProduct& p) { p.pointers[1] = p.layouts[1] = nullptr; });
  transform("in place", {}, [](LtProduct& p) { p.pointers[0] = p.pointers[3]; });
  transform("of other sizes", {}, [](LtProduct& p) { p.set(0, CUBLASLT_MATRIX_LAYOUT_ROWS, 8L); });
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (cudaMalloc(&room, kRoom) != cudaSuccess || cublasLtCreate(&handle) != 0) return 77;
  types_and_layouts();
  epilogues();
  scales();
  alignments();
  wrong_calls();
  descriptors();
  transforms();
  show("cublasLtDestroy", cublasLtDestroy(handle));
  cudaFree(room);
}
