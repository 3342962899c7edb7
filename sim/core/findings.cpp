#include "sim/core/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim {
namespace {

// A loop can repeat a mistake from ever new stacks; more than these would help nobody.
constexpr size_t kMaxFindings = 200;
constexpr size_t kMaxNotes = 50;
constexpr size_t kMaxBackground = 4;  // The first is kept: it is often the cause of the others.

constinit Outcome current_outcome;
bool (*suppressor)(const RawFinding&) = nullptr;

bool is_reported(const RawFinding& finding) {
  return settings().wants(finding.kind) && (suppressor == nullptr || !suppressor(finding));
}

bool same_place(const RawFinding& first, const RawFinding& second) {
  const bool has_site = !first.witnesses.empty() && first.witnesses[0].site != SiteId::kNone;
  return first.kind == second.kind && (has_site || first.message == second.message) &&
         std::ranges::equal(first.witnesses, second.witnesses, {}, &Witness::site, &Witness::site);
}

void record(RawFinding finding) {
  std::vector<RecordedFinding>& findings = current_outcome.findings;
  for (const RecordedFinding& earlier : findings) {
    if (same_place(earlier.finding, finding)) return;
  }
  if (findings.size() >= kMaxFindings && !is_obstacle(finding.kind)) return;
  if (std::exchange(current_outcome.traps, false)) {
    fmt::print(stderr, "\nheddle: {}: {}\n", name_of(finding.kind), finding.message);
    asm volatile("int3");
  }
  findings.push_back({std::move(finding), scheduler().trace_hash(), scheduler().recent_steps()});
}

}  // namespace

Outcome& outcome() {
  return current_outcome;
}

void set_suppressor(bool (*hides)(const RawFinding&)) {
  suppressor = hides;
}

bool has_suppressor() {
  return suppressor != nullptr;
}

bool may_go_on_after_findings() {
  return settings().keep_going || has_suppressor();
}

Census& census() {
  return current_outcome.census;
}

void report(RawFinding finding) {
  if (is_obstacle(finding.kind)) report_and_stop(std::move(finding));
  if (!is_reported(finding)) return;
  record(std::move(finding));
  if (!settings().keep_going) end_execution();
}

void report_and_stop(RawFinding finding) {
  if (is_obstacle(finding.kind) || is_reported(finding)) {
    record(std::move(finding));
  } else {
    note(fmt::format(
        "Some executions ended early in an ignored {}; what follows it was not checked.",
        name_of(finding.kind)));
  }
  end_execution();
}

void refuse(const std::string& what, const std::string& remedy) {
  const Agent& agent = scheduler().current();
  report_and_stop(
      {Kind::kNotModelled,
       fmt::format("Heddle does not model {}, so it cannot judge this program. {}", what,
                   remedy.empty() ? "Avoid it in the checked build; `heddle doctor` lists all "
                                    "that a program uses and Heddle lacks."
                                  : remedy),
       {{agent.name(), "reaches it", agent.is_thread() ? sites().here() : agent.next_site()}}});
}

void note(const std::string& text, std::vector<Witness> witnesses) {
  if (!witnesses.empty()) {
    std::vector<RawFinding>& background = current_outcome.background;
    std::erase_if(background, [&](const RawFinding& old) { return old.message == text; });
    if (background.size() == kMaxBackground) background.erase(background.begin() + 1);
    background.push_back({.message = text, .witnesses = std::move(witnesses)});
    return;
  }
  std::vector<std::string>& notes = current_outcome.notes;
  if (notes.size() < kMaxNotes && std::ranges::find(notes, text) == notes.end()) {
    notes.push_back(text);
  }
}

void note_device_bytes(uint64_t bytes) {
  census().peak_device_bytes = std::max(census().peak_device_bytes, bytes);
}

}  // namespace heddle::sim
