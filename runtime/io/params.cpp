#include "runtime/io/params.hpp"

#include <map>
#include <set>

#include "runtime/io/elements.hpp"

namespace heddle::runtime {
namespace {

constexpr size_t kLargestParamsFile = size_t{64} << 30;
constexpr uint64_t kMostArrays = 1'000'000;
constexpr std::string_view kListMagic("\x12\1\0\0\0\0\0\0", 8);
// An array of the oldest layout begins with its rank instead.
constexpr uint32_t kLayout1 = 0xF993FAC8;
constexpr uint32_t kLayout2 = 0xF993FAC9;
constexpr uint32_t kLayout3 = 0xF993FACA;

StoredArray read_array(const FileContents& file, ByteReader& reader) {
  const auto first = reader.number<uint32_t>("an array's header");
  const bool is_oldest = first < kLayout1 || first > kLayout3;
  if ((first == kLayout2 || first == kLayout3) && reader.number<int32_t>("a storage type") != 0) {
    reader.fail("an array is not dense, and sparse ones are not supported");
  }
  const int64_t rank = is_oldest ? int64_t{first} : reader.number<int32_t>("a rank");
  // The record of an array that holds nothing ends here.
  if (rank == (first == kLayout3 ? -1 : 0)) return {{Shape{0}}, file};
  if (rank < 0 || rank > Shape::kMaxRank) {
    reader.fail("an array claims ", rank, " dimensions, and the limit is ", Shape::kMaxRank);
  }
  StoredLayout layout;
  for (int64_t axis = 0; axis < rank; ++axis) {
    layout.extents.push_back(is_oldest ? int64_t{reader.number<uint32_t>("an extent")}
                                       : reader.number<int64_t>("an extent"));
  }
  reader.take(2 * sizeof(int32_t), "a device");
  const auto type = reader.number<uint32_t>("an element type");
  if (type > static_cast<uint32_t>(StoredType::kBool)) {
    reader.fail("the element type ", type, " is not supported");
  }
  layout.type = static_cast<StoredType>(type);
  return read_elements(file, reader, layout);
}

void read_names(ByteReader& reader, std::vector<NamedArray>& arrays) {
  const auto count = reader.number<uint64_t>("the number of names");
  if (count == 0) return;
  if (count != arrays.size()) {
    reader.fail("there are ", count, " names for ", arrays.size(), " arrays");
  }
  std::set<std::string_view> seen;
  for (NamedArray& array : arrays) {
    std::string_view name = reader.take(reader.number<uint64_t>("a name's length"), "a name");
    if (name.starts_with("arg:") || name.starts_with("aux:")) name.remove_prefix(4);
    if (!seen.insert(name).second) reader.fail("a second array is named \"", printable(name), "\"");
    array.name = name;
  }
}

std::string describe_names(const std::vector<NamedArray>& arrays) {
  if (arrays.empty() || arrays[0].name.empty()) return "the file names no array";
  return text("the file has names such as \"", printable(arrays[0].name), "\"");
}

}  // namespace

std::vector<NamedArray> parse_params(std::string bytes) {
  const FileContents contents = std::make_shared<const std::string>(std::move(bytes));
  if (!contents->starts_with(kListMagic)) reject_foreign(*contents, "an MXNet .params file");
  ByteReader reader(*contents);
  reader.take(2 * sizeof(uint64_t), "the header");
  const auto count = reader.number<uint64_t>("the number of arrays");
  if (count > kMostArrays) {
    reader.fail("it claims ", count, " arrays, and the limit is ", kMostArrays);
  }
  std::vector<NamedArray> arrays;
  while (arrays.size() < count) arrays.push_back({"", read_array(contents, reader)});
  read_names(reader, arrays);
  return arrays;
}

std::vector<NamedArray> load_params(const std::string& path) {
  return parse_file(path, kLargestParamsFile, parse_params);
}

void set_parameters(Block& block, const std::vector<NamedArray>& arrays, Runtime& runtime,
                    Device device) {
  std::map<std::string_view, const StoredArray*> by_name;
  for (const auto& [name, array] : arrays) by_name[name] = &array;
  const std::vector<ParameterPtr> parameters = block.parameters();
  std::set<std::string_view> seen;
  for (const ParameterPtr& parameter : parameters) {
    const std::string name = printable(parameter->name());
    if (!seen.insert(parameter->name()).second) {
      reject("two parameters of the block are named ", name, "; set each by itself");
    }
    const auto found = by_name.find(parameter->name());
    if (found == by_name.end()) {
      reject("there are no weights for the node ", name, ": ", describe_names(arrays));
    }
    parameter->check_shape(found->second->type.shape);
  }
  for (const ParameterPtr& parameter : parameters) {
    parameter->set(by_name[parameter->name()]->to_device(runtime, device));
  }
}

}  // namespace heddle::runtime
