// How the calling thread's operator calls are treated: run, also recorded, or only traced.
#pragma once

#include <utility>

#include "runtime/array/operator.hpp"

namespace heddle::runtime {

// Takes operator calls in place of running them.
class Tracer {
 public:
  virtual ~Tracer() = default;
  virtual Arrays add(const OperatorPtr& op, const Arrays& inputs, const Types& outputs) = 0;
};

struct Mode {
  bool recording = false;
  bool training = false;
  Tracer* tracer = nullptr;
};

inline thread_local Mode this_mode;

class ModeGuard {
 public:
  explicit ModeGuard(Mode mode) : previous_(std::exchange(this_mode, mode)) {}
  ~ModeGuard() { this_mode = previous_; }
  ModeGuard(const ModeGuard&) = delete;
  ModeGuard& operator=(const ModeGuard&) = delete;

 private:
  Mode previous_;
};

}  // namespace heddle::runtime
