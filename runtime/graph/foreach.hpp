// A loop along the first axis of some arrays, which a hybridized block keeps as a loop.
#pragma once

#include <functional>

#include "runtime/array/array.hpp"

namespace heddle::runtime {

struct LoopResult {
  Arrays outputs;
  Arrays states;
};

// Gets one row of each data array, and the states. A row of a one-axis array has the shape (1). It
// may use any other array too. The states that it returns must have the types of those it got.
using LoopBody = std::function<LoopResult(const Arrays& rows, const Arrays& states)>;

// Returns the outputs of all steps, stacked on a new first axis, and the last states. In a
// hybridized block the body is traced once, and runs as a cached graph of its own.
LoopResult foreach(const LoopBody& body, const Arrays& data, const Arrays& states);

}  // namespace heddle::runtime
