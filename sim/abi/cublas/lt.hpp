// What the files of cuBLASLt's front share. It lives beside cuBLAS's, since a cuBLAS handle is also
// a cuBLASLt handle.
//
// A descriptor only stores its attributes, each in the type that NVIDIA's header gives it. They are
// checked when a call uses the descriptor.
#pragma once

#include "sim/abi/cublas/front.hpp"
// It needs CUBLASAPI.
#include <cublasLt.h>

#include <array>

#include "sim/libraries/fused_product.hpp"

namespace heddle::sim::cublas {

struct LtLayout {
  uint64_t rows = 0;
  uint64_t columns = 0;
  int64_t leading = 0;
  int64_t batch_stride = 0;
  int64_t plane_offset = 0;
  int32_t type = CUDA_R_32F;
  int32_t order = CUBLASLT_ORDER_COL;
  int32_t batch = 1;
  uint32_t batch_mode = CUBLASLT_BATCH_MODE_STRIDED;

  // With the sizes {batch, columns, rows}, after the operation. Fails the call if it is not valid.
  View view(int32_t operation = CUBLAS_OP_N) const;
};

struct LtProduct {
  Address bias = 0;
  int64_t bias_stride = 0;
  Address aux = 0;
  int64_t aux_leading = 0;
  int64_t aux_stride = 0;
  int64_t alpha_stride = 0;
  Address a_scale = 0;
  Address b_scale = 0;
  Address c_scale = 0;
  Address d_scale = 0;
  Address d_out_scale = 0;
  Address aux_scale = 0;
  Address d_maximum = 0;
  Address aux_maximum = 0;
  Address emulation = 0;
  int32_t compute_type = 0;
  int32_t scale_type = 0;
  int32_t pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  int32_t a_operation = CUBLAS_OP_N;
  int32_t b_operation = CUBLAS_OP_N;
  int32_t c_operation = CUBLAS_OP_N;
  int32_t fill_mode = CUBLAS_FILL_MODE_FULL;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  int32_t multiprocessors = 0;
  int32_t aux_type = -1;
  int32_t bias_type = -1;
  int32_t a_scale_mode = 0;
  int32_t b_scale_mode = 0;
  int32_t c_scale_mode = 0;
  int32_t d_scale_mode = 0;
  int32_t d_out_scale_mode = 0;
  int32_t aux_scale_mode = 0;
  int8_t fast_accumulation = 0;
};

struct LtTransform {
  int32_t scale_type = 0;
  int32_t pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  int32_t a_operation = CUBLAS_OP_N;
  int32_t b_operation = CUBLAS_OP_N;
};

struct LtPreference {
  uint64_t most_workspace = 0;
  uint64_t implementations = UINT64_MAX;
  uint32_t search_mode = CUBLASLT_SEARCH_BEST_FIT;
  uint32_t reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  uint32_t a_alignment = 256;
  uint32_t b_alignment = 256;
  uint32_t c_alignment = 256;
  uint32_t d_alignment = 256;
  float most_waves = 0;
};

// Copies of the descriptors' values. A null descriptor fails the call.
LtLayout described(cublasLtMatrixLayout_t descriptor);
LtProduct described(cublasLtMatmulDesc_t descriptor);
LtTransform described(cublasLtMatrixTransformDesc_t descriptor);
LtPreference described(cublasLtMatmulPreference_t descriptor);

// The bytes of one attribute. Setting and getting follow the same rules for every descriptor.
using LtField = std::span<std::byte>;
template <typename T>
LtField field(T& member) {
  return std::as_writable_bytes(std::span(&member, 1));
}
void set_field(LtField field, const void* from, size_t bytes);
void get_field(LtField field, void* to, size_t bytes, size_t* written);

// Like `element_of`, with the integers and 8-bit floats too.
Element lt_element_of(int32_t type);

// Each array of four is for A, B, C and D.
using LtAlignments = std::array<uint32_t, 4>;
using LtTypes = std::array<Element, 4>;

bool has_kernels_for(int32_t compute_type, int32_t scale_type, const LtTypes& types);

// A product whose descriptors have been checked. Its matrices have no addresses yet.
struct LtProblem {
  LtProduct settings;
  FusedProduct product;
  // What the kernels for this product need of the pointers and strides, in bytes.
  LtAlignments least_alignments{};

  LtTypes types() const {
    return {product.a.element, product.b.element, product.c.element, product.d.element};
  }
};

// The type of a bias for which the program names none.
Element usual_bias_element(const FusedProduct& product);
// Fails the call unless cuBLASLt has a kernel for the problem. Returns the least alignments.
LtAlignments check_support(const LtProblem& problem);

// Fails the call unless cuBLASLt has a kernel for it.
LtProblem describe_product(cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t a,
                           cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                           cublasLtMatrixLayout_t d);

// Fails the call unless the algorithm suits the problem, now that its matrices have addresses. A
// null algorithm stands for any that does. Returns whether it may use a workspace.
bool check_algorithm(const cublasLtMatmulAlgo_t* algorithm, const LtProblem& problem,
                     size_t workspace_bytes);

// What the kernel needs of the auxiliary matrix's pointer. cuBLASLt does not check it.
int64_t aux_alignment(const LtProblem& problem);

inline constexpr const StandIn& kLtLibrary = stand_in_named("cuBLASLt");

const Context& context_of(cublasLtHandle_t handle);

template <typename Body>
cublasStatus_t lt_call(std::string_view name, CallType type, const Body& body) {
  return library_call<cublasStatus_t>(kLtLibrary, name, type, body);
}

}  // namespace heddle::sim::cublas
