#include "sim/protocol/compilation.hpp"

#include <nlohmann/json.hpp>

namespace heddle::sim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompilerInput, name, bytes, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileRequest, library, links, completes, options, inputs,
                                   name_expressions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileReply, status, products, failures, lowered_names,
                                   architectures)

namespace {

// MessagePack's strings may hold any bytes, and JSON's may not.
std::string as_message_pack(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_msgpack(value, bytes);
  return bytes;
}

}  // namespace

std::string encode(const CompileRequest& request) {
  return as_message_pack(request);
}

std::string encode(const CompileReply& reply) {
  return as_message_pack(reply);
}

CompileRequest decode_compile_request(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes);
}

CompileReply decode_compile_reply(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes);
}

}  // namespace heddle::sim
