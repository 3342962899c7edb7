// For probes with thousands of answers, of which only a digest is recorded.
#pragma once

#include <cstdint>

#include "tests/conformance/litmus.hpp"

namespace litmus {

// The same well-mixed bits on the host and in a kernel.
inline __host__ __device__ uint32_t mixed(uint32_t value) {
  value = (value ^ value >> 16) * 0x7FEB352D + 1;
  value = (value ^ value >> 15) * 0x846CA68B;
  return value ^ value >> 16;
}

// Waits for the device, and judges the first `words` of the fixture's first pinned buffer.
inline void expect_digest(const std::string& label, size_t words, uint32_t expected) {
  expect_code(label, cudaDeviceSynchronize());
  uint32_t digest = 0;
  for (size_t index = 0; index < words; ++index) {
    digest = mixed(digest + reinterpret_cast<const uint32_t*>(fixture.pinned[0])[index]);
  }
  expect_value(label, digest, expected);
}

}  // namespace litmus
