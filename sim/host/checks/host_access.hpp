// An access to host memory, as the checks of frames, variables and mappings take it.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

#include "sim/base/units.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::checks {

struct HostAccess {
  // "A write of 4 bytes"
  std::string subject() const {
    return fmt::format("A {} of {}", writes(access) ? "write" : "read", format_size(range.size()));
  }

  Party culprit() const {
    const char* verb = writes(access) ? "writes" : "reads";
    Party culprit =
        party(agent, Role::kActs, fmt::format("{} {}", verb, format_size(range.size())), site());
    culprit.access = access;
    return culprit;
  }

  const Agent& agent;
  Range range;
  Access access;
  std::function<SiteId()> site;  // Called only for a finding.
  // False for code without probes, which may be ordered by atomics that we cannot see.
  bool has_known_order = true;
};

}  // namespace heddle::sim::checks
