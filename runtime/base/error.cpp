#include "runtime/base/error.hpp"

#include <array>
#include <cstdio>

namespace heddle::runtime {

std::string format_bytes(size_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return text(bytes, " B");
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.2f %s", amount, kUnits.at(unit));
  return digits.data();
}

}  // namespace heddle::runtime
