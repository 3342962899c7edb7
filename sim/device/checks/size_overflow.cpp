// Sizes that no program means: negative numbers that were widened to size_t.
#include <fmt/core.h>

#include "sim/core/findings.hpp"
#include "sim/device/checks/detectors.hpp"

namespace heddle::sim::checks {

bool check_size(uint64_t bytes) {
  if (bytes < uint64_t{1} << 62) return false;

  const auto negative = static_cast<int64_t>(bytes);
  std::string explanation = "A size has overflowed.";
  if (negative < 0 && negative >= INT32_MIN) {
    explanation = fmt::format("That is {}, which is what {} becomes in a signed 32-bit integer.",
                              negative, static_cast<uint32_t>(bytes));
  } else if (negative < 0) {
    explanation = fmt::format("That is {} as a signed number.", negative);
  }
  report({Cause::kDeviceSizeOverflow,
          fmt::format("The program asks for {} bytes. {}", bytes, explanation),
          {calling_thread()}});
  return true;
}

}  // namespace heddle::sim::checks
