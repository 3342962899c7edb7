#include "sim/cli/session.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <sstream>

#include "sim/base/random.hpp"
#include "sim/base/units.hpp"
#include "sim/cli/installation.hpp"
#include "sim/cli/replay_file.hpp"
#include "sim/report/fold.hpp"
#include "sim/report/json.hpp"
#include "sim/report/verdict.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

// A longer seed is no use on a command line; the command then names the replay file.
constexpr size_t kLongestSeed = 400;

uint64_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// As short as will still start this very Heddle.
std::string own_name() {
  std::error_code error;
  const auto on_path = find_on_path("heddle");
  return on_path && fs::equivalent(*on_path, own_executable(), error) ? "heddle"
                                                                      : own_executable().string();
}

bool is_obstacle(const Finding& finding) {
  return is_obstacle(*kind_named(finding.kind));
}

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace

Recording parse_recording(const std::string& seed) {
  if (is_spelled(seed)) return {.script = parse_script(seed)};
  const size_t first = seed.find('/');
  const size_t second = seed.find("/s", first);
  if (second == std::string::npos || second == first) return {.root = root_seed_of(seed)};
  return {root_seed_of(seed.substr(0, first)),
          parse_count(seed.substr(first + 1, second - first - 1)),
          parse_script(seed.substr(second + 1))};
}

Orders Session::orders_for(Job job, Wiring wiring) {
  return {.program = program_,
          .arguments = options_.program,
          .job = std::move(job),
          .wiring = wiring,
          .stall_seconds = options_.stall_seconds.value_or(wiring.shows_output ? 300 : 30),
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
  Orders orders = orders_for(job, {});
  orders.shows_progress = !options_.is_launched;
  Harvest harvest = run_crew(orders);
  output_ = harvest.output;

  std::vector<Failure>& failures = harvest.failures;
  if (!options_.settings.keep_going) {
    // Workers may have gone past the first failure. The report should not depend on how far.
    const auto first = std::ranges::find_if(
        failures, [](const Failure& failure) { return !failure.findings[0].trace_hash.empty(); });
    if (first != failures.end()) {
      harvest.executions = std::min(harvest.executions, first->execution + 1);
      failures.erase(first + 1, failures.end());
    }
  }
  for (Failure& failure : failures) {
    if (!failure.final && !was_interrupted()) confirm(failure, harvest.notes);
  }
  Report report = report_of(std::move(harvest), options_, 0);
  merge_checks(report);
  if (last_words.empty() || output_.find(last_words) == std::string::npos) require_expected(report);
  report.seconds = stopwatch.seconds();
  return report;
}

// Exploring takes no stacks and shows no output. A new process gives both, and proves the seed.
void Session::confirm(Failure& failure, std::vector<std::string>& notes) {
  const Job job = {.settings = options_.settings,
                   .single = true,
                   .script = failure.script,
                   .capture_output = true};
  Harvest again = run_crew(orders_for(job, {}));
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

Report Session::run_once(Recording recording, Wiring wiring) {
  root_ = recording.root;
  Job job = job_for(options_, root_);
  job.single = true;
  job.seconds = options_.seconds.value_or(0);
  job.debug = wiring.debugger;
  job.timeline = options_.outputs.need_timeline();
  if (recording.check == 0) {
    job.script = recording.script;
    job.expected_steps = recording.steps;
  }
  saves_replays_ = !recording.script;
  recording_ = std::move(recording);
  job.capture_output = !wiring.shows_output;
  Harvest harvest = run_crew(orders_for(job, wiring));
  output_ = harvest.output;
  if (!timeline_) timeline_ = std::move(harvest.timeline);
  Report report = report_of(std::move(harvest), options_, 0);
  if (replayed_check_) return *replayed_check_;
  if (recording_->check != 0 && !wiring.debugger) {
    report.obstacles.push_back(
        {.kind = std::string(name_of(Kind::kDiverged)),
         .message = fmt::format(
             "The program diverged: the recording is of call {} of heddle::check, and it made {}.",
             recording_->check, checks_)});
  }
  merge_checks(report);
  return report;
}

std::optional<Timeline> Session::take_timeline() {
  if (timeline_) {
    for (Site& site : timeline_->sites) symbolizer_.resolve(site);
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
  if (has_budget) base.runs = {}, base.seconds = {};
  try {
    check_options_ = with_arguments(std::move(base), arguments);
  } catch (const InputError& error) {
    throw InputError(fmt::format("in the options of heddle::check: {}", error.what()));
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

std::optional<std::string> Session::end_check(Harvest harvest) {
  if (harvest.timeline) timeline_ = std::move(harvest.timeline);
  Report report = report_of(std::move(harvest), check_options_, checks_);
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

// `heddle test` gives each test such a filter, and so do the replays of its findings.
std::string Session::test_name() const {
  constexpr std::string_view kFilter = "--gtest_filter=";
  const std::string& last = options_.program.back();
  return last.starts_with(kFilter) ? last.substr(kFilter.size()) : "";
}

bool Session::hides(Finding finding) {
  symbolizer_.resolve(finding);
  finding.test = test_name();
  for (const Suppression& rule : options_.suppressions.rules) {
    if (!rule.matches(finding)) continue;
    matched_rules_.insert(rule.text);
    if (finding.suppressed_by.empty()) finding.suppressed_by = rule.text;
  }
  if (finding.suppressed_by.empty()) return false;
  fold_into(hidden_, std::move(finding));
  return true;
}

void Session::require_expected(Report& report) const {
  if (!report.passed()) return;
  for (const Suppression& rule : options_.suppressions.rules) {
    if (!rule.expected || !rule.covers_test(test_name()) || matched_rules_.contains(rule.text)) {
      continue;
    }
    report.findings.push_back(
        {.kind = std::string(name_of(Kind::kCrash)),
         .message = fmt::format(
             "An expected finding did not occur in {}. If it is cured, remove the line: {}",
             format_count(report.executions, "execution"), rule.text),
         .suppressed_by = rule.text});
  }
  report.verdict = verdict_of(report);
}

// A test that fails after a check did is taken to fail because of it.
void Session::merge_checks(Report& report) {
  if (checks_ > 0) {
    report.executions = 0;
    const bool only_exited =
        report.findings.size() == 1 && report.findings[0].message.starts_with("The program exited");
    if (only_exited && last_failed_check_) {
      report.findings = std::move(last_failed_check_->findings);
    } else if (only_exited && !checks_total_.obstacles.empty()) {
      report.findings.clear();
    }
    const double seconds = report.seconds;
    fold_into(report, std::move(checks_total_));
    report.seconds = seconds;
  }
  report.suppressed = hidden_;
  for (Finding& hidden : report.suppressed) hidden.occurrences = 1;
  report.verdict = verdict_of(report);
  for (Finding& finding : report.findings) save_replay(finding);
}

Report Session::report_of(Harvest harvest, const Options& options, uint64_t check) {
  const Census& seen = harvest.census;
  Report report = {.exhaustive = !harvest.assumptions.empty(),
                   .assumptions = std::move(harvest.assumptions),
                   .executions = harvest.executions,
                   .seconds = harvest.seconds,
                   .seed = options.seed.empty() ? std::to_string(root_) : options.seed,
                   .peak_device_bytes = seen.peak_device_bytes,
                   .coverage = {seen.threads, seen.streams, seen.launches, seen.device_accesses,
                                seen.steps, seen.host_probes},
                   .notes = std::move(harvest.notes)};
  for (const Failure& failure : harvest.failures) {
    for (Finding finding : failure.findings) {
      symbolizer_.resolve(finding);
      finding.execution = failure.execution * options.shards + options.shard + 1;
      finding.preemptions = failure.preemptions;
      const bool blocks = is_obstacle(finding);
      if (!blocks) add_replay(finding, failure, check);
      fold_into(blocks ? report.obstacles : report.findings, std::move(finding));
    }
  }
  if (was_interrupted() && check == 0) {
    report.obstacles.push_back(
        {.kind = std::string(name_of(Kind::kLimit)),
         .message = "The search was interrupted before its budget was spent."});
  }
  report.verdict = verdict_of(report);
  return report;
}

void Session::add_replay(Finding& finding, const Failure& failure, uint64_t check) {
  ReplayFile file = {.kind = finding.kind,
                     .trace_hash = finding.trace_hash,
                     .program = options_.program,
                     .directory = fs::current_path(),
                     .options = spell_settings(options_.settings),
                     .seed = spell(failure.script),
                     .steps = failure.steps};
  for (const std::string& path : options_.suppressions.paths) {
    append(file.options, {"--suppressions", path});
  }
  if (check != 0) {
    file.seed = fmt::format("{}/{}/{}", root_, check, file.seed);
  } else if (checks_ > 0 || (recording_ && !recording_->script)) {
    file.seed = std::to_string(root_);
  }
  if (!is_spelled(file.seed)) append(file.options, spell_search(options_));

  finding.replay = {own_name(), "replay", "--seed", file.seed};
  append(finding.replay, file.options);
  finding.replay.emplace_back("--");
  append(finding.replay, file.program);
  if (!saves_replays_ && file.seed.size() <= kLongestSeed) return;
  finding.replay_file = default_replay_path(file);
  unsaved_[finding.replay_file] = to_json(file);
  if (file.seed.size() > kLongestSeed) finding.replay = {own_name(), "replay", finding.replay_file};
}

// Only now, since a test may expect hundreds of findings that nobody wants to replay.
void Session::save_replay(Finding& finding) {
  if (finding.replay_file.empty()) return;
  const std::string& contents = unsaved_[finding.replay_file];
  if (!options_.outputs.replay.empty()) {
    finding.replay_file = fs::absolute(std::exchange(options_.outputs.replay, ""));
    if (finding.replay.size() == 3) finding.replay.back() = finding.replay_file;
  }
  try {
    write_file(finding.replay_file, contents);
  } catch (const InputError& error) {
    fmt::print(stderr, "heddle: {}\n", error.what());
    finding.replay_file.clear();
  }
}

}  // namespace heddle::sim
