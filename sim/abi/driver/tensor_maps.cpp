// Tensor maps. A map is only a description: nothing checks its memory until a copy goes there.
#include <cstring>

#include "sim/abi/driver/front.hpp"
#include "sim/device/gpu_choice.hpp"
#include "sim/ptx/tensor_map.hpp"

namespace {

using ptx::TensorElement;
using ptx::TensorMap;

constexpr uint64_t kTensorAddressLimit = uint64_t{1} << 57;
constexpr uint64_t kLongestTensorAxis = uint64_t{1} << 32;
constexpr uint64_t kTensorStrideLimit = uint64_t{1} << 40;
constexpr uint32_t kLongestBoxAxis = 256;
constexpr uint32_t kLongestTensorStep = 8;
constexpr uint32_t kMostBoxPixels = 1024;

// In the order of CUtensorMapDataType.
constexpr std::array kTensorElements = {
    TensorElement::kU8,         TensorElement::kU16,        TensorElement::kU32,
    TensorElement::kS32,        TensorElement::kU64,        TensorElement::kS64,
    TensorElement::kF16,        TensorElement::kF32,        TensorElement::kF64,
    TensorElement::kBF16,       TensorElement::kFlushedF32, TensorElement::kTF32,
    TensorElement::kFlushedTF32};

// The arguments that both kinds of map have.
struct TensorDescription {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t* extents;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

Address checked_tensor_address(const void* pointer) {
  const auto address = reinterpret_cast<Address>(pointer);
  require(address % ptx::kBulkStep == 0 && address < kTensorAddressLimit);
  return address;
}

// The driver does not check the map's alignment, though a copy does.
void check_place_of(const CUtensorMap* map) {
  require(settled_gpu().major >= 9, cudaErrorNotSupported);
  require(map != nullptr);
}

// Compute capability 10.0 adds packed types and wider swizzles.
void check_modelled(const TensorDescription& tensor) {
  const bool is_newer =
      tensor.type >= kTensorElements.size() || tensor.swizzle > ptx::kLargestSwizzle;
  require(static_cast<unsigned>(tensor.type) <= CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B);
  require(static_cast<unsigned>(tensor.swizzle) <= CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B);
  require(static_cast<unsigned>(tensor.interleave) <= CU_TENSOR_MAP_INTERLEAVE_32B);
  require(!is_newer || settled_gpu().major >= 10);
  if (is_newer) refuse("a tensor map with a packed type, or a swizzle of wider atoms");
  if (tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE) return;
  require(tensor.rank >= 3);
  refuse("a tensor map with an interleaved layout");
}

// All of the map but its box.
TensorMap map_of(const TensorDescription& tensor) {
  require(tensor.rank >= 1 && tensor.rank <= ptx::kMostTensorAxes);
  require(tensor.extents != nullptr && tensor.strides != nullptr && tensor.steps != nullptr);
  check_modelled(tensor);
  TensorMap map{.address = checked_tensor_address(tensor.address),
                .last_axis = static_cast<uint8_t>(tensor.rank - 1),
                .element = kTensorElements[tensor.type],
                .swizzle = static_cast<uint8_t>(tensor.swizzle),
                .fills_nan = tensor.fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA};
  require(static_cast<unsigned>(tensor.promotion) <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  require(tensor.fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
          (map.fills_nan != 0 && type_of(map.element).is_float()));
  for (uint32_t axis = 0; axis < tensor.rank; ++axis) {
    require(tensor.extents[axis] >= 1 && tensor.extents[axis] <= kLongestTensorAxis);
    require(tensor.steps[axis] >= 1 && tensor.steps[axis] <= kLongestTensorStep);
    map.extents[axis] = static_cast<uint32_t>(tensor.extents[axis]);
    map.steps[axis] = tensor.steps[axis];
    if (axis == 0) continue;
    const uint64_t stride = map.strides[axis - 1] = tensor.strides[axis - 1];
    require(stride % ptx::kBulkStep == 0 && stride < kTensorStrideLimit);
  }
  return map;
}

uint16_t checked_box_axis(cuuint32_t length) {
  require(length >= 1 && length <= kLongestBoxAxis);
  return length;
}

void check_and_store(const TensorMap& map, CUtensorMap* result) {
  const uint32_t row = map.box[0] * type_of(map.element).bytes;
  require(row % ptx::kBulkStep == 0);
  require(map.swizzle == 0 || row <= ptx::span_of_swizzle(map.swizzle));
  require(std::cmp_less_equal(bytes_of_box(map) / map.steps[0],
                              settled_gpu().shared_bytes_per_multiprocessor));
  std::memcpy(static_cast<void*>(result), &map, sizeof map);
}

}  // namespace

HEDDLE_EXPORT CUresult cuTensorMapEncodeTiled(
    CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
    const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
    const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
    CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driver_call(__func__, kContext, CallType::kLocal, [&] {
    check_place_of(result);
    require(box != nullptr);
    TensorMap map = map_of(
        {type, rank, address, extents, strides, steps, interleave, swizzle, promotion, fill});
    for (uint32_t axis = 0; axis < rank; ++axis) map.box[axis] = checked_box_axis(box[axis]);
    check_and_store(map, result);
  });
}

HEDDLE_EXPORT CUresult cuTensorMapEncodeIm2col(
    CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
    const cuuint64_t* extents, const cuuint64_t* strides, const int* lower, const int* upper,
    cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
    CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  return driver_call(__func__, kContext, CallType::kLocal, [&] {
    check_place_of(result);
    require(rank >= 3 && lower != nullptr && upper != nullptr);
    require(pixels >= 1 && pixels <= kMostBoxPixels);
    TensorMap map = map_of(
        {type, rank, address, extents, strides, steps, interleave, swizzle, promotion, fill});
    map.box[0] = checked_box_axis(channels);
    map.pixels = pixels;
    // The axes of pixels share 16 bits for each corner.
    const int limit = 1 << (16 / (rank - 2) - 1);
    for (uint32_t axis = 0; axis + 2 < rank; ++axis) {
      require(std::min(lower[axis], upper[axis]) >= -limit);
      require(std::max(lower[axis], upper[axis]) < limit);
      require(static_cast<int64_t>(extents[axis + 1]) + upper[axis] > lower[axis]);
      map.lower_corner[axis] = static_cast<int16_t>(lower[axis]);
      map.upper_corner[axis] = static_cast<int16_t>(upper[axis]);
    }
    check_and_store(map, result);
  });
}

HEDDLE_EXPORT CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return driver_call(__func__, kContext, CallType::kLocal, [&] {
    check_place_of(map);
    require(address != nullptr);
    map->opaque[offsetof(TensorMap, address) / sizeof(uint64_t)] = checked_tensor_address(address);
  });
}
