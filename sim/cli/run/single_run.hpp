// Single executions: what a replay names, and the one whose timeline a search's report shows.
#pragma once

#include <optional>

#include "sim/cli/run/session.hpp"

namespace heddle::sim {

// What `heddle run` or `heddle replay` with these arguments names. A replay file also gives
// `options`, with the command line on top, so that it can name another build of the program.
Recording recording_named(Options& options, const std::vector<std::string>& arguments);

// Runs the first finding's execution once more, or if there is none the search's first. Nothing if
// the search was interrupted or met a limit, which that execution might meet again.
std::optional<Timeline> record_timeline(const Report& report, Options options,
                                        const Program& program);

}  // namespace heddle::sim
