// One line that rewrites itself on a terminal. Logs get none.
#pragma once

#include <cstdint>

namespace heddle::sim {

class Progress {
 public:
  explicit Progress(bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // A budget of UINT64_MAX runs, or of 0 seconds, is none.
  void show(uint64_t executions, uint64_t runs, double seconds, double budget_seconds);

 private:
  bool enabled_;
  double shown_at_ = 0;
};

// Whether the stream leads to a terminal that understands escapes.
bool is_terminal(int descriptor);

}  // namespace heddle::sim
