#include "sim/core/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/assert.hpp"
#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim {
namespace {

// A loop can repeat a mistake from ever new stacks; more than these would help nobody.
constexpr size_t kMaxFindings = 200;
constexpr size_t kMaxNotes = 50;
constexpr size_t kMaxBackground = 4;  // The first is kept: it is often the cause of the others.

struct Suppressor {
  bool (*hides)(const RawFinding&) = nullptr;
};

bool is_reported(const RawFinding& finding) {
  return settings().wants(finding.kind()) &&
         (!has_suppressor() || !state<Suppressor>().hides(finding));
}

bool same_place(const RawFinding& first, const RawFinding& second) {
  const bool has_site = !first.parties.empty() && first.parties[0].site != SiteId::kNone;
  return first.kind() == second.kind() && (has_site || first.message == second.message) &&
         std::ranges::equal(first.parties, second.parties, {}, &Party::site, &Party::site);
}

void record(RawFinding finding) {
  std::vector<RecordedFinding>& findings = outcome().findings;
  for (const RecordedFinding& earlier : findings) {
    if (same_place(earlier, finding)) return;
  }
  if (findings.size() >= kMaxFindings && !is_obstacle(finding.kind())) return;
  if (std::exchange(outcome().traps, false)) {
    fmt::print(stderr, "\nheddle: {}: {}\n", name_of(finding.kind()), finding.message);
    asm volatile("int3");
  }
  findings.push_back({std::move(finding), scheduler().trace_hash(), scheduler().recent_steps()});
}

[[noreturn]] void refuse_with(Cause cause, const std::string& what, std::string remedy) {
  if (remedy.empty() && row_of(cause).remedy.empty()) {
    remedy =
        "Avoid it in the checked build; `heddle doctor` lists all that a program uses and Heddle "
        "lacks.";
  }
  std::string message =
      fmt::format("Heddle does not model {}, so it cannot judge this program.", what);
  if (!remedy.empty()) message += " " + remedy;
  const Agent& agent = scheduler().current();
  const SiteId site = agent.is_thread() ? sites().here() : agent.next_site();
  report_and_stop({cause, std::move(message), {party(agent, Role::kActs, "reaches it", site)}});
}

}  // namespace

Outcome& outcome() {
  return state<Outcome>();
}

void set_suppressor(bool (*hides)(const RawFinding&)) {
  state<Suppressor>().hides = hides;
}

bool has_suppressor() {
  return state<Suppressor>().hides != nullptr;
}

bool may_go_on_after_findings() {
  return settings().keep_going || has_suppressor();
}

Statistics& statistics() {
  return outcome().statistics;
}

void end_execution() {
  world().end();
  invariant_broken("an execution that ended is never continued", __FILE__, __LINE__);
}

void report(RawFinding finding) {
  if (is_obstacle(finding.kind())) report_and_stop(std::move(finding));
  if (!is_reported(finding)) return;
  record(std::move(finding));
  if (!settings().keep_going) end_execution();
}

void report_and_stop(RawFinding finding) {
  if (is_obstacle(finding.kind()) || is_reported(finding)) {
    record(std::move(finding));
  } else {
    note(fmt::format(
        "Some executions ended early in an ignored {}; what follows it was not checked.",
        name_of(finding.kind())));
  }
  end_execution();
}

Party party(const Agent& agent, Role role, std::string what, SiteId site) {
  return {.who = agent.name(),
          .what = std::move(what),
          .site = site,
          .role = role,
          .agent = agent.id()};
}

void refuse(const std::string& what, const std::string& remedy) {
  refuse_with(Cause::kUnmodelledCall, what, remedy);
}

void refuse(Cause cause, const std::string& what) {
  refuse_with(cause, what, "");
}

void note(const std::string& text, std::vector<Party> parties) {
  if (!parties.empty()) {
    std::vector<BackgroundNote>& background = outcome().background;
    std::erase_if(background, [&](const BackgroundNote& old) { return old.message == text; });
    if (background.size() == kMaxBackground) background.erase(background.begin() + 1);
    background.push_back({.message = text, .parties = std::move(parties)});
    return;
  }
  std::vector<std::string>& notes = outcome().notes;
  if (notes.size() < kMaxNotes && std::ranges::find(notes, text) == notes.end()) {
    notes.push_back(text);
  }
}

void note_device_bytes(uint64_t bytes) {
  statistics().peak_device_bytes = std::max(statistics().peak_device_bytes, bytes);
}

}  // namespace heddle::sim
