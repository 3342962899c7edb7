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

Exploration::Exploration(Link& link, Job job, bool nested, Executor::Hooks hooks)
    : link_(link), job_(std::move(job)), nested_(nested), checks_before_(link.checks_served) {
  if (nested_ && !job_.single) silence_ = std::make_unique<OutputRedirect>(false);
  executor_ = std::make_unique<Executor>(*link.own, std::move(hooks), job_.fork);
}

void Exploration::run() {
  job_.single ? run_single() : run_search();
  if (nested_) executor_->rewind();
  executor_.reset();
  silence_.reset();
  link_.send(done_);
}

void Exploration::run_single() {
  const std::unique_ptr<Chooser> chooser = make_single_chooser(job_);
  Execution& execution = executor_->execute(
      *chooser, {.detailed = true, .log_steps = true, .expected_steps = job_.expected_steps});
  check_script_held(job_, execution);
  tally(execution);
  if (execution.timeline) {
    link_.send({.type = Message::Type::kTimeline, .timeline = std::move(execution.timeline)});
  }
  if (execution.findings.empty()) return;
  Failure failure = failure_of(execution, 0);
  failure.final = true;
  link_.send({.type = Message::Type::kFailure, .failure = std::move(failure)});
}

bool Exploration::is_wanted(uint64_t number) const {
  if (stopped_ || number >= job_.runs || link_.status->interrupted) return false;
  if (!nested_) return number < link_.status->stop_at.load(std::memory_order_relaxed);
  return job_.seconds == 0 || number == 0 || stopwatch_.seconds() < job_.seconds;
}

void Exploration::run_search() {
  strategy_ = make_strategy(job_);
  if ((job_.worker != 0 || job_.shard != 0) && strategy_->needs_first_execution() &&
      is_wanted(job_.worker)) {
    strategy_->begin(0, seed_of(job_, 0));
    executor_->execute(*strategy_, {});
    strategy_->end();
  }
  for (uint64_t number = job_.worker; is_wanted(number);) {
    const uint64_t index = number * job_.shards + job_.shard;
    if (!strategy_->begin(index, seed_of(job_, index))) {
      done_.assumptions = strategy_->assumptions();
      if (std::string summary = strategy_->summary(); !summary.empty()) {
        link_.send({.type = Message::Type::kNote, .text = std::move(summary)});
      }
      return;
    }
    if (run_execution(number)) number += job_.workers;
  }
}

bool Exploration::run_execution(uint64_t number) {
  const bool is_first = done_.executions == 0;
  const std::unique_ptr<OutputRedirect> output =
      job_.capture_output && is_first ? std::make_unique<OutputRedirect>(true) : nullptr;
  Execution& execution = executor_->execute(
      *strategy_, {.detailed = job_.settings.keep_going, .output = output.get()});
  if (output) {
    first_output_ = output->tail();
    if (!job_.last_words.empty() && first_output_.find(job_.last_words) != std::string::npos) {
      link_.own->has_news = true;
      link_.status->lower_stop(0);
    }
    link_.send({.type = Message::Type::kOutput, .text = first_output_});
  }
  if (!strategy_->end() && execution.findings.empty()) return false;
  tally(execution);
  // A program that explores for itself has done its work, and our checkpoint is stale.
  const bool served_checks = link_.checks_served != checks_before_;
  stopped_ = served_checks;
  if (!execution.findings.empty()) {
    Failure failure = failure_of(execution, number);
    failure.final = served_checks;
    for (RecordedFinding& finding : failure.findings)
      finding.output = served_checks ? first_output_ : "";
    stopped_ = !handle_failure(std::move(failure)) || served_checks;
  } else if (is_wanted(number + job_.workers)) {
    check_determinism(number);
  }
  return true;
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

Failure Exploration::failure_of(Execution& execution, uint64_t number) const {
  const Recorder& recorder = executor_->recorder();
  return {.execution = number,
          .findings = std::move(execution.findings),
          .script = executor_->script(),
          .preemptions = recorder.preemptions(),
          .steps = recorder.steps()};
}

bool Exploration::handle_failure(Failure failure) {
  const bool blocked = has_obstacle(failure.findings);
  const bool goes_on = job_.settings.keep_going && !blocked;
  // These would only take as long again, and have their sites already.
  failure.final = failure.final || has_kind(failure.findings, Kind::kLimit) ||
                  has_kind(failure.findings, Kind::kDiverged);
  if (goes_on) {
    std::erase_if(failure.findings, [&](const RecordedFinding& finding) {
      return !sent_.insert(fingerprint_of(finding)).second;
    });
    if (failure.findings.empty()) return true;
  } else if (!nested_) {
    link_.own->has_news = true;
    link_.status->lower_stop(failure.execution);
  }
  if (job_.shrink && !failure.final && !job_.settings.keep_going && !blocked) {
    // Sent first as it is, so that it is not lost if this worker is killed.
    if (!nested_) link_.send({.type = Message::Type::kFailure, .failure = failure});
    const Stopwatch shrinking;
    const auto kept = std::make_unique<Failure>(std::move(failure));
    shrink(*executor_, *kept, [&] {
      return shrinking.seconds() > kShrinkingSeconds || link_.status->interrupted ||
             (!nested_ && link_.status->stop_at < kept->execution && link_.status->stop_at != 0);
    });
    failure = std::move(*kept);
  }
  if (nested_ && !failure.final) add_detail(failure);
  link_.send({.type = Message::Type::kFailure, .failure = std::move(failure)});
  return goes_on;
}

void Exploration::add_detail(Failure& failure) {
  const auto player = std::make_unique<Player>(failure.script);
  const OutputRedirect output(true);
  Execution& execution =
      executor_->execute(*player, {.detailed = true, .log_steps = true, .output = &output});
  if (executor_->script() == failure.script) failure = failure_of(execution, failure.execution);
  for (RecordedFinding& finding : failure.findings) finding.output = output.tail();
  failure.final = true;
}

void Exploration::check_determinism(uint64_t number) {
  const uint64_t count = done_.executions;
  const bool warming_up = count <= kRepeatedAtFirst && stopwatch_.seconds() < kQuickSeconds;
  const bool skips_now = !warming_up && !nested_ && !skipped_start_ &&
                         executor_->recorder().choices() > 0 && !job_.settings.keep_going;
  const bool is_sample =
      count > kRepeatedAtFirst && (std::has_single_bit(count) || count % 1024 == 0);
  const bool repeats = (warming_up && !nested_) || is_sample;
  if (!repeats && !skips_now) return;
  const Script script = executor_->script();
  if (skips_now) {
    skipped_start_ = true;
    executor_->skip_common_start();
  }
  if (!repeats) return;

  const auto player = std::make_unique<Player>(script);
  executor_->execute(*player, {.log_steps = true});
  if (executor_->script() != script) report_nondeterminism(script, number);
}

// Runs the script until two executions with their steps written down differ too.
void Exploration::report_nondeterminism(const Script& script, uint64_t number) {
  const std::vector<StepRun> steps = executor_->recorder().steps();
  Failure failure = {.execution = number, .final = true};
  failure.findings.resize(1);
  constexpr int kTries = 16;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const auto player = std::make_unique<Player>(script);
    const Execution& again =
        executor_->execute(*player, {.detailed = true, .log_steps = true, .expected_steps = steps});
    if (!has_kind(again.findings, Kind::kDiverged)) continue;
    failure.findings = {again.findings.back()};
    break;
  }
  failure.findings[0].cause = Cause::kNondeterministic;
  failure.findings[0].message =
      "The program is nondeterministic on its own: the same choices gave two executions. It may "
      "read the processor's counter or generator, or a changing file. " +
      failure.findings[0].message;
  stopped_ = !handle_failure(std::move(failure));
}

}  // namespace heddle::sim
