// The signals by which `heddle` asks a worker to end its execution and say where it was.
#pragma once

#include <csignal>

namespace heddle::sim {

inline constexpr int kStalledSignal = SIGUSR1;     // It is stuck between two steps.
inline constexpr int kOverweightSignal = SIGUSR2;  // It takes too much memory.

}  // namespace heddle::sim
