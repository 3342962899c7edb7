#include "runtime/io/symbol_json.hpp"

#include <nlohmann/json.hpp>

#include "runtime/io/file.hpp"

namespace heddle::runtime {
namespace {

using Json = nlohmann::json;

constexpr size_t kLargestSymbolFile = size_t{64} << 20;
// Of brackets. Each loop within a loop takes four more.
constexpr int kDeepestNesting = 64;

const Json& member(const Json& object, const char* key, Json::value_t type) {
  const auto found = object.find(key);
  if (found == object.end() || found->type() != type) {
    reject("\"", key, "\" is missing, or is no ", Json(type).type_name());
  }
  return *found;
}

std::string string_member(const Json& object, const char* key) {
  return member(object, key, Json::value_t::string).get<std::string>();
}

// Each is [node, output] or [node, output, version].
std::vector<Symbol::Entry> read_entries(const Json& object, const char* key) {
  std::vector<Symbol::Entry> entries;
  for (const Json& entry : member(object, key, Json::value_t::array)) {
    if (!entry.is_array() || entry.size() < 2 || !entry[0].is_number_unsigned() ||
        !entry[1].is_number_unsigned()) {
      reject("\"", key, "\" holds ", printable(entry.dump()), " in place of [node, output]");
    }
    entries.push_back({entry[0].get<size_t>(), entry[1].get<size_t>()});
  }
  return entries;
}

// Old files have the operator's own under "param", and the user's notes beside them under "attr".
Attributes read_attributes(const Json& node) {
  Attributes attributes;
  for (const char* key : {"attr", "param", "attrs"}) {
    if (!node.contains(key)) continue;
    for (const auto& [name, value] : member(node, key, Json::value_t::object).items()) {
      // MXNet writes only strings, and people who edit a file do not.
      attributes.set(name, value.is_string() ? value.get<std::string>()
                           : value.is_null() ? "None"
                                             : value.dump());
    }
  }
  return attributes;
}

// Up to MXNet 0.8, the moving statistics of a batch norm were not nodes.
Symbol with_moving_statistics(Symbol old) {
  Symbol symbol = {.outputs = std::move(old.outputs)};
  std::vector<size_t> renumbered;
  for (Symbol::Node& node : old.nodes) {
    for (Symbol::Entry& input : node.inputs) input.node = renumbered[input.node];
    if (node.op.find("BatchNorm") != std::string::npos && node.inputs.size() == 3) {
      node.inputs.push_back(symbol.variable(node.name + "_moving_mean"));
      node.inputs.push_back(symbol.variable(node.name + "_moving_var"));
    }
    renumbered.push_back(symbol.nodes.size());
    symbol.nodes.push_back(std::move(node));
  }
  for (Symbol::Entry& output : symbol.outputs) output.node = renumbered[output.node];
  return symbol;
}

Symbol read_graph(const Json& graph) {
  Symbol symbol;
  for (const Json& source : member(graph, "nodes", Json::value_t::array)) {
    Symbol::Node& node = symbol.nodes.emplace_back();
    try {
      node.name = string_member(source, "name");
      node.op = string_member(source, "op");
      node.attributes = read_attributes(source);
      node.inputs = read_entries(source, "inputs");
      if (!source.contains("subgraphs")) continue;
      for (const Json& subgraph : member(source, "subgraphs", Json::value_t::array)) {
        node.subgraphs.push_back(read_graph(subgraph));
      }
    } catch (const InvalidArgument& error) {
      reject("node ", symbol.nodes.size() - 1, " (", printable(node.name), "): ", error.what());
    }
  }
  symbol.outputs = read_entries(graph, "heads");
  symbol.validate();
  return with_moving_statistics(std::move(symbol));
}

// The parser would spend 40 bytes on each bracket, and what follows it recurses.
void check_nesting(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (size_t offset = 0; offset < json.size(); ++offset) {
    const char letter = json[offset];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      if (letter == '\\') ++offset;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if ((letter == '[' || letter == '{') && ++depth > kDeepestNesting) {
      reject("at offset ", offset, ", brackets are nested more than ", kDeepestNesting, " deep");
    }
  }
}

Json parse_json(std::string_view json) {
  try {
    return Json::parse(json, nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    std::string_view message = error.what();
    message.remove_prefix(message.find(' ') + 1);  // The library's number for the error.
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    if (syntax == nullptr) reject(printable(message));
    if (syntax->byte > json.size()) reject("at offset ", json.size(), ", the file is cut short");
    reject("at offset ", syntax->byte - 1, ", ", printable(message));
  }
}

}  // namespace

Symbol parse_symbol(std::string_view json) {
  const size_t start = json.find_first_not_of(" \t\r\n", json.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  if (start == json.npos || (json[start] != '{' && json[start] != '/')) {
    reject_foreign(json, "an MXNet symbol");
  }
  check_nesting(json);
  const Json graph = parse_json(json);
  if (!graph.contains("nodes")) reject("this is JSON, and no MXNet symbol: it has no \"nodes\"");
  return read_graph(graph);
}

Symbol load_symbol(const std::string& path) {
  return parse_file(path, kLargestSymbolFile, parse_symbol);
}

}  // namespace heddle::runtime
