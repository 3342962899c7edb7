// Which of the backend API's descriptors and attributes are modelled.
#include <fmt/core.h>

#include "sim/abi/cudnn/backend.hpp"

namespace heddle::sim::cudnn {
namespace {

// By number, since not all releases of the headers have them all.
constexpr const char* kDescriptorNames[] = {"POINTWISE",
                                            "CONVOLUTION",
                                            "ENGINE",
                                            "ENGINECFG",
                                            "ENGINEHEUR",
                                            "EXECUTION_PLAN",
                                            "INTERMEDIATE_INFO",
                                            "KNOB_CHOICE",
                                            "KNOB_INFO",
                                            "LAYOUT_INFO",
                                            "OPERATION_CONVOLUTION_FORWARD",
                                            "OPERATION_CONVOLUTION_BACKWARD_FILTER",
                                            "OPERATION_CONVOLUTION_BACKWARD_DATA",
                                            "OPERATION_POINTWISE",
                                            "OPERATION_GEN_STATS",
                                            "OPERATIONGRAPH",
                                            "VARIANT_PACK",
                                            "TENSOR",
                                            "MATMUL",
                                            "OPERATION_MATMUL",
                                            "OPERATION_BN_FINALIZE_STATISTICS",
                                            "REDUCTION",
                                            "OPERATION_REDUCTION",
                                            "OPERATION_BN_BWD_WEIGHTS",
                                            "RESAMPLE",
                                            "OPERATION_RESAMPLE_FWD",
                                            "OPERATION_RESAMPLE_BWD",
                                            "OPERATION_CONCAT",
                                            "OPERATION_SIGNAL",
                                            "OPERATION_NORM_FORWARD",
                                            "OPERATION_NORM_BACKWARD",
                                            "OPERATION_RESHAPE",
                                            "RNG",
                                            "OPERATION_RNG",
                                            "KERNEL_CACHE",
                                            "OPERATION_PAGED_CACHE_LOAD",
                                            "OPERATION_BLOCK_SCALE_QUANTIZE",
                                            "OPERATION_BLOCK_SCALE_DEQUANTIZE",
                                            "DEVICEPROP",
                                            "OPERATION_EXPAND_BAND_MATRIX",
                                            "OPERATION_CONTRACT_BAND_MATRIX",
                                            "OPERATION_SDPA_FWD",
                                            "OPERATION_MOE_GROUPED_MATMUL",
                                            "OPERATION_SDPA_BWD"};

constexpr bool kList = true;
constexpr bool kOne = false;
constexpr bool kComputed = true;

#define HEDDLE_RULE(owner, name, type, ...)                                               \
  AttributeRule {                                                                         \
    CUDNN_BACKEND_##owner##_DESCRIPTOR, CUDNN_ATTR_##name, CUDNN_TYPE_##type, __VA_ARGS__ \
  }
#define HEDDLE_PASS_RULES(owner, pass, x, w, y)                                         \
  HEDDLE_RULE(owner, OPERATION_CONVOLUTION_##pass##_ALPHA, DOUBLE),                     \
      HEDDLE_RULE(owner, OPERATION_CONVOLUTION_##pass##_BETA, DOUBLE),                  \
      HEDDLE_RULE(owner, OPERATION_CONVOLUTION_##pass##_CONV_DESC, BACKEND_DESCRIPTOR), \
      HEDDLE_RULE(owner, OPERATION_CONVOLUTION_##pass##_##x, BACKEND_DESCRIPTOR),       \
      HEDDLE_RULE(owner, OPERATION_CONVOLUTION_##pass##_##w, BACKEND_DESCRIPTOR),       \
      HEDDLE_RULE(owner, OPERATION_CONVOLUTION_##pass##_##y, BACKEND_DESCRIPTOR)

constexpr AttributeRule kRules[] = {
    HEDDLE_RULE(TENSOR, TENSOR_BYTE_ALIGNMENT, INT64),
    HEDDLE_RULE(TENSOR, TENSOR_DATA_TYPE, DATA_TYPE),
    HEDDLE_RULE(TENSOR, TENSOR_DIMENSIONS, INT64, kList),
    HEDDLE_RULE(TENSOR, TENSOR_STRIDES, INT64, kList),
    HEDDLE_RULE(TENSOR, TENSOR_VECTOR_COUNT, INT64),
    HEDDLE_RULE(TENSOR, TENSOR_VECTORIZED_DIMENSION, INT64),
    HEDDLE_RULE(TENSOR, TENSOR_UNIQUE_ID, INT64),
    HEDDLE_RULE(TENSOR, TENSOR_IS_VIRTUAL, BOOLEAN),
    HEDDLE_RULE(TENSOR, TENSOR_IS_BY_VALUE, BOOLEAN),
    HEDDLE_RULE(TENSOR, TENSOR_REORDERING_MODE, TENSOR_REORDERING_MODE),

    HEDDLE_RULE(CONVOLUTION, CONVOLUTION_COMP_TYPE, DATA_TYPE),
    HEDDLE_RULE(CONVOLUTION, CONVOLUTION_CONV_MODE, CONVOLUTION_MODE),
    HEDDLE_RULE(CONVOLUTION, CONVOLUTION_DILATIONS, INT64, kList),
    HEDDLE_RULE(CONVOLUTION, CONVOLUTION_FILTER_STRIDES, INT64, kList),
    HEDDLE_RULE(CONVOLUTION, CONVOLUTION_POST_PADDINGS, INT64, kList),
    HEDDLE_RULE(CONVOLUTION, CONVOLUTION_PRE_PADDINGS, INT64, kList),
    HEDDLE_RULE(CONVOLUTION, CONVOLUTION_SPATIAL_DIMS, INT64),
    HEDDLE_PASS_RULES(OPERATION_CONVOLUTION_FORWARD, FORWARD, X, W, Y),
    HEDDLE_PASS_RULES(OPERATION_CONVOLUTION_BACKWARD_DATA, BWD_DATA, DX, W, DY),
    HEDDLE_PASS_RULES(OPERATION_CONVOLUTION_BACKWARD_FILTER, BWD_FILTER, X, DW, DY),

    HEDDLE_RULE(POINTWISE, POINTWISE_MODE, POINTWISE_MODE),
    HEDDLE_RULE(POINTWISE, POINTWISE_MATH_PREC, DATA_TYPE),
    HEDDLE_RULE(POINTWISE, POINTWISE_NAN_PROPAGATION, NAN_PROPOGATION),
    HEDDLE_RULE(POINTWISE, POINTWISE_RELU_LOWER_CLIP, DOUBLE),
    HEDDLE_RULE(POINTWISE, POINTWISE_RELU_UPPER_CLIP, DOUBLE),
    HEDDLE_RULE(POINTWISE, POINTWISE_RELU_LOWER_CLIP_SLOPE, DOUBLE),
    HEDDLE_RULE(POINTWISE, POINTWISE_ELU_ALPHA, DOUBLE),
    HEDDLE_RULE(POINTWISE, POINTWISE_SOFTPLUS_BETA, DOUBLE),
    HEDDLE_RULE(POINTWISE, POINTWISE_SWISH_BETA, DOUBLE),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_PW_DESCRIPTOR, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_XDESC, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_BDESC, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_YDESC, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_DXDESC, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_DYDESC, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_ALPHA1, DOUBLE),
    HEDDLE_RULE(OPERATION_POINTWISE, OPERATION_POINTWISE_ALPHA2, DOUBLE),

    HEDDLE_RULE(OPERATIONGRAPH, OPERATIONGRAPH_HANDLE, HANDLE),
    HEDDLE_RULE(OPERATIONGRAPH, OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, kList),
    HEDDLE_RULE(OPERATIONGRAPH, OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, INT64, kOne, kComputed),
    HEDDLE_RULE(ENGINEHEUR, ENGINEHEUR_MODE, HEUR_MODE),
    HEDDLE_RULE(ENGINEHEUR, ENGINEHEUR_OPERATION_GRAPH, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(ENGINEHEUR, ENGINEHEUR_SM_COUNT_TARGET, INT32),
    HEDDLE_RULE(ENGINEHEUR, ENGINEHEUR_RESULTS, BACKEND_DESCRIPTOR, kList, kComputed),
    HEDDLE_RULE(ENGINE, ENGINE_OPERATION_GRAPH, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(ENGINE, ENGINE_GLOBAL_INDEX, INT64),
    HEDDLE_RULE(ENGINE, ENGINE_SM_COUNT_TARGET, INT32),
    HEDDLE_RULE(ENGINE, ENGINE_KNOB_INFO, BACKEND_DESCRIPTOR, kList, kComputed),
    HEDDLE_RULE(ENGINE, ENGINE_LAYOUT_INFO, BACKEND_DESCRIPTOR, kList, kComputed),
    HEDDLE_RULE(ENGINE, ENGINE_NUMERICAL_NOTE, NUMERICAL_NOTE, kList, kComputed),
    HEDDLE_RULE(ENGINE, ENGINE_BEHAVIOR_NOTE, BEHAVIOR_NOTE, kList, kComputed),
    HEDDLE_RULE(KNOB_CHOICE, KNOB_CHOICE_KNOB_TYPE, KNOB_TYPE),
    HEDDLE_RULE(KNOB_CHOICE, KNOB_CHOICE_KNOB_VALUE, INT64),
    HEDDLE_RULE(KNOB_INFO, KNOB_INFO_TYPE, KNOB_TYPE, kOne, kComputed),
    HEDDLE_RULE(ENGINECFG, ENGINECFG_ENGINE, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(ENGINECFG, ENGINECFG_KNOB_CHOICES, BACKEND_DESCRIPTOR, kList),
    HEDDLE_RULE(ENGINECFG, ENGINECFG_INTERMEDIATE_INFO, BACKEND_DESCRIPTOR, kList, kComputed),
    HEDDLE_RULE(ENGINECFG, ENGINECFG_WORKSPACE_SIZE, INT64, kOne, kComputed),
    HEDDLE_RULE(ENGINECFG, ENGINECFG_SHARED_MEMORY_USED, INT32, kOne, kComputed),
    HEDDLE_RULE(EXECUTION_PLAN, EXECUTION_PLAN_HANDLE, HANDLE),
    HEDDLE_RULE(EXECUTION_PLAN, EXECUTION_PLAN_ENGINE_CONFIG, BACKEND_DESCRIPTOR),
    HEDDLE_RULE(EXECUTION_PLAN, EXECUTION_PLAN_WORKSPACE_SIZE, INT64, kOne, kComputed),
    HEDDLE_RULE(VARIANT_PACK, VARIANT_PACK_UNIQUE_IDS, INT64, kList),
    HEDDLE_RULE(VARIANT_PACK, VARIANT_PACK_DATA_POINTERS, VOID_PTR, kList),
    HEDDLE_RULE(VARIANT_PACK, VARIANT_PACK_WORKSPACE, VOID_PTR),
};
#undef HEDDLE_PASS_RULES
#undef HEDDLE_RULE

// The other attributes of those descriptors.
constexpr std::pair<int, const char*> kRefusedAttributes[] = {
    {9, "POINTWISE_AXIS"},
    {204, "ENGINEHEUR_DEVICEPROP"},
    {403, "EXECUTION_PLAN_COMPUTED_INTERMEDIATE_UIDS"},
    {404, "EXECUTION_PLAN_RUN_ONLY_INTERMEDIATE_UIDS"},
    {405, "EXECUTION_PLAN_JSON_REPRESENTATION"},
    {406, "EXECUTION_PLAN_KERNEL_CACHE"},
    {407, "EXECUTION_PLAN_DEVICEPROP"},
    {758, "OPERATION_POINTWISE_TDESC"},
    {803, "OPERATIONGRAPH_IS_DYNAMIC_SHAPE_ENABLED"},
    {804, "OPERATIONGRAPH_IS_SAME_TOPOLOGY"},
    {913, "TENSOR_RAGGED_OFFSET_DESC"},
    {1002, "VARIANT_PACK_INTERMEDIATES"},
    {1010, "VARIANT_PACK_OVERRIDE_UNIQUE_IDS"},
    {1011, "VARIANT_PACK_OVERRIDE_SHAPES"},
    {1012, "VARIANT_PACK_OVERRIDE_STRIDES"},
    {1307, "ENGINE_DEVICEPROP"},
    {1308, "ENGINE_DISABLE_CLUSTER_COOPERATIVE"},
};

}  // namespace

void check_descriptor_type(cudnnBackendDescriptorType_t type) {
  if (std::ranges::count(kRules, type, &AttributeRule::owner) != 0) return;
  const auto number = static_cast<size_t>(type);
  refuse_option(number < std::size(kDescriptorNames)
                    ? fmt::format("CUDNN_BACKEND_{}_DESCRIPTOR", kDescriptorNames[number])
                    : fmt::format("the type of descriptor numbered {}", number));
}

const AttributeRule& rule_for(cudnnBackendDescriptorType_t owner, AttributeName name) {
  const AttributeRule* rule = std::ranges::find(kRules, name, &AttributeRule::name);
  if (rule != std::end(kRules)) {
    require(rule->owner == owner, "the attribute belongs to another type of descriptor");
    return *rule;
  }
  for (const auto& [number, text] : kRefusedAttributes) {
    if (number == name) refuse_option(fmt::format("CUDNN_ATTR_{}", text));
  }
  refuse_option(fmt::format("the attribute numbered {}", static_cast<int>(name)));
}

}  // namespace heddle::sim::cudnn
