// An operator's attributes, named and spelled as in MXNet's symbol JSON: every value is a string.
//
// Tuples may be "(3,3)", "[3, 3]", "(3L, 3L)" or "3"; flags "True", "false", "1" or "0". "None"
// counts as absent. A getter throws InvalidArgument, naming the attribute, for a bad value or a
// missing one that has no default.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/array/shape.hpp"

namespace heddle::runtime {

class Attributes {
 public:
  using Map = std::map<std::string, std::string, std::less<>>;

  Attributes() = default;
  Attributes(std::initializer_list<Map::value_type> values) : values_(values) {}

  void set(const std::string& name, std::string value) { values_[name] = std::move(value); }
  const Map& all() const { return values_; }
  bool has(std::string_view name) const { return find(name) != nullptr; }
  // For the few that mean one thing when left out, and another as "None".
  bool is_none(std::string_view name) const { return values_.contains(name) && !has(name); }

  std::string word(std::string_view name, std::optional<std::string_view> fallback = {}) const;
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  float real(std::string_view name, std::optional<float> fallback = {}) const;
  bool flag(std::string_view name, bool fallback) const;
  // Empty if absent.
  Extents integers(std::string_view name) const;
  // For tuples such as "(None, 2)".
  std::vector<std::optional<int64_t>> optional_integers(std::string_view name) const;
  // The position of the value among `words`; 0 if absent.
  size_t choice(std::string_view name, std::initializer_list<std::string_view> words) const;

 private:
  const std::string* find(std::string_view name) const;

  Map values_;
};

// Digits enough to give the same float back.
std::string attribute_text(float value);

}  // namespace heddle::runtime
