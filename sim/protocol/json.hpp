// JSON for plain structs. A struct takes part through a function that lists its fields once:
//
//   void fields(auto& field, Point& point) { field("x", point.x); field("y", point.y); }
//
// Reading leaves absent fields as they are, ignores unknown ones, and names the place of any value
// of the wrong type. This header is slow to compile: include it only where JSON is made or read.
#pragma once

#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "heddle/report.hpp"
#include "sim/base/input_error.hpp"
#include "sim/protocol/verdict.hpp"

namespace heddle {

void fields(auto& field, Frame& frame) {
  field("function", frame.function);
  field("file", frame.file);
  field("line", frame.line);
  field("module", frame.module);
  field("offset", frame.offset);
  field("library", frame.library);
}

void fields(auto& field, Site& site) {
  field("who", site.who);
  field("what", site.what);
  field("file", site.file);
  field("line", site.line);
  field("function", site.function);
  field("stack", site.stack);
}

void fields(auto& field, Background& background) {
  field("message", background.message);
  field("sites", background.sites);
}

void fields(auto& field, Finding& finding) {
  field("kind", finding.kind);
  field("cause", finding.cause);
  field("message", finding.message);
  field("test", finding.test);
  field("execution", finding.execution);
  field("occurrences", finding.occurrences);
  field("trace_hash", finding.trace_hash);
  field("preemptions", finding.preemptions);
  field("replay", finding.replay);
  field("replay_file", finding.replay_file);
  field("sites", finding.sites);
  field("background", finding.background);
  field("last_steps", finding.last_steps);
  field("output", finding.output);
  field("suppressed_by", finding.suppressed_by);
}

}  // namespace heddle

namespace heddle::sim::json {

using Value = nlohmann::ordered_json;

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <typename T>
Value encode(const T& value) {
  if constexpr (std::is_same_v<T, Verdict>) {
    return name_of(value);
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<std::underlying_type_t<T>>(value);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (kIs<T, std::optional>) {
    return value ? encode(*value) : Value();
  } else if constexpr (kIs<T, std::vector>) {
    Value array = Value::array();
    for (const auto& element : value) array.push_back(encode(element));
    return array;
  } else {
    Value object = Value::object();
    auto write = [&](const char* name, const auto& field) {
      if (Value encoded = encode(field); !encoded.is_null()) object[name] = std::move(encoded);
    };
    fields(write, const_cast<T&>(value));
    return object;
  }
}

inline void require(bool holds, const std::string& place, const char* expected) {
  if (!holds)
    throw InputError((place.empty() ? "the top level" : place) + " should be " + expected);
}

// A string, or the bytes that `print_exactly` wrote in place of one.
std::string text_in(const Value& json, const std::string& place);

template <typename T>
void decode(const Value& json, T& value, const std::string& place = "") {
  if constexpr (std::is_same_v<T, Verdict>) {
    const auto verdict = json.is_string() ? verdict_named(json.get<std::string>()) : std::nullopt;
    require(verdict.has_value(), place, "pass, fail, inconclusive or skipped");
    value = *verdict;
  } else if constexpr (std::is_enum_v<T>) {
    std::underlying_type_t<T> number = 0;
    decode(json, number, place);
    value = static_cast<T>(number);
  } else if constexpr (std::is_same_v<T, bool>) {
    require(json.is_boolean(), place, "true or false");
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    require(json.is_number_unsigned() &&
                json.get<uint64_t>() <= static_cast<uint64_t>(std::numeric_limits<T>::max()),
            place, "a whole number, not negative and not too large");
    value = json.get<T>();
  } else if constexpr (std::is_floating_point_v<T>) {
    require(json.is_number(), place, "a number");
    value = json.get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = text_in(json, place);
  } else if constexpr (kIs<T, std::optional>) {
    if (!json.is_null()) decode(json, value.emplace(), place);
  } else if constexpr (kIs<T, std::vector>) {
    require(json.is_array(), place, "a list");
    value.resize(json.size());
    for (size_t index = 0; index < value.size(); ++index) {
      decode(json[index], value[index], place + "[" + std::to_string(index) + "]");
    }
  } else {
    require(json.is_object(), place, "an object");
    auto read = [&](const char* name, auto& field) {
      const auto found = json.find(name);
      if (found != json.end()) decode(*found, field, place.empty() ? name : place + "." + name);
    };
    fields(read, value);
  }
}

// Bytes that are not UTF-8 become U+FFFD. An `indent` of -1 gives one line.
std::string print(const Value& value, int indent);
// On one line, and with no byte lost: a string that is not UTF-8 becomes {"hex": "e9"}.
std::string print_exactly(Value value);
bool is_utf8(const std::string& text);
// Throws an InputError that gives the line and column.
Value parse(std::string_view text);
// Throws unless the file's "format" is one that this version reads.
void require_format(const Value& file, uint64_t newest);

}  // namespace heddle::sim::json
