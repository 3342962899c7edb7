// cuBLASLt's algorithms, and the heuristic that chooses one.
//
// The model has a single algorithm, numbered 0, with no options. What it keeps of the real ones is
// how they fail: one that the heuristic returns is tied to the alignments and the workspace for
// which it was chosen.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/abi/cublas/lt.hpp"

namespace heddle::sim::cublas {
namespace {

// No kernel needs more.
constexpr uint32_t kWidestAccess = 16;

// What a cublasLtMatmulAlgo_t holds.
struct LtAlgorithm {
  static constexpr uint32_t kMark = 0x6865'646c;

  uint32_t mark = kMark;
  LtTypes types{};
  LtAlignments alignments{};
  bool uses_workspace = true;
};
static_assert(sizeof(LtAlgorithm) <= sizeof(cublasLtMatmulAlgo_t));

LtAlgorithm unpacked(const cublasLtMatmulAlgo_t* stored, FailureKind if_blank = kInvalidValue) {
  LtAlgorithm algorithm;
  std::memcpy(static_cast<void*>(&algorithm), &required(stored), sizeof algorithm);
  require(algorithm.mark == LtAlgorithm::kMark, "the algorithm was never initialised", if_blank);
  return algorithm;
}

cublasLtMatmulAlgo_t stored_form(const LtAlgorithm& algorithm) {
  cublasLtMatmulAlgo_t stored{};
  std::memcpy(&stored, &algorithm, sizeof algorithm);
  return stored;
}

// Of each matrix: its pointer, if it has one yet, and its strides.
LtAlignments alignments_in(const FusedProduct& product) {
  const auto alignment_of = [&](const View& view) {
    // cuBLASLt does not notice a misaligned element. The device faults on it.
    const bool is_checked = product.pointer_count == 0 && view.address % size_of(view.element) == 0;
    uint64_t bits = kWidestAccess | (is_checked ? view.address : 0);
    bits |= (view.strides[2] == 1 ? view.strides[1] : view.strides[2]) * size_of(view.element);
    if (view.sizes[0] > 1) bits |= view.strides[0] * size_of(view.element);
    return static_cast<uint32_t>(bits & -bits);
  };
  return {alignment_of(product.a), alignment_of(product.b), alignment_of(product.c),
          alignment_of(product.d)};
}

void require_alignments(const LtAlignments& present, const LtAlignments& needed,
                        const char* why = "no kernel works with such alignments") {
  require(std::ranges::equal(present, needed, std::greater_equal()), why, kNotSupported);
}

// A bias's gradient is summed there.
uint64_t least_workspace(const FusedProduct& product) {
  return product.bias_role == BiasRole::kSumOfResult ? product.bias.count() * sizeof(float) : 0;
}

// The other kernels take any address at which an element may lie.
bool uses_tensor_cores(const LtProblem& problem) {
  const Element factor = problem.product.a.element;
  const int32_t compute = problem.settings.compute_type;
  if (factor == Element::kInt8) return problem.product.d.element != Element::kFloat;
  return factor != Element::kFloat ||
         (compute != CUBLAS_COMPUTE_32F && compute != CUBLAS_COMPUTE_32F_PEDANTIC);
}

LtAlgorithm best_algorithm(const LtProblem& problem, const LtPreference& preference) {
  if (preference.search_mode != CUBLASLT_SEARCH_BEST_FIT) {
    refuse_option("a search mode other than CUBLASLT_SEARCH_BEST_FIT");
  }
  if (preference.most_waves != 0) refuse_option("CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT");
  require((preference.implementations & CUBLASLT_NUMERICAL_IMPL_FLAGS_OP_TYPE_MASK) != 0,
          "the preference allows no kind of arithmetic", kNotSupported);
  require(preference.most_workspace >= least_workspace(problem.product),
          "the epilogue needs a larger workspace", kNotSupported);
  const LtAlignments promised = {preference.a_alignment, preference.b_alignment,
                                 preference.c_alignment, preference.d_alignment};
  LtAlgorithm algorithm = {.types = problem.types(),
                           .alignments = alignments_in(problem.product),
                           .uses_workspace = preference.most_workspace != 0};
  for (size_t index = 0; index < promised.size(); ++index) {
    if (promised[index] == 0) continue;
    algorithm.alignments[index] = std::min(algorithm.alignments[index], promised[index]);
  }
  require_alignments(algorithm.alignments, problem.least_alignments);
  if (!uses_tensor_cores(problem)) algorithm.alignments = problem.least_alignments;
  return algorithm;
}

void write_result(cublasLtMatmulHeuristicResult_t& result, const LtProblem& problem) {
  result.workspaceSize = least_workspace(problem.product);
  result.state = CUBLAS_STATUS_SUCCESS;
  result.wavesCount = 1;
}

LtTypes elements_of(std::initializer_list<cudaDataType_t> types) {
  LtTypes elements{};
  std::ranges::transform(types, elements.begin(), lt_element_of);
  return elements;
}

// The value of an attribute that cannot change, with its size in bytes.
struct Fixed {
  uint64_t value = 0;
  size_t bytes = sizeof(uint32_t);

  LtField bits() { return field(value).first(bytes); }
};

Fixed option_of(cublasLtMatmulAlgoConfigAttributes_t attribute) {
  switch (attribute) {
    case CUBLASLT_ALGO_CONFIG_SPLITK_NUM:
      return {1};
    case CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID:
    case CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID:
      return {0, sizeof(uint16_t)};
    case CUBLASLT_ALGO_CONFIG_ID:
    case CUBLASLT_ALGO_CONFIG_TILE_ID:
    case CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME:
    case CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING:
    case CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION:
    case CUBLASLT_ALGO_CONFIG_STAGES_ID:
      return {0};
    default:
      reject("there is no such attribute");
  }
}

Fixed capability_of(const LtAlgorithm& algorithm, int attribute) {
  constexpr int kEmulationSupport = 22;  // The headers of early releases lack it.
  constexpr uint64_t kEveryEpilogue = 0x3ff;
  switch (attribute) {
    case CUBLASLT_ALGO_CAP_STRIDED_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_POINTER_ARRAY_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT:
      return {1};
    case CUBLASLT_ALGO_CAP_TILE_IDS:
    case CUBLASLT_ALGO_CAP_STAGES_IDS:
      return {0, 0};
    case CUBLASLT_ALGO_CAP_POINTER_MODE_MASK:
      return {CUBLASLT_POINTER_MODE_MASK_HOST | CUBLASLT_POINTER_MODE_MASK_DEVICE};
    case CUBLASLT_ALGO_CAP_EPILOGUE_MASK:
      return {kEveryEpilogue};
    case CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS:
      return {CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA, sizeof(uint64_t)};
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES:
      return {algorithm.alignments[attribute - CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES]};
    case CUBLASLT_ALGO_CAP_SPLITK_SUPPORT:
    case CUBLASLT_ALGO_CAP_REDUCTION_SCHEME_MASK:
    case CUBLASLT_ALGO_CAP_CTA_SWIZZLING_SUPPORT:
    case CUBLASLT_ALGO_CAP_UPLO_SUPPORT:
    case CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX:
    case CUBLASLT_ALGO_CAP_CUSTOM_MEMORY_ORDER:
    case CUBLASLT_ALGO_CAP_LD_NEGATIVE:
    case kEmulationSupport:
      return {0};
    default:
      reject("there is no such attribute");
  }
}

}  // namespace

int64_t aux_alignment(const LtProblem& problem) {
  const FusedProduct& product = problem.product;
  const bool is_wide = size_of(product.kept.element) == 2 &&
                       problem.settings.scale_type == CUDA_R_32F &&
                       std::ranges::min(alignments_in(product)) == kWidestAccess;
  return is_wide ? kWidestAccess : 1;
}

bool check_algorithm(const cublasLtMatmulAlgo_t* stored, const LtProblem& problem,
                     size_t workspace_bytes) {
  const LtAlignments present = alignments_in(problem.product);
  require_alignments(present, problem.least_alignments);
  require(workspace_bytes >= least_workspace(problem.product),
          "the epilogue needs a larger workspace",
          stored == nullptr ? kNotSupported : kInvalidValue);
  if (stored == nullptr) return true;
  const LtAlgorithm algorithm = unpacked(stored, kNotSupported);
  require(algorithm.types == problem.types(), "the algorithm is for other types", kNotSupported);
  require_alignments(present, algorithm.alignments,
                     "a matrix is less aligned than the heuristic was told");
  return algorithm.uses_workspace || least_workspace(problem.product) != 0;
}

}  // namespace heddle::sim::cublas

HEDDLE_EXPORT cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t preference, int wanted, cublasLtMatmulHeuristicResult_t* results,
    int* count) {
  return lt_call("cublasLtMatmulAlgoGetHeuristic", CallType::kLocal, [&] {
    context_of(handle);
    require(wanted > 0 && results != nullptr && count != nullptr, "there is no room for a result");
    *count = 0;
    const LtProblem problem = describe_product(product, a, b, c, d);
    results[0] = {.algo = stored_form(best_algorithm(problem, described(preference)))};
    write_result(results[0], problem);
    *count = 1;
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtMatmulAlgoCheck(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
    const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulHeuristicResult_t* result) {
  return lt_call("cublasLtMatmulAlgoCheck", CallType::kLocal, [&] {
    context_of(handle);
    const LtProblem problem = describe_product(product, a, b, c, d);
    unpacked(algorithm);
    check_algorithm(algorithm, problem, SIZE_MAX);
    write_result(required(result), problem);
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtMatmulAlgoGetIds(
    cublasLtHandle_t handle, cublasComputeType_t compute, cudaDataType_t scale, cudaDataType_t a,
    cudaDataType_t b, cudaDataType_t c, cudaDataType_t d, int wanted, int* ids, int* count) {
  return lt_call("cublasLtMatmulAlgoGetIds", CallType::kLocal, [&] {
    context_of(handle);
    required(count) = 0;
    require(wanted > 0 && ids != nullptr, "there is no room for a result");
    if (has_kernels_for(compute, scale, elements_of({a, b, c, d}))) ids[(*count)++] = 0;
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtMatmulAlgoInit(
    cublasLtHandle_t handle, cublasComputeType_t compute, cudaDataType_t scale, cudaDataType_t a,
    cudaDataType_t b, cudaDataType_t c, cudaDataType_t d, int id, cublasLtMatmulAlgo_t* algorithm) {
  return lt_call("cublasLtMatmulAlgoInit", CallType::kLocal, [&] {
    context_of(handle);
    if (id > 0) refuse_option(fmt::format("the algorithm numbered {}", id));
    LtAlgorithm plain = {.types = elements_of({a, b, c, d})};
    require(has_kernels_for(compute, scale, plain.types), "the algorithm does not take these types",
            kNotSupported);
    std::ranges::transform(plain.types, plain.alignments.begin(), size_of);
    required(algorithm) = stored_form(plain);
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(
    const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulAlgoCapAttributes_t attribute, void* to,
    size_t bytes, size_t* written) {
  return lt_call("cublasLtMatmulAlgoCapGetAttribute", CallType::kPassive, [&] {
    Fixed capability = capability_of(unpacked(algorithm), attribute);
    // A list may be given more room than it needs.
    get_field(capability.bits(), to, capability.bytes == 0 ? 0 : bytes, written);
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(
    const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulAlgoConfigAttributes_t attribute, void* to,
    size_t bytes, size_t* written) {
  return lt_call("cublasLtMatmulAlgoConfigGetAttribute", CallType::kPassive, [&] {
    required(algorithm);
    get_field(option_of(attribute).bits(), to, bytes, written);
  });
}

HEDDLE_EXPORT cublasStatus_t cublasLtMatmulAlgoConfigSetAttribute(
    cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulAlgoConfigAttributes_t attribute,
    const void* from, size_t bytes) {
  return lt_call("cublasLtMatmulAlgoConfigSetAttribute", CallType::kPassive, [&] {
    required(algorithm);
    require(attribute != CUBLASLT_ALGO_CONFIG_ID, "the attribute cannot be set");
    Fixed option = option_of(attribute);
    set_field(option.bits(), from, bytes);
    // To split the sum into no parts is to leave it whole.
    if (option.value > option_of(attribute).value)
      refuse_option("an option that the algorithm lacks");
  });
}
