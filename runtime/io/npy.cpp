#include "runtime/io/npy.hpp"

#include <algorithm>

#include "runtime/io/elements.hpp"
#include "runtime/operators/attributes.hpp"

namespace heddle::runtime {
namespace {

constexpr size_t kLargestNpyFile = size_t{64} << 30;
constexpr std::string_view kNpyMagic = "\x93NUMPY";
// By StoredType.
constexpr std::array<std::string_view, 8> kTypeCodes = {"f4", "f8", "f2", "u1",
                                                        "i4", "i1", "i8", "b1"};

// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }
std::string_view header_value(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t begin = colon == header.npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (begin == header.npos) reject("the header has no '", key, "'");
  const std::string_view rest = header.substr(begin);
  if (rest[0] == '\'' || rest[0] == '"') return rest.substr(1, rest.find(rest[0], 1) - 1);
  return rest.substr(0, rest[0] == '(' ? rest.find(')') + 1 : rest.find_first_of(",}"));
}

StoredLayout layout_in(std::string_view header) {
  const std::string_view type = header_value(header, "descr");
  const auto* code = std::ranges::find(kTypeCodes, type.substr(type.empty() ? 0 : 1));
  if (code == kTypeCodes.end() || type.find_first_of("<>|=") != 0) {
    reject("the element type ", printable(type), " is not supported; save it as float32");
  }
  const Attributes values = {{"shape", std::string(header_value(header, "shape"))},
                             {"fortran_order", std::string(header_value(header, "fortran_order"))}};
  if (!values.word("shape").starts_with('(')) reject("the shape is not a tuple");
  return {static_cast<StoredType>(code - kTypeCodes.begin()), values.integers("shape"),
          type[0] == '>', values.flag("fortran_order", false)};
}

}  // namespace

StoredArray parse_npy(std::string bytes) {
  const FileContents contents = std::make_shared<const std::string>(std::move(bytes));
  if (!contents->starts_with(kNpyMagic)) reject_foreign(*contents, "a NumPy .npy file");
  ByteReader reader(*contents);
  reader.take(kNpyMagic.size(), "the signature");
  const int version = reader.number<uint16_t>("the version") & 0xFF;
  if (version < 1 || version > 3) reader.fail("the version ", version, " is not supported");
  const uint32_t length = version == 1 ? reader.number<uint16_t>("the header's length")
                                       : reader.number<uint32_t>("the header's length");
  const std::string_view header = reader.take(length, "the header");
  StoredLayout layout;
  try {
    layout = layout_in(header);
  } catch (const InvalidArgument& error) {
    reader.fail(printable(error.what()));
  }
  StoredArray array = read_elements(contents, reader, layout);
  if (reader.left() != 0) {
    reject("at offset ", reader.offset(), ", ", reader.left(), " bytes follow the array's end");
  }
  return array;
}

StoredArray load_npy(const std::string& path) {
  return parse_file(path, kLargestNpyFile, parse_npy);
}

std::string npy_header(const Type& type) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPreamble = kNpyMagic.size() + 4;
  std::string fields = text("{'descr': '<", type.dtype == DType::kFloat32 ? "f" : "i",
                            size_of(type.dtype), "', 'fortran_order': False, 'shape': (");
  for (const int64_t extent : type.shape) fields += text(extent, ", ");
  fields += "), }";
  fields.append(kAlignment - 1 - (kPreamble + fields.size()) % kAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(fields.size() & 0xFF),
                                          static_cast<char>(fields.size() >> 8)};
  return text(kNpyMagic, version_and_length, fields);
}

void save_npy(const std::string& path, const Array& array) {
  array.wait();
  std::string contents = npy_header(array.type());
  const size_t header = contents.size();
  contents.resize(header + array.type().bytes());
  array.read_bytes(std::as_writable_bytes(std::span(contents).subspan(header)));
  write_file(path, contents);
}

}  // namespace heddle::runtime
