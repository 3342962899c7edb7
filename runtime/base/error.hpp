// The errors that the runtime throws. A bad argument is thrown by the call that got it; whatever
// goes wrong while an operation runs is thrown by the next wait for its results.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace heddle::runtime {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class InvalidArgument : public Error {
 public:
  using Error::Error;
};

// A failure in CUDA, cuDNN or cuBLAS.
class DeviceError : public Error {
 public:
  using Error::Error;
};

// The runtime stays usable after this error.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

template <typename Part>
void append_text(std::string& out, const Part& part) {
  if constexpr (std::is_convertible_v<Part, std::string_view>) {
    out += std::string_view(part);
  } else {
    using std::to_string;
    out += to_string(part);
  }
}

// Joins strings, and values that have a `to_string`.
template <typename... Parts>
[[gnu::noinline]] std::string text(const Parts&... parts) {
  std::string out;
  (append_text(out, parts), ...);
  return out;
}

template <typename... Parts>
[[noreturn, gnu::noinline]] void reject(const Parts&... parts) {
  throw InvalidArgument(text(parts...));
}

// "15.65 GiB"
std::string format_bytes(size_t bytes);

}  // namespace heddle::runtime
