#include "sim/worker/exploration.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "sim/base/random.hpp"
#include "sim/search/player.hpp"
#include "sim/search/shrinker.hpp"

namespace heddle::sim {
namespace {

constexpr double kShrinkingSeconds = 10;
// Executions are run twice, to see that they are the same: the first few of a quick program, and
// then ever fewer.
constexpr uint64_t kRepeatedAtFirst = 8;
constexpr double kQuickSeconds = 0.1;

uint64_t seed_of(const Job& job, uint64_t index) {
  return scramble(scramble(job.seed) + index);
}

bool has_kind(const std::vector<RecordedFinding>& findings, Kind kind) {
  return std::ranges::find(findings, kind, &RecordedFinding::kind) != findings.end();
}

bool has_obstacle(const std::vector<RecordedFinding>& findings) {
  return std::ranges::any_of(
      findings, [](const RecordedFinding& finding) { return is_obstacle(finding.kind()); });
}

// Tells most duplicates apart without source lines. `heddle` folds the rest.
std::string fingerprint_of(const RecordedFinding& finding) {
  std::vector<std::string> places;
  for (const Party& party : finding.parties) {
    std::string& place = places.emplace_back();
    for (const Frame& frame : party.place.stack)
      place += fmt::format("{}:{} ", frame.offset, frame.line);
  }
  std::ranges::sort(places);
  std::string text(name_of(finding.kind()));
  if (places.empty() || places.back().empty()) text += finding.message;
  for (const std::string& place : places) text += "/" + place;
  return text;
}

}  // namespace

void Link::send(const Message& message) const {
  if (!channel.send(encode(message))) _exit(1);
}

Message failure_message(Execution execution, uint64_t number, bool is_final) {
  return {.type = Message::Type::kFailure,
          .failure = Failure{.execution = number,
                             .findings = std::move(execution.findings),
                             .script = std::move(execution.script),
                             .preemptions = execution.preemptions,
                             .final = is_final,
                             .steps = std::move(execution.steps)}};
}

std::unique_ptr<Chooser> make_single_chooser(const Job& job) {
  if (job.script) return std::make_unique<Player>(*job.script);
  std::unique_ptr<Strategy> strategy = make_strategy(job);
  strategy->begin(0, seed_of(job, 0));
  return strategy;
}

void check_script_held(const Job& job, Execution& execution) {
  if (!job.script || job.script->checksum == checksum_of(execution.trace_hash) ||
      has_obstacle(execution.findings)) {
    return;
  }
  if (!execution.findings.empty()) {
    execution.notes.emplace_back("The program has changed: this is not the recorded execution.");
    return;
  }
  execution.add_obstacle(Cause::kReplayDiverged,
                         fmt::format("The program diverged from the recording: it ended after {} "
                                     "steps, with another trace and no finding. If it has changed, "
                                     "`heddle check` will judge it.",
                                     execution.statistics.steps));
}

Exploration::Exploration(Link& link, Job job, bool nested, ProcessRunner::Hooks hooks)
    : link_(link), job_(std::move(job)), nested_(nested), checks_before_(link.checks_served) {
  if (nested_ && !job_.single) silence_ = std::make_unique<OutputRedirect>(false);
  runner_ = std::make_unique<ProcessRunner>(*link.own, std::move(hooks), job_.fork);
  twins_ = std::make_unique<TwinSearch>(
      *runner_, job_, *link.own,
      [this](const Execution& execution) { return has_new_finding(execution); });
}

void Exploration::run() {
  job_.single ? run_single() : run_search();
  if (nested_) {
    runner_->rewind();
    link_.own->has_news = false;
  }
  twins_.reset();
  runner_.reset();
  silence_.reset();
  link_.send(done_);
}

void Exploration::run_single() {
  const std::unique_ptr<Chooser> chooser = make_single_chooser(job_);
  Execution& execution = runner_->run(
      *chooser, {.detailed = true,
                 .recording = {.log_steps = true, .expected_steps = job_.expected_steps},
                 .chooses_fill = job_.script.has_value()});
  check_script_held(job_, execution);
  tally(execution);
  if (execution.timeline) {
    link_.send({.type = Message::Type::kTimeline, .timeline = std::move(execution.timeline)});
  }
  if (!execution.findings.empty()) link_.send(failure_message(execution, 0, true));
}

bool Exploration::is_wanted(uint64_t number) const {
  if (stopped_ || number >= job_.runs || link_.status->interrupted) return false;
  if (!nested_) return number < link_.status->stop_at.load(std::memory_order_relaxed);
  return job_.seconds == 0 || number == 0 || stopwatch_.seconds() < job_.seconds;
}

void Exploration::run_search() {
  strategy_ = make_strategy(job_);
  if ((job_.worker != 0 || job_.share.index != 0) && strategy_->needs_first_execution() &&
      is_wanted(job_.worker)) {
    strategy_->begin(0, seed_of(job_, 0));
    runner_->run(*strategy_);
    strategy_->end();
  }
  for (uint64_t number = job_.worker; is_wanted(number);) {
    const uint64_t index = number * job_.share.count + job_.share.index;
    if (!strategy_->begin(index, seed_of(job_, index))) {
      Conclusion conclusion = strategy_->conclusion();
      done_.assumptions = std::move(conclusion.assumptions);
      if (!conclusion.note.empty()) {
        link_.send({.type = Message::Type::kNote, .text = std::move(conclusion.note)});
      }
      return;
    }
    if (run_execution(number, index)) number += job_.workers;
  }
}

bool Exploration::run_execution(uint64_t number, uint64_t index) {
  const bool is_first = done_.executions == 0;
  const bool sends_output = job_.capture_output && is_first;
  std::unique_ptr<OutputRedirect> output = sends_output || (index == 0 && twins_->is_on())
                                               ? std::make_unique<OutputRedirect>(true)
                                               : nullptr;
  // The moment at which the shared start begins to be skipped depends on real time, which must not
  // steer the strategy. So it hears of those steps only in execution 0.
  Execution& execution = runner_->run(
      *strategy_, {.detailed = job_.settings.keep_going,
                   .recording = {.hide_shared_start = may_skip_shared_start() && index != 0},
                   .output = output.get()});
  if (sends_output) {
    first_output_ = output->tail();
    link_.send({.type = Message::Type::kOutput, .text = first_output_});
  }
  if (!strategy_->end() && execution.findings.empty()) return false;
  // A program that calls heddle::check is run once: those searches have replaced our checkpoint.
  const bool served_checks = link_.checks_served != checks_before_;
  // An execution has one failure, so under --keep-going its own findings come first.
  if (!served_checks && !(job_.settings.keep_going && has_new_finding(execution))) {
    twins_->follow(execution, index, output.get());
  }
  output.reset();
  tally(execution);
  stopped_ = served_checks;
  if (!execution.findings.empty()) {
    for (RecordedFinding& finding : execution.findings) {
      finding.output = served_checks ? first_output_ : "";
    }
    stopped_ = !handle_failure(execution, number, served_checks) || served_checks;
  } else if (is_wanted(number + job_.workers)) {
    check_determinism(execution, number);
  }
  return true;
}

bool Exploration::has_new_finding(const Execution& execution) const {
  return std::ranges::any_of(execution.findings, [&](const RecordedFinding& finding) {
    return !sent_.contains(fingerprint_of(finding));
  });
}

void Exploration::tally(const Execution& execution) {
  ++done_.executions;
  done_.statistics.merge(execution.statistics);
  if (!nested_) {
    link_.own->statistics = done_.statistics;
    link_.own->executions.store(done_.executions, std::memory_order_release);
  }
  constexpr size_t kMostRemembered = 10'000;
  for (const std::string& note : execution.notes) {
    if (sent_.size() < kMostRemembered && sent_.insert(note).second) {
      link_.send({.type = Message::Type::kNote, .text = note});
    }
  }
}

bool Exploration::handle_failure(Execution execution, uint64_t number, bool is_final) {
  const bool blocked = has_obstacle(execution.findings);
  const bool goes_on = job_.settings.keep_going && !blocked;
  // A limit or a divergence has its sites already, and a second run would take as long again.
  is_final = is_final || has_kind(execution.findings, Kind::kLimit) ||
             has_kind(execution.findings, Kind::kDiverged);
  if (goes_on) {
    std::erase_if(execution.findings, [&](const RecordedFinding& finding) {
      return !sent_.insert(fingerprint_of(finding)).second;
    });
    if (execution.findings.empty()) return true;
  } else if (!nested_) {
    link_.own->has_news = true;
    link_.status->lower_stop(number);
  }
  const bool is_shrunk = execution.findings[0].cause == Cause::kHostUninitialized;
  if (job_.shrink && !is_final && !job_.settings.keep_going && !blocked && !is_shrunk) {
    // Sent first as it is, so that it is not lost if this worker is killed.
    if (!nested_) link_.send(failure_message(execution, number, false));
    const Stopwatch shrinking;
    execution = shrink(*runner_, std::move(execution), [&] {
      return shrinking.seconds() > kShrinkingSeconds || link_.status->interrupted ||
             (!nested_ && link_.status->stop_at < number && link_.status->stop_at != 0);
    });
  }
  if (nested_ && !is_final) add_detail(execution);
  link_.send(failure_message(std::move(execution), number, is_final || nested_));
  return goes_on;
}

void Exploration::add_detail(Execution& failing) {
  const auto player = std::make_unique<Player>(failing.script);
  const OutputRedirect output(true);
  const Execution& detailed = runner_->run(*player, {.detailed = true,
                                                     .recording = {.log_steps = true},
                                                     .output = &output,
                                                     .chooses_fill = true});
  if (detailed.script == failing.script) failing = detailed;
  for (RecordedFinding& finding : failing.findings) finding.output = output.tail();
}

void Exploration::check_determinism(const Execution& execution, uint64_t number) {
  const uint64_t count = done_.executions;
  const bool warming_up = count <= kRepeatedAtFirst && stopwatch_.seconds() < kQuickSeconds;
  const bool skips_now =
      !warming_up && !skipped_start_ && may_skip_shared_start() && execution.choices > 0;
  const bool is_sample =
      count > kRepeatedAtFirst && (std::has_single_bit(count) || count % 1024 == 0);
  const bool repeats = (warming_up && !nested_) || is_sample;
  if (skips_now) {
    skipped_start_ = true;
    twins_->stay_at_start();
    runner_->skip_shared_start();
  }
  if (!repeats) return;

  const Script script = execution.script;
  const auto player = std::make_unique<Player>(script);
  const Execution& again = runner_->run(*player, {.recording = {.log_steps = true}});
  // The steps are copied, since the next execution overwrites them.
  if (again.script != script) report_nondeterminism(script, std::vector(again.steps), number);
}

// Runs the script until an execution departs from `steps`, so as to say where.
void Exploration::report_nondeterminism(const Script& script, const std::vector<StepRun>& steps,
                                        uint64_t number) {
  RecordedFinding finding;
  constexpr int kTries = 16;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const auto player = std::make_unique<Player>(script);
    const Execution& again = runner_->run(
        *player, {.detailed = true, .recording = {.log_steps = true, .expected_steps = steps}});
    if (!has_kind(again.findings, Kind::kDiverged)) continue;
    finding = again.findings.back();
    break;
  }
  finding.cause = Cause::kNondeterministic;
  finding.message.insert(
      0,
      "The program is nondeterministic on its own: the same choices gave two executions. It may "
      "read the processor's counter or generator, or a changing file. ");
  stopped_ = !handle_failure({.findings = {std::move(finding)}}, number, true);
}

}  // namespace heddle::sim
