#include "sim/search/execution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/modules.hpp"
#include "sim/core/outcome.hpp"
#include "sim/core/timeline.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim {
namespace {

Frame frame_of(const RawFrame& raw, const std::vector<LoadedModule>& modules) {
  for (const LoadedModule& module : modules) {
    if (!module.extent.contains(raw.return_address)) continue;
    return {.module = module.path, .offset = raw.return_address - module.bias};
  }
  return {.function = raw.function, .file = raw.file, .line = raw.line};
}

std::vector<Site> sites_of(const std::vector<Witness>& witnesses,
                           const std::vector<LoadedModule>& modules) {
  std::vector<Site> result;
  for (const Witness& witness : witnesses) {
    Site& site = result.emplace_back(Site{.who = witness.who, .what = witness.what});
    for (const RawFrame& raw : sites().frames(witness.site)) {
      site.stack.push_back(frame_of(raw, modules));
    }
  }
  return result;
}

Timeline collect_timeline(const Outcome& ended) {
  const std::vector<LoadedModule> modules = loaded_modules();
  return timeline::collect(ended.findings.empty() ? nullptr : &ended.findings[0].finding,
                           [&](SiteId site) { return sites_of({{.site = site}}, modules)[0]; });
}

std::string hexadecimal(uint64_t hash) {
  return fmt::format("{:016x}", hash);
}

}  // namespace

Finding finding_of(const RawFinding& raw) {
  return {.kind = std::string(name_of(raw.kind)),
          .message = raw.message,
          .sites = sites_of(raw.witnesses, loaded_modules())};
}

void Execution::collect() {
  const Outcome& ended = outcome();
  trace_hash = scheduler().trace_hash();
  census = ended.census;
  census.threads = std::max<uint64_t>(census.threads, 1);
  census.steps = scheduler().steps();
  census.host_probes = scheduler().sees_host_atomics();
  notes = ended.notes;
  findings.clear();
  if (timeline::is_on()) timeline = collect_timeline(ended);
  if (ended.findings.empty()) return;
  const std::vector<LoadedModule> modules = loaded_modules();
  for (const RecordedFinding& recorded : ended.findings) {
    Finding& finding = findings.emplace_back();
    finding.kind = name_of(recorded.finding.kind);
    finding.message = recorded.finding.message;
    finding.trace_hash = hexadecimal(recorded.trace_hash);
    finding.sites = sites_of(recorded.finding.witnesses, modules);
    finding.last_steps = sites_of(recorded.last_steps, modules);
    for (const RawFinding& background : ended.background) {
      finding.background.push_back({background.message, sites_of(background.witnesses, modules)});
    }
  }
}

void Execution::add_obstacle(std::string_view kind, std::string message) {
  findings.push_back({.kind = std::string(kind),
                      .message = std::move(message),
                      .trace_hash = hexadecimal(trace_hash)});
}

}  // namespace heddle::sim
