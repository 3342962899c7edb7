#include "runtime/io/elements.hpp"

#include <cuda_fp16.h>

#include <algorithm>

namespace heddle::runtime {
namespace {

template <typename Stored, typename Kept>
void convert_element(const char* from, char* to) {
  Stored value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  const auto kept = static_cast<Kept>(value);
  std::memcpy(to, &kept, sizeof kept);
}

struct Conversion {
  size_t stored_bytes;
  DType dtype;
  bool is_copy;
  void (*convert)(const char* from, char* to);
};

template <typename Stored, typename Kept = float>
constexpr Conversion kConversion = {sizeof(Stored), DTypeOf<Kept>::value,
                                    std::is_same_v<Stored, Kept>, convert_element<Stored, Kept>};

// By StoredType.
constexpr std::array kConversions = {kConversion<float>,
                                     kConversion<double>,
                                     kConversion<__half>,
                                     kConversion<uint8_t>,
                                     kConversion<int32_t, int32_t>,
                                     kConversion<int8_t>,
                                     kConversion<int64_t, int64_t>,
                                     kConversion<uint8_t>};

int64_t column_major_place(int64_t index, const Shape& shape) {
  int64_t place = 0;
  for (int axis = shape.rank(); axis-- > 0; index /= shape[axis]) {
    place = place * shape[axis] + index % shape[axis];
  }
  return place;
}

}  // namespace

StoredArray read_elements(const FileContents& file, ByteReader& reader,
                          const StoredLayout& layout) {
  const Conversion& conversion = kConversions.at(static_cast<size_t>(layout.type));
  Type type = {.dtype = conversion.dtype};
  try {
    type.shape = layout.extents;
  } catch (const InvalidArgument& error) {
    reader.fail(error.what());
  }
  const size_t width = conversion.stored_bytes;
  const std::string_view bytes =
      reader.take(type.shape.size() * width, text("an array of the shape ", type.shape));
  if (conversion.is_copy && !layout.big_endian && !layout.column_major) {
    return {type, {file, bytes.data()}};
  }

  const auto converted = std::make_shared<std::string>(type.bytes(), '\0');
  for (int64_t index = 0; index < type.shape.size(); ++index) {
    const int64_t place = layout.column_major ? column_major_place(index, type.shape) : index;
    std::array<char, sizeof(int64_t)> element{};
    bytes.copy(element.data(), width, place * width);
    if (layout.big_endian) std::reverse(element.begin(), element.begin() + width);
    conversion.convert(element.data(), converted->data() + index * size_of(type.dtype));
  }
  return {type, {converted, converted->data()}};
}

}  // namespace heddle::runtime
