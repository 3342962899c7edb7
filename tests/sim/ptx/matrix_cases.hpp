// Tensor-core instructions on random matrices, generated alike for a real GPU and for the executor.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace heddle::sim::ptx {

struct MatrixCase {
  // Successive blocks get small whole numbers, values near one, values of any size, tiny values,
  // some infinities and NaNs, and mostly zeros.
  static constexpr uint32_t kFlavours = 6;

  // The inputs of a block are A, B, C and the metadata of a sparse A, one after the other.
  struct Input {
    std::string type;
    uint32_t registers = 0;  // Each thread loads so many: a0, a1 and so on, or b0, c0 and e0.
    uint32_t bytes = 0;      // If there are none. The code reads them at `a_global` or `a_shared`.
  };

  // Has one kernel, `operation(const void* inputs, void* answers)`.
  std::string module() const;
  std::vector<uint64_t> inputs() const;
  uint32_t blocks() const { return threads == 32 ? 2 * kFlavours : kFlavours; }
  size_t answer_count() const;

  std::string name;
  std::string code;  // Computes the registers d0, d1 and so on, or stores at `d_global`.
  uint32_t threads = 32;
  std::array<Input, 4> operands;
  Input result;
};

std::vector<MatrixCase> matrix_cases();

}  // namespace heddle::sim::ptx
