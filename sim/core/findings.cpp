#include "sim/core/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/base/assert.hpp"
#include "sim/core/outcome.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim {
namespace {

// A loop can repeat a mistake from ever new stacks; more than these would help nobody.
constexpr size_t kMaxFindings = 2000;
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

// Such a note is never itself left out.
void note_cap(std::string text) {
  std::vector<std::string>& notes = outcome().notes;
  if (std::ranges::find(notes, text) == notes.end()) notes.push_back(std::move(text));
}

// Whether the program itself says that it has failed, as against a detector.
bool is_own_account(Cause cause) {
  constexpr std::array kCauses = {Cause::kExitStatus,        Cause::kAbort,
                                  Cause::kUncaughtException, Cause::kHostAssertion,
                                  Cause::kFatalSignal,       Cause::kKernelAssertion,
                                  Cause::kKernelTrap,        Cause::kTestAssertion,
                                  Cause::kTestException,     Cause::kCheckBodyFailed,
                                  Cause::kCheckBodySkipped,  Cause::kTestOutcomeUnknown};
  return std::ranges::find(kCauses, cause) != kCauses.end();
}

void record(RawFinding finding) {
  std::vector<RecordedFinding>& findings = outcome().findings;
  // What follows a held finding may be only its consequence.
  if (!settings().keep_going && !findings.empty()) return;
  for (const RecordedFinding& earlier : findings) {
    if (same_place(earlier, finding)) return;
  }
  if (findings.size() >= kMaxFindings && !is_obstacle(finding.kind())) {
    return note_cap(
        fmt::format("An execution had more than {} distinct findings, and the later "
                    "ones are not shown. Mend or suppress some to see the rest.",
                    kMaxFindings));
  }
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
  return settings().keep_going || has_suppressor() || outcome().held_from;
}

void hold_findings() {
  if (!outcome().held_from) outcome().held_from = outcome().findings.size();
}

void end_if_program_gave_up() {
  Outcome& ended = outcome();
  if (!ended.held_from) return;
  ended.findings.resize(*ended.held_from);
  ended.gave_up = true;
  note(
      "In some executions a long time-out rang early, and the program then failed by its own "
      "account. Giving up is no finding.");
  end_execution();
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
  if (is_own_account(finding.cause)) end_if_program_gave_up();
  if (!is_reported(finding)) return;
  record(std::move(finding));
  if (!settings().keep_going && !outcome().held_from) end_execution();
}

void report_and_stop(RawFinding finding) {
  if (is_own_account(finding.cause)) end_if_program_gave_up();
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
    if (background.size() == kMaxBackground) {
      background.erase(background.begin() + 1);
      outcome().lost_background = true;
    }
    background.push_back({.message = text, .parties = std::move(parties)});
    return;
  }
  std::vector<std::string>& notes = outcome().notes;
  if (std::ranges::find(notes, text) != notes.end()) return;
  if (notes.size() < kMaxNotes) return notes.push_back(text);
  note_cap(fmt::format("An execution had more than {} notes, and the later ones are not shown.",
                       kMaxNotes));
}

void note_device_bytes(uint64_t bytes) {
  statistics().peak_device_bytes = std::max(statistics().peak_device_bytes, bytes);
}

}  // namespace heddle::sim
