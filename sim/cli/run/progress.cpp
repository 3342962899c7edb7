#include "sim/cli/run/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "sim/base/units.hpp"

namespace heddle::sim {

bool is_terminal(int descriptor) {
  const char* type = std::getenv("TERM");
  return isatty(descriptor) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

Progress::Progress(bool wanted) : enabled_(wanted && is_terminal(STDERR_FILENO)) {}

Progress::~Progress() {
  if (shown_at_ > 0) fmt::print(stderr, "\r{:70}\r", "");
}

void Progress::show(uint64_t executions, uint64_t runs, double seconds, double budget_seconds) {
  constexpr double kSecondsBetween = 0.2;
  if (!enabled_ || seconds < shown_at_ + kSecondsBetween) return;
  shown_at_ = seconds;
  const double rate = static_cast<double>(executions) / seconds;
  double left = budget_seconds != 0 ? budget_seconds - seconds : INFINITY;
  if (runs != UINT64_MAX && executions > 0)
    left = std::min(left, static_cast<double>(runs - executions) / rate);
  const std::string line = fmt::format(
      "{}, {:.{}f} a second{}", format_count(executions, "execution"), rate, rate < 10 ? 1 : 0,
      std::isinf(left) ? "" : fmt::format(", {:.0f} s left", std::max(left, 0.0)));
  fmt::print(stderr, "\r{:70}", line);
}

}  // namespace heddle::sim
