// NVRTC and nvJitLink. The program loads the real library, and its functions are sent here.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heddle::sim::compilers {

// The replacements for the functions of one loaded library.
class Fronts {
 public:
  explicit Fronts(const std::string& library);

  // Null if the function is not modelled.
  const void* find(std::string_view function) const;

 private:
  size_t copy_;
};

}  // namespace heddle::sim::compilers
