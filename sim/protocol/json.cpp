#include "sim/protocol/json.hpp"

#include <algorithm>
#include <boost/algorithm/hex.hpp>

namespace heddle::sim::json {
namespace {

void spell_out_bytes(Value& value) {
  if (value.is_structured()) {
    for (Value& element : value) spell_out_bytes(element);
  } else if (value.is_string() && !is_utf8(value.get_ref<const std::string&>())) {
    value = {{"hex", boost::algorithm::hex_lower(value.get<std::string>())}};
  }
}

}  // namespace

bool is_utf8(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return true;
  const Value value = text;
  return value.dump(-1, ' ', false, Value::error_handler_t::ignore) == print(value, -1);
}

std::string text_in(const Value& json, const std::string& place) {
  if (json.is_string()) return json.get<std::string>();
  require(json.contains("hex") && json["hex"].is_string(), place, "text");
  try {
    return boost::algorithm::unhex(json["hex"].get<std::string>());
  } catch (const boost::algorithm::hex_decode_error&) {
    throw InputError(place + ".hex should be two hexadecimal digits for each byte");
  }
}

std::string print_exactly(Value value) {
  spell_out_bytes(value);
  return print(value, -1);
}

std::string print(const Value& value, int indent) {
  return value.dump(indent, ' ', false, Value::error_handler_t::replace);
}

Value parse(std::string_view text) {
  // The parser does not recurse, and we follow a value only as deep as our own structs go.
  try {
    return Value::parse(text);
  } catch (const Value::exception& error) {
    const std::string_view message = error.what();
    throw InputError("it is not JSON: " + std::string(message.substr(message.find(']') + 2, 200)));
  }
}

void require_format(const Value& file, uint64_t newest) {
  require(file.is_object() && file.contains("format"), "", "an object with a \"format\" number");
  uint64_t format = 0;
  decode(file["format"], format, "format");
  if (format == 0 || format > newest) {
    throw InputError("it has format " + std::to_string(format) + ", and this Heddle reads up to " +
                     std::to_string(newest) + ". Use the version that wrote it, or a later one");
  }
}

}  // namespace heddle::sim::json
