// Any bytes, as PTX, are either refused or decoded.
#include <array>

#include "sim/ptx/module.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace heddle::sim::ptx;
  try {
    Module::load_text(std::array{std::string(bytes, size)})->unmodelled();
  } catch (const LoadError&) {
    return 0;
  }
  return 0;
}
