#include "sim/ptx/run/lanewise.hpp"

#include <cstdlib>

namespace heddle::sim::ptx {

bool use_avx2() {
  // A fact of the process, so it is the same in every world. It has no guard variable, since the
  // simulator intercepts the functions of those.
  static constinit int answer = -1;
  if (answer < 0) {
    __builtin_cpu_init();
    answer = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi2") && std::getenv("HEDDLE_NO_AVX2") == nullptr;
  }
  return answer != 0;
}

}  // namespace heddle::sim::ptx
