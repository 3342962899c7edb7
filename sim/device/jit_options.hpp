// The options of the driver's compiler, which modules and links take.
#pragma once

#include <cuda.h>

namespace heddle::sim::device {

// Writes the options' results. Fails the call for one that does not exist.
void apply_jit_options(unsigned count, const CUjit_option* options, void** values);

// What a program passes beside an image. The runtime's options have the driver's numbers.
struct LoadOptions {
  unsigned count = 0;
  const CUjit_option* options = nullptr;
  void** values = nullptr;
  unsigned library_count = 0;
  const CUlibraryOption* library_options = nullptr;
};
void apply_load_options(const LoadOptions& given);

}  // namespace heddle::sim::device
