// The error that ends a command with status 2.
#pragma once

#include <stdexcept>

namespace heddle::sim {

// Something that the user gave is wrong. The message says what, and what to give instead.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace heddle::sim
