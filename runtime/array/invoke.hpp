// Calling operators on arrays: the one path from the array layer into the engine.
#pragma once

#include <functional>

#include "runtime/array/operator.hpp"
#include "runtime/engine/variable.hpp"

namespace heddle::runtime {

struct Buffer;

// Checks the inputs, then pushes the operator, or traces it, and records it if that is on.
Arrays invoke(const OperatorPtr& op, const Arrays& inputs);

// The checks of `invoke` alone. Returns the types of the outputs.
Types check_call(const Operator& op, const Arrays& inputs);

// Pushes `op.forward` with these outputs. Nothing is inferred, traced or recorded.
void push_forward(const OperatorPtr& op, const Arrays& inputs, const Arrays& outputs);

// Pushes one launch with no operator of its own, such as a gradient's. `inputs` may be empty.
void push_launch(const char* name, const Arrays& inputs, const Arrays& outputs,
                 std::function<void(const Launch&)> forward);
// The same, into one new array beside the first input.
Array compute(const char* name, const Arrays& inputs, const Type& output,
              std::function<void(const Launch&)> forward);

void push_copy(const Array& from, const Array& to);

// Checks that `target` may be changed in place, and notes that it is. Returns `source`, or a copy
// of it if the two overlap in part.
Array prepare_change(const Array& target, const Array& source);

// An array as an operation's body holds it.
struct Operand {
  explicit Operand(const Array& array);

  Use read() const;
  Use write() const;
  void* data() const;

  Buffer* buffer;
  size_t offset;
  Type type;
};

Types types_of(const Arrays& arrays);

}  // namespace heddle::runtime
