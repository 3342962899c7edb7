// The types of data and of arithmetic that products can have.
#include "sim/abi/cublas/front.hpp"

namespace heddle::sim::cublas {
namespace {

// By number, since not all releases of the headers have them all.
constexpr const char* kTypeNames[] = {
    "R_32F",     "R_64F",     "R_16F",      "R_8I",      "C_32F",     "C_64F",    "C_16F",
    "C_8I",      "R_8U",      "C_8U",       "R_32I",     "C_32I",     "R_32U",    "C_32U",
    "R_16BF",    "C_16BF",    "R_4I",       "C_4I",      "R_4U",      "C_4U",     "R_16I",
    "C_16I",     "R_16U",     "C_16U",      "R_64I",     "C_64I",     "R_64U",    "C_64U",
    "R_8F_E4M3", "R_8F_E5M2", "R_8F_UE8M0", "R_6F_E2M3", "R_6F_E3M2", "R_4F_E2M1"};

}  // namespace

Element element_of(cudaDataType type) {
  if (type == CUDA_R_32F) return Element::kFloat;
  if (type == CUDA_R_64F) return Element::kDouble;
  if (type == CUDA_R_16F) return Element::kHalf;
  if (type == CUDA_R_16BF) return Element::kBfloat16;
  refuse_option(type_name("CUDA_", kTypeNames, type), Cause::kLibraryDataType);
}

// Programs written before CUDA 11 pass a cudaDataType.
std::optional<Element> arithmetic_of(cublasComputeType_t compute) {
  constexpr int kEmulatedFloats = 78;  // The headers of early releases lack these two.
  constexpr int kEmulatedDoubles = 79;
  switch (static_cast<int>(compute)) {
    case CUDA_R_16F:
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return Element::kHalf;
    case CUDA_R_32F:
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case kEmulatedFloats:
      return Element::kFloat;
    case CUDA_R_64F:
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case kEmulatedDoubles:
      return Element::kDouble;
    default:
      return std::nullopt;
  }
}

}  // namespace heddle::sim::cublas
