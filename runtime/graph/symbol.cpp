#include "runtime/graph/symbol.hpp"

#include "runtime/base/error.hpp"

namespace heddle::runtime {
namespace {

std::string_view bare_name(std::string_view name) {
  for (const std::string_view suffix : {"_output", "_fwd"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

size_t find_node(const Symbol& symbol, const std::string& name) {
  const std::string_view bare = bare_name(name);
  const std::string suffix = text("_", bare);
  // From the strictest way to match to the loosest.
  std::array<std::vector<size_t>, 3> matches;
  for (size_t index = 0; index < symbol.nodes.size(); ++index) {
    const std::string& candidate = symbol.nodes[index].name;
    if (candidate == name) matches[0].push_back(index);
    if (bare_name(candidate) == bare) matches[1].push_back(index);
    if (bare_name(candidate).ends_with(suffix)) matches[2].push_back(index);
  }
  for (const std::vector<size_t>& found : matches) {
    if (found.size() == 1) return found[0];
    if (found.empty()) continue;
    reject("\"", name, "\" could be ", symbol.nodes[found[0]].name, " or ",
           symbol.nodes[found[1]].name);
  }
  reject("the symbol has no node \"", name, "\"");
}

}  // namespace

Symbol::Entry Symbol::variable(std::string name, Attributes attributes) {
  return add("null", std::move(name), {}, std::move(attributes));
}

Symbol::Entry Symbol::add(std::string op, std::string name, std::vector<Entry> inputs,
                          Attributes attributes) {
  nodes.push_back({std::move(op), std::move(name), std::move(attributes), std::move(inputs)});
  return {nodes.size() - 1};
}

void Symbol::validate() const {
  for (size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    for (const Entry& input : node.inputs) {
      if (input.node < index) continue;
      reject("node ", index, " (", node.name, ") takes an input from node ", input.node,
             input.node < nodes.size() ? ", which does not come before it: is there a cycle?"
                                       : ", which does not exist");
    }
    if (node.is_variable() != node.inputs.empty()) {
      reject("node ", index, " (", node.name, ") ",
             node.is_variable() ? "is a variable, and has inputs" : "has no inputs");
    }
    for (const Symbol& subgraph : node.subgraphs) subgraph.validate();
  }
  if (outputs.empty()) reject("the symbol has no outputs");
  for (const Entry& output : outputs) {
    if (output.node >= nodes.size()) reject("the output node ", output.node, " does not exist");
  }
}

Symbol Symbol::cut(const std::vector<std::string>& names) const {
  Symbol part{.nodes = nodes};
  for (const std::string& name : names) part.outputs.push_back({find_node(*this, name)});
  return part.pruned();
}

Symbol Symbol::pruned() const {
  validate();
  const auto used_inputs = [](const Node& node) {
    const bool has_label = node.op == "SoftmaxOutput" || node.op == "Softmax";
    return std::span(node.inputs).first(has_label ? 1 : node.inputs.size());
  };
  std::vector<bool> needed(nodes.size());
  for (const Entry& output : outputs) needed[output.node] = true;
  for (size_t index = nodes.size(); index-- > 0;) {
    if (!needed[index]) continue;
    for (const Entry& input : used_inputs(nodes[index])) needed[input.node] = true;
  }

  Symbol result{.outputs = outputs};
  std::vector<size_t> renumbered(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (!needed[index]) continue;
    renumbered[index] = result.nodes.size();
    Node& node = result.nodes.emplace_back(nodes[index]);
    node.inputs.resize(used_inputs(node).size());
    for (Entry& input : node.inputs) input.node = renumbered[input.node];
  }
  for (Entry& output : result.outputs) output.node = renumbered[output.node];
  return result;
}

}  // namespace heddle::runtime
