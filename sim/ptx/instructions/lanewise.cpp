#include "sim/ptx/instructions/lanewise.hpp"

#include <cstdlib>

namespace heddle::sim::ptx {

bool use_avx2() {
  // Without a guard variable, whose functions the simulator intercepts.
  static constinit int answer = -1;
  if (answer < 0) {
    __builtin_cpu_init();
    answer = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi2") && std::getenv("HEDDLE_NO_AVX2") == nullptr;
  }
  return answer != 0;
}

}  // namespace heddle::sim::ptx
