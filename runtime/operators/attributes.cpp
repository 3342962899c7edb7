#include "runtime/operators/attributes.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/base/error.hpp"

namespace heddle::runtime {
namespace {

std::string_view trimmed(std::string_view value) {
  const size_t first = value.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return value.substr(first, value.find_last_not_of(" \t") - first + 1);
}

[[noreturn]] void refuse_value(std::string_view name, std::string_view value,
                               std::string_view expected) {
  reject("the attribute ", name, " should be ", expected, ", and is \"", value.substr(0, 80), "\"");
}

template <typename Number>
std::optional<Number> parse_number(std::string_view digits) {
  digits = trimmed(digits);
  if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2 wrote long integers so.
  Number number{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

template <typename Value>
Value or_missing(std::string_view name, const std::optional<Value>& fallback) {
  if (!fallback) reject("the attribute ", name, " is missing");
  return *fallback;
}

}  // namespace

const std::string* Attributes::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() || found->second == "None" ? nullptr : &found->second;
}

std::string Attributes::word(std::string_view name,
                             std::optional<std::string_view> fallback) const {
  const std::string* value = find(name);
  return value != nullptr ? *value : std::string(or_missing(name, fallback));
}

int64_t Attributes::integer(std::string_view name, std::optional<int64_t> fallback) const {
  const std::string* value = find(name);
  if (value == nullptr) return or_missing(name, fallback);
  const auto number = parse_number<int64_t>(*value);
  if (!number) refuse_value(name, *value, "a whole number");
  return *number;
}

float Attributes::real(std::string_view name, std::optional<float> fallback) const {
  const std::string* value = find(name);
  if (value == nullptr) return or_missing(name, fallback);
  const auto number = parse_number<double>(*value);
  if (!number) refuse_value(name, *value, "a number");
  return static_cast<float>(*number);
}

bool Attributes::flag(std::string_view name, bool fallback) const {
  const std::string* value = find(name);
  if (value == nullptr) return fallback;
  if (*value == "True" || *value == "true" || *value == "1") return true;
  if (*value == "False" || *value == "false" || *value == "0") return false;
  refuse_value(name, *value, "True or False");
}

std::vector<std::optional<int64_t>> Attributes::optional_integers(std::string_view name) const {
  std::vector<std::optional<int64_t>> numbers;
  const std::string* value = find(name);
  if (value == nullptr) return numbers;
  std::string_view rest = trimmed(*value);
  if ((rest.starts_with('(') && rest.ends_with(')')) ||
      (rest.starts_with('[') && rest.ends_with(']'))) {
    rest = trimmed(rest.substr(1, rest.size() - 2));
  }
  while (!rest.empty()) {
    const size_t comma = std::min(rest.find(','), rest.size());
    const std::string_view item = trimmed(rest.substr(0, comma));
    numbers.push_back(parse_number<int64_t>(item));
    if (!numbers.back() && item != "None") refuse_value(name, *value, "a tuple of whole numbers");
    rest = trimmed(rest.substr(std::min(comma + 1, rest.size())));
  }
  return numbers;
}

Extents Attributes::integers(std::string_view name) const {
  Extents numbers;
  for (const auto& number : optional_integers(name)) {
    if (!number) refuse_value(name, *find(name), "a tuple of whole numbers");
    numbers.push_back(*number);
  }
  return numbers;
}

size_t Attributes::choice(std::string_view name,
                          std::initializer_list<std::string_view> words) const {
  const std::string* value = find(name);
  if (value == nullptr) return 0;
  const auto* found = std::find(words.begin(), words.end(), *value);
  if (found != words.end()) return static_cast<size_t>(found - words.begin());
  std::string listed;
  for (const std::string_view word : words) listed += text(listed.empty() ? "" : " or ", word);
  refuse_value(name, *value, listed);
}

std::string attribute_text(float value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

}  // namespace heddle::runtime
