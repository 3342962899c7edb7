#include "runtime/graph/symbol_block.hpp"

#include <algorithm>
#include <map>

#include "runtime/array/invoke.hpp"
#include "runtime/base/error.hpp"
#include "runtime/graph/foreach.hpp"
#include "runtime/operators/registry.hpp"

namespace heddle::runtime {
namespace {

// An array, or a parameter that may still be waiting to learn its shape.
struct Binding {
  Array array;
  Parameter* parameter = nullptr;

  Array get() const { return parameter != nullptr ? parameter->value() : array; }
};

using Bindings = std::vector<Binding>;

Arrays arrays_of(std::span<const Binding> bindings) {
  Arrays arrays;
  for (const Binding& binding : bindings) arrays.push_back(binding.get());
  return arrays;
}

template <typename Code>
void naming_node(const Symbol::Node& node, Code code) {
  try {
    code();
  } catch (const InvalidArgument& error) {
    reject("node ", node.name, ": ", error.what());
  }
}

// MXNet writes 0 or -1 for an extent that it does not know.
std::optional<Shape> declared_shape(const Symbol::Node& variable) {
  const Extents extents = variable.attributes.integers("__shape__");
  if (extents.empty() || std::ranges::min(extents) < 1) return std::nullopt;
  return Shape(extents);
}

}  // namespace

// Runs a valid symbol, which must outlive it, by invoking one operator for each node.
class SymbolBlock::Interpreter {
 public:
  explicit Interpreter(const Symbol& symbol) : symbol_(symbol), steps_(symbol.nodes.size()) {
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Symbol::Node& node = symbol.nodes[index];
      steps_[index].last_use = index;
      for (const Symbol::Entry& input : node.inputs) steps_[input.node].last_use = index;
      naming_node(node, [&] {
        if (node.is_variable()) {
          ++variable_count_;
        } else if (node.op == "_foreach") {
          prepare_loop(node, steps_[index]);
        } else {
          steps_[index].op = make_operator(node.op, node.attributes, Unread::kIgnore);
        }
      });
    }
    for (const Symbol::Entry& output : symbol.outputs) steps_[output.node].last_use = SIZE_MAX;
  }

  Arrays run(const Bindings& variables) const {
    std::vector<Bindings> results(steps_.size());
    const auto gather = [&](const std::vector<Symbol::Entry>& entries) {
      Bindings bindings;
      for (const auto [node, output] : entries) {
        if (output >= results[node].size()) {
          reject("node ", symbol_.nodes[node].name, " has no output ", output);
        }
        bindings.push_back(results[node][output]);
      }
      return bindings;
    };
    auto variable = variables.begin();
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Symbol::Node& node = symbol_.nodes[index];
      if (node.is_variable()) {
        results[index] = {*variable++};
        continue;
      }
      naming_node(node, [&] {
        const NodeStep& step = steps_[index];
        const Bindings inputs = gather(node.inputs);
        for (const Array& output :
             step.op ? run_operator(step.op, inputs) : run_loop(step, inputs)) {
          results[index].push_back({output});
        }
      });
      for (const Symbol::Entry& input : node.inputs) {
        if (steps_[input.node].last_use == index) results[input.node].clear();
      }
    }
    return arrays_of(gather(symbol_.outputs));
  }

 private:
  struct NodeStep {
    OperatorPtr op;
    size_t last_use = 0;
    // For a loop, whose inputs are data, states and captured arrays.
    std::unique_ptr<const Interpreter> body;
    Extents places;  // Which variable of the body each input is.
    size_t data_count = 0;
    size_t state_count = 0;
  };

  static void prepare_loop(const Symbol::Node& node, NodeStep& step) {
    if (node.subgraphs.size() != 1) reject("_foreach should have one subgraph");
    step.body = std::make_unique<const Interpreter>(node.subgraphs[0]);
    step.places = node.attributes.integers("in_data_locs");
    step.data_count = step.places.size();
    const Extents states = node.attributes.integers("in_state_locs");
    const Extents captured = node.attributes.integers("remain_locs");
    step.state_count = states.size();
    step.places.insert(step.places.end(), states.begin(), states.end());
    step.places.insert(step.places.end(), captured.begin(), captured.end());

    Extents sorted = step.places;
    std::ranges::sort(sorted);
    bool fits = sorted.size() == node.inputs.size() && sorted.size() == step.body->variable_count_;
    for (int64_t place = 0; fits && place < std::ssize(sorted); ++place) {
      fits = sorted[place] == place;
    }
    if (!fits) reject("the inputs of _foreach should fill each variable of its subgraph once");
    if (node.attributes.integer("num_out_data") !=
        std::ssize(node.subgraphs[0].outputs) - std::ssize(states)) {
      reject("the subgraph of _foreach should return num_out_data outputs, then its states");
    }
  }

  static Arrays run_operator(const OperatorPtr& op, const Bindings& inputs) {
    Arrays arrays;
    for (const Binding& input : inputs) {
      std::optional<Shape> shape;
      if (input.parameter != nullptr && !arrays.empty()) {
        shape = op->parameter_shape(arrays.size(), arrays[0].shape());
      }
      arrays.push_back(shape ? input.parameter->value(*shape) : input.get());
    }
    return invoke(op, arrays);
  }

  static Arrays run_loop(const NodeStep& step, const Bindings& inputs) {
    const auto body = [&](const Arrays& rows, const Arrays& states) {
      Bindings variables(inputs.size());
      auto place = step.places.begin();
      for (const Array& row : rows) variables[*place++] = {row};
      for (const Array& state : states) variables[*place++] = {state};
      for (const Binding& captured : std::span(inputs).subspan(rows.size() + states.size())) {
        variables[*place++] = captured;
      }
      const Arrays all = step.body->run(variables);
      const auto first_state = all.end() - std::ssize(states);
      return LoopResult{{all.begin(), first_state}, {first_state, all.end()}};
    };
    const auto all = std::span(inputs);
    LoopResult result = foreach(body, arrays_of(all.first(step.data_count)),
                                arrays_of(all.subspan(step.data_count, step.state_count)));
    result.outputs.insert(result.outputs.end(), result.states.begin(), result.states.end());
    return result.outputs;
  }

  const Symbol& symbol_;
  std::vector<NodeStep> steps_;
  size_t variable_count_ = 0;
};

SymbolBlock::SymbolBlock(const Symbol& symbol, const std::vector<std::string>& inputs)
    : symbol_(symbol.pruned()), input_count_(inputs.size()) {
  std::map<std::string_view, Source> by_name;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const auto named = [&](const Symbol::Node& node) {
      return node.is_variable() && node.name == inputs[index];
    };
    if (std::ranges::none_of(symbol.nodes, named)) {
      reject("the symbol has no variable \"", inputs[index], "\" to take as an input");
    }
    by_name[inputs[index]] = {index};
  }
  for (const Symbol::Node& node : symbol_.nodes) {
    if (!node.is_variable()) continue;
    const auto [entry, is_new] = by_name.try_emplace(node.name);
    naming_node(node, [&, &source = entry->second, is_new = is_new] {
      if (is_new) source.parameter = add_parameter(node.name, declared_shape(node));
    });
    sources_.push_back(entry->second);
  }
  interpreter_ = std::make_unique<const Interpreter>(symbol_);
}

SymbolBlock::~SymbolBlock() = default;

Arrays SymbolBlock::forward(const Arrays& inputs) {
  if (inputs.size() != input_count_) {
    reject("this symbol block takes ", input_count_, " inputs, and got ", inputs.size());
  }
  Bindings variables;
  for (const Source& source : sources_) {
    variables.push_back(source.parameter ? Binding{.parameter = source.parameter.get()}
                                         : Binding{inputs[source.input]});
  }
  return interpreter_->run(variables);
}

}  // namespace heddle::runtime
