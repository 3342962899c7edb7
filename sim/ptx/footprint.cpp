#include "sim/ptx/footprint.hpp"

#include <algorithm>

#include "sim/ptx/run/presets.hpp"

namespace heddle::sim::ptx {

Footprint footprint_of(const Kernel& kernel, const LaunchConfig& config,
                       const std::function<bool(Address)>& is_pointer) {
  Footprint result;
  for (const Route& route : kernel.code->routes) {
    bool found = false;
    for (const Preset& root : route.roots) {
      const Touch touch{value_of(root, {*kernel.code, config}), route.access, route.source};
      if (!is_pointer(touch.pointer)) continue;
      found = true;
      const auto is_same = [&](const Touch& other) {
        return other.pointer == touch.pointer && other.access == touch.access;
      };
      if (std::ranges::none_of(result.touches, is_same)) result.touches.push_back(touch);
    }
    if (route.coverage == Coverage::kIncomplete ||
        (route.coverage == Coverage::kIfRootIsPointer && !found)) {
      result.untraced.push_back({0, route.access, route.source});
    }
  }
  return result;
}

}  // namespace heddle::sim::ptx
