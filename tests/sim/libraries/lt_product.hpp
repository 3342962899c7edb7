// Describes and runs one cuBLASLt product, for the transcript and the scenarios.
#pragma once

#include <cublasLt.h>

#include <array>
#include <functional>
#include <optional>

#include "tests/sim/libraries/buffer.hpp"

struct LtTypes {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  cudaDataType scale = CUDA_R_32F;
  std::array<cudaDataType, 4> matrices = {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F};
};

inline LtTypes lt_types(cudaDataType in, cudaDataType out,
                        cublasComputeType_t compute = CUBLAS_COMPUTE_32F,
                        cudaDataType scale = CUDA_R_32F) {
  return {compute, scale, {in, in, out, out}};
}

// Each array of four is for A, B, C and D.
struct LtShape {
  LtTypes types;
  int epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  int m = 32;
  int n = 16;
  int k = 48;
  std::array<int, 2> operations = {CUBLAS_OP_T, CUBLAS_OP_N};
  std::array<int, 4> orders{};
  std::array<int, 4> padding{};  // Of the leading dimension.
  std::array<int, 6> offsets{};  // Of the pointer, in bytes. Also for the bias and the aux matrix.
  int batch = 1;
  int pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  float beta = 3;
  bool in_place = false;
  std::optional<cudaDataType> bias_type;
};

struct LtProduct {
  explicit LtProduct(const LtShape& given) : shape(given) {
    cublasLtMatmulDescCreate(&product, shape.types.compute, shape.types.scale);
    cublasLtMatmulPreferenceCreate(&preference);
    set(CUBLASLT_MATMUL_DESC_TRANSA, shape.operations[0]);
    set(CUBLASLT_MATMUL_DESC_TRANSB, shape.operations[1]);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, shape.epilogue);
    set(CUBLASLT_MATMUL_DESC_POINTER_MODE, shape.pointer_mode);
    if (shape.bias_type) set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, *shape.bias_type);
    const std::array<std::array<int, 2>, 4> sizes = {
        {{shape.m, shape.k}, {shape.k, shape.n}, {shape.m, shape.n}, {shape.m, shape.n}}};
    for (int index = 0; index < 4; ++index) {
      auto [rows, columns] = sizes[index];
      if (index < 2 && shape.operations[index] != CUBLAS_OP_N) std::swap(rows, columns);
      const bool by_rows = shape.orders[index] == CUBLASLT_ORDER_ROW;
      const int64_t leading = (by_rows ? columns : rows) + shape.padding[index];
      const int64_t stride = leading * (by_rows ? rows : columns);
      cublasLtMatrixLayoutCreate(&layouts[index], shape.types.matrices[index], rows, columns,
                                 leading);
      set(index, CUBLASLT_MATRIX_LAYOUT_ORDER, shape.orders[index]);
      set(index, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, shape.batch);
      if (shape.batch > 1) set(index, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
      pointers[index] = matrices[index].emplace(shape.types.matrices[index], stride * shape.batch,
                                                index + 1, shape.offsets[index]);
    }
    if (shape.in_place) {
      pointers[3] = pointers[2];
      layouts[3] = layouts[2];
    }
    const cudaDataType result = shape.types.matrices[3];
    bias.emplace(shape.bias_type.value_or(result), 4 * (shape.m + shape.n), 5, shape.offsets[4]);
    constexpr int kWithBias = 4 | 16 | CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB;
    if ((shape.epilogue & kWithBias) != 0) set<void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, *bias);
    const bool is_mask = (shape.epilogue & (CUBLASLT_EPILOGUE_RELU | 8)) != 0;
    const int64_t leading = is_mask ? (shape.m + 127) / 128 * 128 : (shape.m + 7) / 8 * 8;
    aux.emplace(is_mask ? CUDA_R_8U : result, leading * shape.n * shape.batch / (is_mask ? 8 : 1),
                6, shape.offsets[5]);
    if ((shape.epilogue & 128) != 0) {
      set<void*>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, *aux);
      set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, leading);
      if (shape.batch > 1) set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, leading * shape.n);
    }
    alphas.emplace(shape.types.scale, 4 * (shape.m + shape.n), 4);
    betas.emplace(shape.types.scale, 4 * (shape.m + shape.n), 8);
    alpha = shape.pointer_mode == CUBLASLT_POINTER_MODE_HOST ? on_host(0, 2) : *alphas;
    const bool beta_on_device = shape.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE ||
                                shape.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    beta = beta_on_device ? *betas : on_host(1, shape.beta);
  }

  template <typename T>
  int set(cublasLtMatmulDescAttributes_t attribute, T value) {
    return cublasLtMatmulDescSetAttribute(product, attribute, &value, sizeof value);
  }
  template <typename T>
  int set(int matrix, cublasLtMatrixLayoutAttribute_t attribute, T value) {
    return cublasLtMatrixLayoutSetAttribute(layouts[matrix], attribute, &value, sizeof value);
  }
  template <typename T>
  int set(cublasLtMatmulPreferenceAttributes_t attribute, T value) {
    return cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value);
  }

  int choose(cublasLtHandle_t handle) {
    return cublasLtMatmulAlgoGetHeuristic(handle, product, layouts[0], layouts[1], layouts[2],
                                          layouts[3], preference, 1, &best, &found);
  }
  // With the algorithm that `choose` found, or else with none.
  int run(cublasLtHandle_t handle, cudaStream_t stream = nullptr) {
    return cublasLtMatmul(handle, product, alpha, pointers[0], layouts[0], pointers[1], layouts[1],
                          beta, pointers[2], layouts[2], pointers[3], layouts[3],
                          found == 1 ? &best.algo : nullptr, workspace, workspace_bytes, stream);
  }
  std::string digest() const {
    return matrices[shape.in_place ? 2 : 3]->digest() + bias->digest() + aux->digest();
  }

  void* on_host(int index, float value) {
    void* place = &host_scalars[index];
    const cudaDataType type = shape.types.scale;
    if (type == CUDA_R_64F) *static_cast<double*>(place) = value;
    if (type == CUDA_R_32F) *static_cast<float*>(place) = value;
    if (type == CUDA_R_16F) *static_cast<__half*>(place) = value;
    if (type == CUDA_R_32I) *static_cast<int*>(place) = static_cast<int>(value);
    return place;
  }

  LtShape shape;
  cublasLtMatmulDesc_t product = nullptr;
  cublasLtMatmulPreference_t preference = nullptr;
  std::array<cublasLtMatrixLayout_t, 4> layouts{};
  std::array<std::optional<Buffer>, 4> matrices;
  std::array<void*, 4> pointers{};
  std::optional<Buffer> bias, aux, alphas, betas;
  std::array<double, 2> host_scalars{};
  const void* alpha = nullptr;
  const void* beta = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
};
