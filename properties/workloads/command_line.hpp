// The command line of heddle-workloads. It is parsed again in every simulated execution, so it is a
// plain table rather than a parser library.
#pragma once

#include "properties/workloads/workload.hpp"
#include "runtime/base/defects.hpp"

namespace heddle::workloads {

struct Command {
  const Workload* workload = nullptr;  // Null only with `help`.
  Settings settings;
  Defect defect = Defect::kNone;
  bool help = false;
};

// Throws InvalidArgument.
Command parse_command(std::span<char* const> arguments);

std::string usage();

}  // namespace heddle::workloads
