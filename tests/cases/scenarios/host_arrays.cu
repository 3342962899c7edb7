// Copies that run past an array on the host.
#include <algorithm>

#include "tests/cases/scenarios/cuda_helpers.hpp"

// Each row by itself fits in some variable.
BUGGY(a_pitched_copy_has_a_row_too_many, "out-of-bounds", "runs past the end") {
  static int rows[4][4];
  static int beside[4][4];
  const Buffer buffer;
  CHECK(cudaMemcpy2D(std::min(+rows, +beside), sizeof rows[0], buffer, 32, sizeof rows[0],
                     bug ? 5 : 4, cudaMemcpyDeviceToHost));
}
