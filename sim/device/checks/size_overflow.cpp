// Sizes that no program means: negative numbers that were widened to size_t.
#include <fmt/core.h>

#include "sim/device/checks/detectors.hpp"
#include "sim/device/driver.hpp"

namespace heddle::sim::checks {

bool check_size(uint64_t bytes) {
  if (bytes < uint64_t{1} << 62) return false;
  const device::ThreadState& thread = device::this_thread();
  const auto negative = static_cast<int64_t>(bytes);
  std::string cause = "A size has overflowed.";
  if (negative < 0 && negative >= INT32_MIN) {
    cause = fmt::format("That is {}, which is what {} becomes in a signed 32-bit integer.",
                        negative, static_cast<uint32_t>(bytes));
  } else if (negative < 0) {
    cause = fmt::format("That is {} as a signed number.", negative);
  }
  report({Cause::kUntypedSizeOverflow,
          fmt::format("The program asks for {} bytes. {}", bytes, cause),
          {{scheduler().current().name(), fmt::format("calls {}", thread.call), thread.site}}});
  return true;
}

}  // namespace heddle::sim::checks
