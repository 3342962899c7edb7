#include "sim/protocol/json.hpp"

namespace heddle::sim::json {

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
