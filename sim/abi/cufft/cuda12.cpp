// The cuFFT of CUDA 12 differs from that of 13 only in its number, which is 11.4.1.
#include <array>

#include "sim/abi/cufft/front.hpp"
#include "sim/abi/older_version.hpp"

HEDDLE_OLDER(11, cufftResult, cufftGetVersion)(int* version) {
  if (version != nullptr) *version = 11401;
  return CUFFT_SUCCESS;
}

HEDDLE_OLDER(11, cufftResult, cufftGetProperty)(libraryPropertyType type, int* value) {
  const cufftResult status = cufftGetProperty(type, value);
  if (status == CUFFT_SUCCESS) *value = std::array{11, 4, 1}[type];
  return status;
}
