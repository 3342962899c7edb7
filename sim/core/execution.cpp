#include "sim/core/execution.hpp"

#include <algorithm>

#include "sim/core/outcome.hpp"
#include "sim/core/timeline.hpp"
#include "sim/core/world.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim {
namespace {

Timeline collect_timeline(const Outcome& ended) {
  const std::vector<LoadedModule> modules = loaded_modules();
  return timeline::collect(ended.findings.empty() ? nullptr : &ended.findings[0],
                           [&](SiteId site) { return sites().place_of(site, modules); });
}

}  // namespace

void locate(RecordedFinding& finding) {
  const std::vector<LoadedModule> modules = loaded_modules();
  const auto locate_all = [&](std::vector<Party>& parties) {
    for (Party& party : parties) {
      // A party from outside this process comes with its place, and has no site.
      if (party.site != SiteId::kNone) party.place = sites().place_of(party.site, modules);
    }
  };
  locate_all(finding.parties);
  locate_all(finding.last_steps);
  for (BackgroundNote& note : finding.background) locate_all(note.parties);
}

void Execution::collect() {
  const Outcome& ended = outcome();
  trace_hash = scheduler().trace_hash();
  script.checksum = checksum_of(trace_hash);
  statistics = ended.statistics;
  statistics.threads = std::max<uint64_t>(statistics.threads, 1);
  statistics.steps = scheduler().steps();
  statistics.host_probes = scheduler().sees_host_atomics();
  notes = ended.notes;
  if (timeline::is_on()) timeline = collect_timeline(ended);
  findings = ended.findings;
  for (RecordedFinding& finding : findings) {
    finding.background = ended.background;
    locate(finding);
  }
  if (ended.lost_background && !findings.empty()) {
    notes.emplace_back(
        "Of the events that led up to a finding, only the first and the last few are shown.");
  }
}

void Execution::add_obstacle(Cause cause, std::string message) {
  findings.push_back({{cause, std::move(message)}, trace_hash});
}

}  // namespace heddle::sim
