// Small files of the three formats, built byte by byte.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle::test {

template <typename... Numbers>
std::string bytes_of(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

// An array's record in layout 2, up to its elements.
inline std::string array_header(const std::vector<int64_t>& extents, int32_t type = 0) {
  std::string bytes = bytes_of(0xF993FAC9U, 0, static_cast<int32_t>(extents.size()));
  for (const int64_t extent : extents) bytes += bytes_of(extent);
  return bytes + bytes_of(1, 0, type);
}

inline std::string params_file(const std::vector<std::string>& records,
                               const std::vector<std::string>& names = {}) {
  std::string bytes = bytes_of(0x112UL, 0UL, records.size());
  for (const std::string& record : records) bytes += record;
  bytes += bytes_of(names.size());
  for (const std::string& name : names) bytes += bytes_of(name.size()) + name;
  return bytes;
}

inline std::string npy_file(const std::string& type, const std::string& shape,
                            const std::string& elements, bool fortran = false) {
  const std::string header = "{'descr': '" + type +
                             "', 'fortran_order': " + (fortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY" + bytes_of(uint16_t{1}, static_cast<uint16_t>(header.size())) + header +
         elements;
}

// One fully connected layer of two units.
inline constexpr const char* kLayer = R"({
  "nodes": [
    {"op": "null", "name": "data", "inputs": []},
    {"op": "null", "name": "fc_weight", "inputs": []},
    {"op": "FullyConnected", "name": "fc", "attrs": {"num_hidden": "2", "no_bias": "True"},
     "inputs": [[0, 0, 0], [1, 0, 0]]}
  ],
  "arg_nodes": [0, 1],
  "heads": [[2, 0, 0]]
})";

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace heddle::test
