// User-defined operators: code on arrays that the engine treats as one operation.
//
// The code runs on a thread of its own once its inputs are ready. It may call any operator, wait,
// throw, and call other user-defined operators. What it throws, and any error in the arrays that it
// returns, poisons the call's results. Its inputs are read-only, and lent only until it returns.
// It should touch no array that the program uses meanwhile: pass that one as an input.
#pragma once

#include <memory>

#include "runtime/array/operator.hpp"

namespace heddle::runtime {

class CustomOperator {
 public:
  virtual ~CustomOperator() = default;

  // For errors and reports. The text must live as long as the operator.
  virtual const char* name() const = 0;
  // The types of the results. By default there is one, like the first input.
  virtual Types infer(const Types& inputs) const { return {inputs[0]}; }
  virtual Arrays forward(const Arrays& inputs) const = 0;
  // One gradient for each input; an undefined one is zero. By default it throws.
  virtual Arrays backward(const Backward& pass) const;
};

// The inputs must be on one GPU, as the results will be.
Arrays call_custom(std::shared_ptr<const CustomOperator> op, const Arrays& inputs);

}  // namespace heddle::runtime
