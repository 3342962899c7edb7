#include "sim/report/fold.hpp"

#include <algorithm>
#include <set>

#include "sim/protocol/verdict.hpp"

namespace heddle::sim {
namespace {

// A set, because either access of a race may come second, and any number of threads may wait at
// one line. A finding with no place at all is equal only to one with the very same message.
std::set<std::string> places_of(const Finding& finding) {
  std::set<std::string> places;
  for (const Site& site : finding.sites) {
    if (site.line != 0) {
      places.insert(site.file + ":" + std::to_string(site.line));
    } else if (!site.function.empty()) {
      places.insert(site.function);
    }
  }
  if (places.empty()) places.insert(finding.message);
  return places;
}

}  // namespace

void fold_into(std::vector<Finding>& findings, Finding finding) {
  const std::set<std::string> places = places_of(finding);
  for (Finding& known : findings) {
    if (known.kind != finding.kind || known.test != finding.test || places_of(known) != places)
      continue;
    finding.occurrences += known.occurrences;
    known.occurrences = finding.occurrences;
    if (finding.execution < known.execution) known = std::move(finding);
    return;
  }
  findings.push_back(std::move(finding));
}

void fold_into(Report& total, Report part) {
  total.exhaustive = false;
  total.assumptions.clear();
  total.executions += part.executions;
  total.seconds += part.seconds;
  total.peak_device_bytes = std::max(total.peak_device_bytes, part.peak_device_bytes);
  for (const auto count : {&Coverage::threads, &Coverage::streams, &Coverage::launches,
                           &Coverage::device_accesses, &Coverage::steps}) {
    total.coverage.*count = std::max(total.coverage.*count, part.coverage.*count);
  }
  total.coverage.host_probes |= part.coverage.host_probes;
  for (Finding& finding : part.findings) fold_into(total.findings, std::move(finding));
  for (Finding& obstacle : part.obstacles) fold_into(total.obstacles, std::move(obstacle));
  for (Finding& hidden : part.suppressed) fold_into(total.suppressed, std::move(hidden));
  for (std::string& note : part.notes) {
    if (std::ranges::find(total.notes, note) == total.notes.end())
      total.notes.push_back(std::move(note));
  }
  total.tests.insert(total.tests.end(), part.tests.begin(), part.tests.end());
  total.verdict = verdict_of(total);
}

}  // namespace heddle::sim
