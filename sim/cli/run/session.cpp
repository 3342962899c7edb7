#include "sim/cli/run/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "sim/base/input_error.hpp"
#include "sim/base/random.hpp"
#include "sim/cli/run/cores.hpp"
#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/test/googletest.hpp"
#include "sim/protocol/verdict.hpp"
#include "sim/report/fold.hpp"
#include "sim/report/json.hpp"

namespace heddle::sim {
namespace {

bool is_obstacle(const Finding& finding) {
  return is_obstacle(*kind_named(finding.kind));
}

}  // namespace

Session::Session(Options options, const Program& program, Symbolizer& symbolizer)
    : options_(std::move(options)),
      program_(program),
      symbolizer_(symbolizer),
      replays_(options_, program),
      suppressed_(options_.suppressions, googletest::test_named_by(options_.program)) {}

JobRequest Session::request_for(Job job, ProcessIo io) {
  return {.program = program_,
          .arguments = options_.program,
          .job = std::move(job),
          .io = io,
          .stall_seconds = options_.stall_seconds.value_or(io.shows_output ? 300 : 30),
          .host_memory = options_.host_memory,
          .checks = this,
          .has_suppressions = !options_.suppressions.rules.empty()};
}

Report Session::explore(uint64_t seed, const std::string& last_words) {
  const Stopwatch stopwatch;
  root_ = seed;
  Job job = job_for(options_, seed);
  job.workers = options_.is_systematic()
                    ? 1
                    : std::clamp<uint64_t>(job.runs, 1, options_.jobs.value_or(usable_cores()));
  job.last_words = last_words;
  job.capture_output = !last_words.empty() || program_.may_call_check();
  JobRequest request = request_for(job, {});
  request.shows_progress = !options_.is_launched;
  JobResult result = run_workers(request);
  output_ = result.output;

  std::vector<Failure>& failures = result.failures;
  if (!options_.settings.keep_going) {
    // Workers may have gone past the first failure. The report should not depend on how far.
    const auto first = std::ranges::find_if(failures, [](const Failure& failure) {
      return failure.findings[0].trace_hash.has_value();
    });
    if (first != failures.end()) {
      result.executions = std::min(result.executions, first->execution + 1);
      failures.erase(first + 1, failures.end());
    }
  }
  for (Failure& failure : failures) {
    if (!failure.final && !was_interrupted()) confirm(failure, result.notes);
  }
  Report report = report_of(std::move(result), options_, 0);
  if (checks_ > 0 && (report.coverage.threads > 1 || report.coverage.streams > 1)) {
    report.notes.emplace_back(
        "A program or test that calls heddle::check is itself run once. Its threads and streams "
        "outside those calls had only one schedule.");
  }
  merge_checks(report);
  const bool stopped_early = !last_words.empty() && output_.find(last_words) != std::string::npos;
  if (!stopped_early) suppressed_.require_expected(report);
  report.seconds = stopwatch.seconds();
  return report;
}

// Exploring takes no stacks and shows no output. A new process gives both, and proves the seed.
void Session::confirm(Failure& failure, std::vector<std::string>& notes) {
  const Job job = {.settings = options_.settings,
                   .single = true,
                   .script = failure.script,
                   .capture_output = true};
  JobResult again = run_workers(request_for(job, {}));
  if (again.failures.empty() || again.failures[0].script != failure.script) {
    notes.emplace_back(
        "A finding did not come back when its execution was run again in a new process, so its "
        "replay may not work and its places may be missing. The program may depend on the "
        "addresses of globals, on uninitialised stack memory, or on a changing file.");
    return;
  }
  again.failures[0].execution = failure.execution;
  failure = std::move(again.failures[0]);
}

Report Session::run_once(Recording recording, ProcessIo io) {
  root_ = recording.root;
  Job job = job_for(options_, root_);
  job.single = true;
  job.seconds = options_.seconds.value_or(0);
  job.debug = io.debugger;
  job.timeline = options_.outputs.need_timeline();
  if (recording.check == 0) {
    job.script = recording.script;
    job.expected_steps = recording.steps;
  }
  recording_ = std::move(recording);
  job.capture_output = !io.shows_output;
  JobResult result = run_workers(request_for(job, io));
  output_ = result.output;
  if (!timeline_) timeline_ = std::move(result.timeline);
  Report report = report_of(std::move(result), options_, 0);
  if (replayed_check_) return *replayed_check_;
  if (recording_->check != 0 && !io.debugger) {
    report.obstacles.push_back(
        {.kind = std::string(name_of(Kind::kDiverged)),
         .message = fmt::format(
             "The program diverged: the recording is of call {} of heddle::check, and it made {}.",
             recording_->check, checks_)});
  }
  if (io.debugger && report.executions == 0 && report.passed()) {
    report.obstacles.push_back({.kind = std::string(name_of(Kind::kLimit)),
                                .message = "The debugger ended before the execution did."});
  }
  merge_checks(report);
  return report;
}

std::optional<Timeline> Session::take_timeline() {
  if (timeline_) {
    for (const Place& place : timeline_->places) {
      timeline_->sites.push_back(symbolizer_.resolve(place));
    }
  }
  return std::move(timeline_);
}

Job Session::begin_check(const std::string& options) {
  std::vector<std::string> arguments;
  std::istringstream lines(options);
  for (std::string line; std::getline(lines, line);) arguments.push_back(line);
  Options base = options_;
  base.seed.clear();
  const bool has_budget =
      options.find("--runs=") != std::string::npos || options.find("--time=") != std::string::npos;
  if (has_budget) {
    base.runs.reset();
    base.seconds.reset();
  }
  try {
    check_options_ = with_arguments(std::move(base), arguments);
  } catch (const InputError& error) {
    throw BadCheckOption(fmt::format("heddle::check was given a bad option: {}", error.what()));
  }
  ++checks_;
  const std::string& seed = check_options_.seed;
  Job job = job_for(check_options_,
                    seed.empty() ? scramble(root_ + scramble(checks_)) : root_seed_of(seed));
  if (recording_ && recording_->check == checks_) {
    job.single = true;
    job.script = recording_->script;
    job.expected_steps = recording_->steps;
    job.debug = options_.debug;
    job.timeline = options_.outputs.need_timeline();
  }
  return job;
}

std::optional<std::string> Session::end_check(JobResult result) {
  if (result.timeline) timeline_ = std::move(result.timeline);
  Report report = report_of(std::move(result), check_options_, checks_);
  if (recording_ && recording_->check == checks_) {
    replayed_check_ = std::move(report);
    return std::nullopt;
  }
  if (was_interrupted() && report.findings.empty()) return std::nullopt;
  std::string json = to_json(report);
  std::erase(json, '\n');
  if (!report.findings.empty()) last_failed_check_ = report;
  report.findings.clear();  // They are the test's to judge.
  fold_into(checks_total_, std::move(report));
  return json;
}

bool Session::hides(const RecordedFinding& finding) {
  return suppressed_.hides(symbolizer_.resolve(finding));
}

// A test that fails after a check did is taken to fail because of it.
void Session::merge_checks(Report& report) {
  if (checks_ > 0) {
    report.executions = 0;
    const bool only_exited =
        report.findings.size() == 1 && has_cause(report.findings[0], Cause::kExitStatus);
    if (only_exited && last_failed_check_) {
      report.findings = std::move(last_failed_check_->findings);
    } else if (only_exited && !checks_total_.obstacles.empty()) {
      report.findings.clear();
    }
    const double seconds = report.seconds;
    fold_into(report, std::move(checks_total_));
    report.seconds = seconds;
  }
  report.suppressed = suppressed_.hidden();
  report.verdict = verdict_of(report);
  for (Finding& finding : report.findings) replays_.save(finding);
}

Report Session::report_of(JobResult result, const Options& options, uint64_t check) {
  const Statistics& seen = result.statistics;
  Report report = {.exhaustive = !result.assumptions.empty(),
                   .assumptions = std::move(result.assumptions),
                   .executions = result.executions,
                   .seconds = result.seconds,
                   .seed = options.seed.empty() ? std::to_string(root_) : options.seed,
                   .peak_device_bytes = seen.peak_device_bytes,
                   .coverage = {seen.threads, seen.streams, seen.launches, seen.device_accesses,
                                seen.steps, seen.host_probes},
                   .notes = std::move(result.notes)};
  for (const Failure& failure : result.failures) {
    for (const RecordedFinding& raw : failure.findings) {
      Finding finding = symbolizer_.resolve(raw);
      finding.execution = failure.execution * options.shards + options.shard + 1;
      finding.preemptions = failure.preemptions;
      const bool blocks = is_obstacle(finding);
      const bool is_new = !recording_ || !recording_->script;
      if (!blocks) replays_.add(finding, seed_of(failure, check), failure.steps, is_new);
      fold_into(blocks ? report.obstacles : report.findings, std::move(finding));
    }
  }
  if (was_interrupted() && check == 0) report.obstacles.push_back(interruption());
  report.verdict = verdict_of(report);
  return report;
}

std::string Session::seed_of(const Failure& failure, uint64_t check) const {
  if (check != 0) return fmt::format("{}/{}/{}", root_, check, spell(failure.script));
  // Only the root leads through the same calls of heddle::check.
  const bool is_rooted = checks_ > 0 || (recording_ && !recording_->script);
  return is_rooted ? std::to_string(root_) : spell(failure.script);
}

}  // namespace heddle::sim
