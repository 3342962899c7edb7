// `heddle fit`: the least device memory on which no explored execution has an allocation refused.
#pragma once

#include "heddle/report.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/run/program.hpp"

namespace heddle::sim {

// If the program has a finding on the way, the report is of that, and has no size.
Report fit(Options options, const Program& program, uint64_t seed);

}  // namespace heddle::sim
