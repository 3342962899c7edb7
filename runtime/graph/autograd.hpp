// Gradients, in reverse mode.
//
//   x.attach_gradient();
//   Array loss = [&] { const Recording recording; return sum(x * x); }();
//   backward(loss);
//   x.gradient();
//
// One thread at a time may run backward through a recorded call.
#pragma once

#include "runtime/array/mode.hpp"

namespace heddle::runtime {

enum class Phase : uint8_t {
  kTraining,  // Batch norm uses and updates batch statistics; dropout drops.
  kInference,
};

// While one lives, the calling thread's operator calls are recorded.
class Recording {
 public:
  [[nodiscard]] explicit Recording(Phase phase = Phase::kTraining)
      : guard_({true, phase == Phase::kTraining, this_mode.tracer}) {}

 private:
  ModeGuard guard_;
};

struct BackwardOptions {
  Arrays head_gradients = {};  // One for each head, or none for all ones.
  bool keep_records = false;   // Allows another backward from the same heads.
};

// Replaces the gradient of every attached array that the heads depend on.
void backward(const Arrays& heads, const BackwardOptions& options = {});

inline void backward(const Array& head, const BackwardOptions& options = {}) {
  backward(Arrays{head}, options);
}

}  // namespace heddle::runtime
