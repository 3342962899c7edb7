// Single executions: what a replay names, and the one whose timeline a search's report shows.
#pragma once

#include <optional>

#include "sim/cli/run/session.hpp"

namespace heddle::sim {

// The execution that `heddle run` or `heddle replay` with these arguments is to run. A replay file
// also sets `options`. The command line overrides it, and so can name another build of the program.
Recording recording_named(Options& options, const std::vector<std::string>& arguments);

// Runs the first finding's execution once more, or if there is none the search's first. Nothing if
// the search was interrupted or met a limit, which that execution might meet again.
std::optional<Timeline> record_timeline(const Report& report, Options options,
                                        const Program& program);

}  // namespace heddle::sim
