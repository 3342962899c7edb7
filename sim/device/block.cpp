#include "sim/device/block.hpp"

#include <fmt/core.h>

#include <array>

#include "sim/base/units.hpp"

namespace heddle::sim::device {

std::string Block::description() const {
  static constexpr std::array kNouns = {
      "device allocation",  "stream-ordered allocation", "device heap block", "device variable",
      "managed allocation", "managed variable",          "pinned allocation", "registered range"};
  const char* noun =
      allocation == this ? kNouns[static_cast<size_t>(allocation->kind)] : "pool block";
  const std::string size =
      range.size() < 1024 ? fmt::format("{}-byte", range.size()) : format_size(range.size());
  return name.empty() ? fmt::format("the {} {}", size, noun)
                      : fmt::format("the {} {} '{}'", size, noun, name);
}

std::string Block::describe(Address address) const {
  return fmt::format("offset {} of {}", static_cast<int64_t>(address - range.begin), description());
}

}  // namespace heddle::sim::device
