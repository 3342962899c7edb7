// A block that runs a symbol. Every variable that is not an input becomes a parameter of the same
// name, with its shape taken from the operator that uses it.
//
// Errors name the node. The constructor reports a bad graph, operator or attribute, and a call a
// wrong shape. A hybridized block checks all shapes before it computes anything but parameters.
#pragma once

#include "runtime/graph/block.hpp"
#include "runtime/graph/symbol.hpp"

namespace heddle::runtime {

class SymbolBlock final : public Block {
 public:
  explicit SymbolBlock(const Symbol& symbol, const std::vector<std::string>& inputs = {"data"});
  ~SymbolBlock() override;

 private:
  class Interpreter;

  // What a variable stands for: an input of the block, or a parameter.
  struct Source {
    size_t input;
    ParameterPtr parameter;
  };

  Arrays forward(const Arrays& inputs) override;

  Symbol symbol_;
  size_t input_count_;
  std::vector<Source> sources_;  // In the order of the variables.
  std::unique_ptr<const Interpreter> interpreter_;
};

}  // namespace heddle::runtime
