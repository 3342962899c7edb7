// heddle::Options as options of `heddle check`, so that one parser judges both.
#pragma once

#include <string>
#include <type_traits>

#include "sim/protocol/options.hpp"

namespace heddle::sim::client {

template <typename Value>
std::string text_of(const Value& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    return value;
  } else if constexpr (std::is_same_v<Value, bool>) {
    return value ? "true" : "false";
  } else {
    return std::to_string(value);
  }
}

// One argument a line. A member of heddle::Options sets the option whose row has a member of the
// same name. This is a template so that it can ask which members there are.
std::string to_arguments(const auto& options) {
  std::string text;
  const auto add = [&](const char* flag, const auto& value) {
    text += std::string(flag) + "=" + text_of(value) + "\n";
  };
#define HEDDLE_ARGUMENT(type, member, initial, flag, ...) \
  if constexpr (requires { options.member; }) {           \
    if (options.member) add(flag, *options.member);       \
  }
  HEDDLE_MACHINE_OPTIONS(HEDDLE_ARGUMENT)
  HEDDLE_SEARCH_OPTIONS(HEDDLE_ARGUMENT)
  HEDDLE_WORKER_OPTIONS(HEDDLE_ARGUMENT)
  HEDDLE_COMMAND_OPTIONS(HEDDLE_ARGUMENT)
#undef HEDDLE_ARGUMENT
  // This one is a list of names here, and a set of bits in its row.
  for (const std::string& kind : options.ignore) add("--ignore", kind);
  return text;
}

}  // namespace heddle::sim::client
