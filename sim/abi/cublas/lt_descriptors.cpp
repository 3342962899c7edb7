// cuBLASLt's descriptors and their attributes.
//
// One that comes from a Create call is a handle. One that comes from an Init call lies in the
// program's own memory, where the program may copy it, so its whole value is kept there.
#include <cstring>

#include "sim/abi/cublas/lt.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::cublas {
namespace {

constexpr StatusCode kTooSmall = {CUBLAS_STATUS_ALLOC_FAILED, "CUBLAS_STATUS_ALLOC_FAILED"};

template <typename Opaque, typename Value>
class DescriptorType {
 public:
  // `mark` tells the types apart in the program's memory.
  constexpr DescriptorType(const char* noun, uint64_t mark) : handles_(noun), mark_(mark) {}

  void create(Opaque** result, const Value& value) const {
    Opaque*& place = required(result);
    place = handles_.create();
    handles_.get(place) = value;
  }

  void destroy(Opaque* descriptor) const {
    if (descriptor != nullptr) handles_.destroy(descriptor);
  }

  void initialize(Opaque* descriptor, size_t bytes, const Value& value) const {
    require(descriptor != nullptr, "a descriptor is null");
    require(bytes >= sizeof(Marked), "the descriptor's space is too small", kTooSmall);
    set(descriptor, value);
  }

  Value get(Opaque* descriptor) const {
    require(descriptor != nullptr, "a descriptor is null");
    const Range range = Range::at(descriptor, sizeof(Marked));
    if (!handles_.knows(descriptor) && host::pages_allow(range, Access::kRead)) {
      host::access(scheduler().current(), range, Access::kRead, device::this_thread().site);
      Marked marked;
      std::memcpy(static_cast<void*>(&marked), descriptor, sizeof marked);
      if (marked.mark == mark_) return marked.value;
    }
    return handles_.get(descriptor);
  }

  void set(Opaque* descriptor, const Value& value) const {
    if (handles_.knows(descriptor)) {
      handles_.get(descriptor) = value;
      return;
    }
    const Marked marked = {mark_, value};
    host::access(scheduler().current(), Range::at(descriptor, sizeof marked), Access::kWrite,
                 device::this_thread().site);
    std::memcpy(descriptor, &marked, sizeof marked);
  }

 private:
  struct Marked {
    uint64_t mark = 0;
    Value value;
  };
  static_assert(sizeof(Marked) <= sizeof(Opaque));

  HandleType<Opaque*, Value> handles_;
  uint64_t mark_;
};

constexpr int kEmulationDescriptor = 38;  // The headers of early releases lack it.

constexpr uint64_t kFirstMark = 0x6865'6464'6c65'0000;
constexpr DescriptorType<cublasLtMatrixLayoutOpaque_t, LtLayout> kMatrixLayouts{"matrix layout",
                                                                                kFirstMark};
constexpr DescriptorType<cublasLtMatmulDescOpaque_t, LtProduct> kMatmulDescs{"matmul descriptor",
                                                                             kFirstMark + 1};
constexpr DescriptorType<cublasLtMatrixTransformDescOpaque_t, LtTransform> kMatrixTransformDescs{
    "transform descriptor", kFirstMark + 2};
constexpr DescriptorType<cublasLtMatmulPreferenceOpaque_t, LtPreference> kMatmulPreferences{
    "matmul preference", kFirstMark + 3};

LtField field_among(std::initializer_list<std::pair<int, LtField>> fields, int attribute) {
  for (const auto& [known, bytes] : fields) {
    if (known == attribute) return bytes;
  }
  reject("there is no such attribute");
}

LtField field_of(LtLayout& layout, int attribute) {
  return field_among({{CUBLASLT_MATRIX_LAYOUT_TYPE, field(layout.type)},
                      {CUBLASLT_MATRIX_LAYOUT_ORDER, field(layout.order)},
                      {CUBLASLT_MATRIX_LAYOUT_ROWS, field(layout.rows)},
                      {CUBLASLT_MATRIX_LAYOUT_COLS, field(layout.columns)},
                      {CUBLASLT_MATRIX_LAYOUT_LD, field(layout.leading)},
                      {CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, field(layout.batch)},
                      {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, field(layout.batch_stride)},
                      {CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, field(layout.plane_offset)},
                      {CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, field(layout.batch_mode)}},
                     attribute);
}

LtField field_of(LtProduct& product, int attribute) {
  return field_among({{CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, field(product.compute_type)},
                      {CUBLASLT_MATMUL_DESC_SCALE_TYPE, field(product.scale_type)},
                      {CUBLASLT_MATMUL_DESC_POINTER_MODE, field(product.pointer_mode)},
                      {CUBLASLT_MATMUL_DESC_TRANSA, field(product.a_operation)},
                      {CUBLASLT_MATMUL_DESC_TRANSB, field(product.b_operation)},
                      {CUBLASLT_MATMUL_DESC_TRANSC, field(product.c_operation)},
                      {CUBLASLT_MATMUL_DESC_FILL_MODE, field(product.fill_mode)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE, field(product.epilogue)},
                      {CUBLASLT_MATMUL_DESC_BIAS_POINTER, field(product.bias)},
                      {CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, field(product.bias_stride)},
                      {CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, field(product.bias_type)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, field(product.aux)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, field(product.aux_leading)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, field(product.aux_stride)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, field(product.aux_type)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, field(product.aux_scale)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, field(product.aux_scale_mode)},
                      {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, field(product.aux_maximum)},
                      {CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, field(product.alpha_stride)},
                      {CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, field(product.multiprocessors)},
                      {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, field(product.a_scale)},
                      {CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, field(product.b_scale)},
                      {CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, field(product.c_scale)},
                      {CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, field(product.d_scale)},
                      {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER, field(product.d_out_scale)},
                      {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, field(product.a_scale_mode)},
                      {CUBLASLT_MATMUL_DESC_B_SCALE_MODE, field(product.b_scale_mode)},
                      {CUBLASLT_MATMUL_DESC_C_SCALE_MODE, field(product.c_scale_mode)},
                      {CUBLASLT_MATMUL_DESC_D_SCALE_MODE, field(product.d_scale_mode)},
                      {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE, field(product.d_out_scale_mode)},
                      {CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, field(product.d_maximum)},
                      {CUBLASLT_MATMUL_DESC_FAST_ACCUM, field(product.fast_accumulation)},
                      {kEmulationDescriptor, field(product.emulation)}},
                     attribute);
}

LtField field_of(LtTransform& transform, int attribute) {
  return field_among({{CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, field(transform.scale_type)},
                      {CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE, field(transform.pointer_mode)},
                      {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, field(transform.a_operation)},
                      {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB, field(transform.b_operation)}},
                     attribute);
}

LtField field_of(LtPreference& preference, int attribute) {
  return field_among(
      {{CUBLASLT_MATMUL_PREF_SEARCH_MODE, field(preference.search_mode)},
       {CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, field(preference.most_workspace)},
       {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, field(preference.reduction_schemes)},
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, field(preference.a_alignment)},
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, field(preference.b_alignment)},
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, field(preference.c_alignment)},
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, field(preference.d_alignment)},
       {CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT, field(preference.most_waves)},
       {CUBLASLT_MATMUL_PREF_IMPL_MASK, field(preference.implementations)}},
      attribute);
}

}  // namespace

void set_field(LtField field, const void* from, size_t bytes) {
  require(from != nullptr && bytes == field.size(), "the value is null or has the wrong size");
  std::memcpy(field.data(), from, bytes);
}

void get_field(LtField field, void* to, size_t bytes, size_t* written) {
  if (bytes == 0) {
    required(written) = field.size();
    return;
  }
  require(to != nullptr && bytes == field.size(), "the buffer is null or has the wrong size");
  std::memcpy(to, field.data(), bytes);
  if (written != nullptr) *written = bytes;
}

}  // namespace heddle::sim::cublas

// `value` is what a new descriptor holds, given the parameters that follow it.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HEDDLE_LT_DESCRIPTOR(Kind, Attribute, Value, value, ...)                                \
  Value heddle::sim::cublas::described(cublasLt##Kind##_t descriptor) {                         \
    return k##Kind##s.get(descriptor);                                                          \
  }                                                                                             \
  HEDDLE_EXPORT cublasStatus_t cublasLt##Kind##Create(cublasLt##Kind##_t* result __VA_OPT__(, ) \
                                                          __VA_ARGS__) {                        \
    return lt_call("cublasLt" #Kind "Create", CallType::kPassive,                               \
                   [&] { k##Kind##s.create(result, value); });                                  \
  }                                                                                             \
  HEDDLE_EXPORT cublasStatus_t cublasLt##Kind##Init_internal(                                   \
      cublasLt##Kind##_t self, size_t bytes __VA_OPT__(, ) __VA_ARGS__) {                       \
    return lt_call("cublasLt" #Kind "Init", CallType::kPassive,                                 \
                   [&] { k##Kind##s.initialize(self, bytes, value); });                         \
  }                                                                                             \
  HEDDLE_EXPORT cublasStatus_t cublasLt##Kind##Destroy(cublasLt##Kind##_t self) {               \
    return lt_call("cublasLt" #Kind "Destroy", CallType::kPassive,                              \
                   [&] { k##Kind##s.destroy(self); });                                          \
  }                                                                                             \
  HEDDLE_EXPORT cublasStatus_t cublasLt##Kind##SetAttribute(                                    \
      cublasLt##Kind##_t self, cublasLt##Kind##Attribute##_t attribute, const void* from,       \
      size_t bytes) {                                                                           \
    return lt_call("cublasLt" #Kind "SetAttribute", CallType::kPassive, [&] {                   \
      Value changed = described(self);                                                          \
      set_field(field_of(changed, attribute), from, bytes);                                     \
      k##Kind##s.set(self, changed);                                                            \
    });                                                                                         \
  }                                                                                             \
  HEDDLE_EXPORT cublasStatus_t cublasLt##Kind##GetAttribute(                                    \
      cublasLt##Kind##_t self, cublasLt##Kind##Attribute##_t attribute, void* to, size_t bytes, \
      size_t* written) {                                                                        \
    return lt_call("cublasLt" #Kind "GetAttribute", CallType::kPassive, [&] {                   \
      Value present = described(self);                                                          \
      get_field(field_of(present, attribute), to, bytes, written);                              \
    });                                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

HEDDLE_LT_DESCRIPTOR(MatrixLayout, Attribute, LtLayout,
                     (LtLayout{.rows = rows, .columns = columns, .leading = leading, .type = type}),
                     cudaDataType type, uint64_t rows, uint64_t columns, int64_t leading)
HEDDLE_LT_DESCRIPTOR(MatmulDesc, Attributes, LtProduct,
                     (LtProduct{.compute_type = compute, .scale_type = scale}),
                     cublasComputeType_t compute, cudaDataType_t scale)
HEDDLE_LT_DESCRIPTOR(MatrixTransformDesc, Attributes, LtTransform, LtTransform{scale},
                     cudaDataType scale)
HEDDLE_LT_DESCRIPTOR(MatmulPreference, Attributes, LtPreference, LtPreference())
