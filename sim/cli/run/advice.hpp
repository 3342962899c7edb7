// Notes on how a search was asked for, where that may mislead whoever reads its report.
#pragma once

#include "heddle/report.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/run/program.hpp"

namespace heddle::sim {

void add_advice(Report& report, const Options& options, const Program& program);

}  // namespace heddle::sim
