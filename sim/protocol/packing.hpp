// Packs a long list of structs of numbers into one JSON string. As JSON objects, a timeline's
// events would take longer to send than to record. The structs list their fields as json.hpp
// describes.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

namespace heddle::sim {

struct Packer {
  std::string text;

  void operator()(const char* /*name*/, auto number) {
    text += std::to_string(static_cast<uint64_t>(number));
    text += ' ';
  }
  void operator()(const char* name, const std::vector<uint32_t>& numbers) {
    (*this)(name, numbers.size());
    for (const uint32_t number : numbers) (*this)(name, number);
  }
};

struct Unpacker {
  char* rest;

  template <typename Number>
  void operator()(const char* /*name*/, Number& number) {
    number = static_cast<Number>(std::strtoull(rest, &rest, 10));
  }
  void operator()(const char* name, std::vector<uint32_t>& numbers) {
    numbers.resize(std::strtoull(rest, &rest, 10));
    for (uint32_t& number : numbers) (*this)(name, number);
  }
};

// Serves both directions, as `fields` does: a list with elements is written, and an empty one is
// read.
template <typename T>
void packed_field(auto& field, const char* name, std::vector<T>& list) {
  Packer packer;
  packer(name, list.size());
  for (T& element : list) fields(packer, element);
  field(name, packer.text);
  if (!list.empty()) return;
  Unpacker unpacker = {packer.text.data()};
  size_t size = 0;
  unpacker(name, size);
  list.resize(size);
  for (T& element : list) fields(unpacker, element);
}

}  // namespace heddle::sim
