// The former names of what machine.hpp and process.hpp declare.
#pragma once

#include "sim/device/machine.hpp"
#include "sim/device/process.hpp"

namespace heddle::sim::device {

struct Driver {
  bool& unloaded;
  Memory& memory;
};

inline Driver driver() {
  return {this_process().unloaded, machine().memory};
}

}  // namespace heddle::sim::device

namespace heddle::sim::checks {

inline void report_misuse(const std::string& what) {
  report_misuse(Cause::kUntypedApiMisuse, what);
}

}  // namespace heddle::sim::checks
