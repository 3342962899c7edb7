// A symbol is a graph as plain data, laid out and named as in MXNet's symbol JSON. SymbolBlock runs
// one.
#pragma once

#include <string>
#include <vector>

#include "runtime/operators/attributes.hpp"

namespace heddle::runtime {

struct Symbol {
  struct Entry {
    size_t node = 0;
    size_t output = 0;
  };

  struct Node {
    std::string op;  // "null" for a variable, whose "__shape__" attribute may give its shape.
    std::string name;
    Attributes attributes;
    std::vector<Entry> inputs;      // BatchNorm has all five.
    std::vector<Symbol> subgraphs;  // The body of a "_foreach".

    bool is_variable() const { return op == "null"; }
  };

  // These append a node, and return its first output.
  Entry variable(std::string name, Attributes attributes = {});
  Entry add(std::string op, std::string name, std::vector<Entry> inputs,
            Attributes attributes = {});

  // Throws InvalidArgument, naming the node, unless every input is an earlier node and every output
  // is a node. So a valid symbol has no cycle.
  void validate() const;

  // The part that computes these nodes, as its outputs. A name may leave off, or add, MXNet's
  // "_output" and Gluon's "_fwd", and may leave off a prefix that ends in "_" if it stays unique.
  Symbol cut(const std::vector<std::string>& names) const;

  // Without the nodes that no output needs, and without the labels of "SoftmaxOutput".
  Symbol pruned() const;

  std::vector<Node> nodes;
  std::vector<Entry> outputs;
};

}  // namespace heddle::runtime
