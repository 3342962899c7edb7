// Tracing: running code on stand-ins for arrays, to learn which operators it calls.
//
// Nothing is computed. Any array that the code uses and that came neither from its arguments nor
// from a traced call is a capture.
#pragma once

#include <functional>
#include <vector>

#include "runtime/array/operator.hpp"

namespace heddle::runtime {

// Values are numbered. Each is an argument, a capture or an output of one node.
struct Graph {
  struct Value {
    Type type;
    Device device;
  };

  struct Node {
    OperatorPtr op;
    std::vector<int> inputs;
    std::vector<int> outputs;
    // Reads only the graph's inputs, and need not run while those stay the same.
    bool kept = false;
  };

  Types types_of(const std::vector<int>& numbers) const;

  std::vector<Value> values;
  std::vector<Node> nodes;                       // In the order of the calls.
  std::vector<int> inputs;                       // The arguments, then the captures.
  std::vector<std::function<Array()>> captures;  // Each gives the array for the next run.
  std::vector<int> outputs;
  bool allow_tf32 = false;  // As the runtime of its arrays does.
};

Graph trace(const std::function<Arrays(const Arrays&)>& code, const Arrays& arguments);

// An array with a type and a place, and no memory.
Array stand_in(Runtime& runtime, Device device, const Type& type);

// While tracing: a stand-in for `current`, which each run of the graph fetches anew.
Array capture(const Array& current, std::function<Array()> fetch);

}  // namespace heddle::runtime
