// On whose behalf the current thread is calling the engine. Private to the engine.
#pragma once

#include <utility>

#include "runtime/engine/engine.hpp"

namespace heddle::runtime {

struct Caller {
  Scope* scope = nullptr;  // Null for the program itself.
  bool inside_body = false;
};

inline thread_local Caller this_caller;

class CallerGuard {
 public:
  explicit CallerGuard(Caller caller) : previous_(std::exchange(this_caller, caller)) {}
  ~CallerGuard() { this_caller = previous_; }
  CallerGuard(const CallerGuard&) = delete;
  CallerGuard& operator=(const CallerGuard&) = delete;

 private:
  Caller previous_;
};

}  // namespace heddle::runtime
