// Gradients, in reverse mode.
//
//   x.attach_gradient();
//   Array loss = [&] { const Recording recording; return sum(x * x); }();
//   backward(loss);
//   x.gradient();
//
// A call is recorded only if one of its inputs leads to an attached gradient. The record belongs to
// the call's results and dies with them, or when `backward` has used it. It never points at a
// result's origin, so there is no cycle. One thread at a time may run backward through a record.
#pragma once

#include "runtime/array/mode.hpp"

namespace heddle::runtime {

// While one lives, the calling thread's operator calls are recorded.
class Recording {
 public:
  explicit Recording(bool training = true) : guard_({true, training, this_mode.tracer}) {}

 private:
  ModeGuard guard_;
};

// Replaces the gradient of every attached array that the heads depend on. A head's own gradient is
// all ones unless given. With `keep_records`, it may be called again for the same heads.
void backward(const Arrays& heads, const Arrays& head_gradients = {}, bool keep_records = false);

inline void backward(const Array& head) {
  backward(Arrays{head});
}

inline bool wants_gradient(const Array& array) {
  return array.origin().is(Step::Kind::kRecorded);
}

// Gives the outputs their origin, if any input wants a gradient.
void record(const OperatorPtr& op, const Arrays& inputs, Arrays& outputs);

}  // namespace heddle::runtime
