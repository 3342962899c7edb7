// Gives a finished report to the terminal and to the files that were asked for.
#pragma once

#include "heddle/report.hpp"
#include "sim/cli/options.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

// So that a long search does not end in a report that cannot be written. Throws an InputError.
void require_usable_outputs(Options options);

// A file that cannot be written is named on standard error, and the others are still written.
// These return whether all were.

// The terminal, JSON and JUnit, which need not wait for a timeline.
bool write_report(const Report& report, const Options& options);
// HTML, Perfetto and the memory snapshot.
bool write_views(const Report& report, const Timeline& timeline, const Outputs& outputs);

}  // namespace heddle::sim
