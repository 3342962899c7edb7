#include "sim/worker/twins.hpp"

#include "sim/base/stopwatch.hpp"
#include "sim/core/world.hpp"
#include "sim/process/heap.hpp"
#include "sim/search/player.hpp"
#include "sim/search/shrinker.hpp"

namespace heddle::sim {
namespace {

using host::Effect;
using host::FillPlan;

constexpr size_t kMostOutput = 16 << 20;
constexpr double kSecondsToShrink = 5;
// How often an execution is repeated, to tell a difference from chance.
constexpr int kRepeats = 3;
// How many blocks are passed over in one schedule, because their use is suppressed or reported.
constexpr int kMostKnown = 16;
constexpr uint32_t kNoBlock = UINT32_MAX - 1;

// The choices of a plan come before all others.
Script with_plan(const FillPlan& plan, const Script& schedule) {
  Script script;
  uint64_t position = 0;
  for (const uint32_t answer : plan.answers()) {
    if (answer != 0) script.deviations.push_back({position, answer, series_of(Choice::kFill)});
    ++position;
  }
  script.deviations.insert(script.deviations.end(), schedule.deviations.begin(),
                           schedule.deviations.end());
  return script;
}

// Stops a twin that outlasts its original: a loop whose bound is the fill would take hours.
class BoundedPlayer final : public Chooser {
 public:
  BoundedPlayer(Script script, uint64_t steps) : player_(std::move(script)), steps_(steps) {}

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override {
    return player_.pick(candidates, last);
  }
  uint32_t choose(Choice choice, uint32_t options, Address subject) override {
    return player_.choose(choice, options, subject);
  }
  bool watches() const override { return true; }
  void on_step(const Agent& /*agent*/) override {
    // Some steps are allowed for reaching a failure, which explains more than a longer course.
    constexpr uint64_t kSpareSteps = 64;
    if (scheduler().steps() <= steps_ + kSpareSteps) return;
    const PersistentScope rolled_back(false);
    report_and_stop({Cause::kReplayDiverged, "The twin has outlasted its original."});
  }

 private:
  Player player_;
  uint64_t steps_;
};

}  // namespace

Behavior Twins::behavior_of(const Execution& execution, const OutputRedirect& output) const {
  return {execution, runner_.host_trace(), output.tail(kMostOutput), job_.private_folder};
}

Behavior Twins::run_original() {
  runner_.rewind();  // The last execution may have closed or redirected its output.
  const OutputRedirect output(true);
  const auto player = std::make_unique<Player>(schedule_);
  return behavior_of(runner_.run(*player, {.output = &output}), output);
}

Behavior Twins::run_twin(const FillPlan& plan) {
  runner_.rewind();
  const OutputRedirect output(true);
  const auto player = std::make_unique<BoundedPlayer>(with_plan(plan, schedule_), original_->steps);
  // Such a loop may also take no step at all.
  const double seconds = 0.5 + 30 * original_->host.seconds;
  return behavior_of(
      runner_.run(*player, {.output = &output, .chooses_fill = true, .processor_seconds = seconds}),
      output);
}

Effect Twins::effect_of(const Behavior& twin) const {
  for (const Effect effect : differences(*original_, twin, host::kFills[plan_.fill])) {
    if (!noise_.contains(effect)) return effect;
  }
  return Effect::kNone;
}

bool Twins::differs(const FillPlan& plan) {
  return effect_of(run_twin(plan)) != Effect::kNone;
}

// A program may print a real time or the contents of a changing file.
void Twins::learn_noise() {
  original_ = run_original();
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    noise_.merge(differences(*original_, run_original(), 0));
  }
}

Execution& Twins::run(Chooser& chooser) {
  runner_.rewind();
  {
    const OutputRedirect output(true);
    result_ = runner_.run(chooser, {.output = &output});
    original_ = behavior_of(result_, output);
  }
  schedule_ = result_.script;
  result_.findings.clear();
  if (differs(plan_)) result_.findings.push_back({{Cause::kHostUninitialized}});
  return result_;
}

void Twins::shrink_schedule() {
  Execution failing = {.findings = {{{Cause::kHostUninitialized}}}, .script = schedule_};
  failing.statistics.steps = original_->steps;
  const Stopwatch stopwatch;
  schedule_ = shrink(*this, failing, [&] { return stopwatch.seconds() > kSecondsToShrink; }).script;
  original_ = run_original();
}

void Twins::bisect(uint32_t FillPlan::*limit, uint32_t too_low, uint32_t enough) {
  while (enough - too_low > 1) {
    // The lowest value is tried first, since the first byte and the first read are the usual ones.
    plan_.*limit = too_low == 0 ? 1 : too_low + (enough - too_low) / 2;
    (differs(plan_) ? enough : too_low) = plan_.*limit;
  }
  plan_.*limit = enough;
}

// A written byte that equals the fill makes its word look undefined, if padding surrounds it. Under
// the other fill, that word makes no difference.
bool Twins::is_mistaken_by_device() {
  if (plan_.bytes == 1) return true;
  const auto uses = [&](uint32_t bytes) {
    FillPlan other = plan_;
    other.fill = plan_.fill == 1 ? 2 : 1;
    other.bytes = bytes;
    return effect_of(run_twin(other)) == Effect::kDeviceUse;
  };
  return !uses(plan_.bytes) || uses(plan_.bytes - 1);
}

// Returns false if there is no difference that repeats itself.
bool Twins::narrow() {
  const Behavior whole = run_twin(plan_);
  if (effect_of(whole) == Effect::kNone || whole.host.fill.blocks <= plan_.first_block)
    return false;
  bisect(&FillPlan::end_block, plan_.first_block, whole.host.fill.blocks);
  const Behavior block = run_twin(plan_);
  if (block.host.fill.bytes == 0) return false;
  bisect(&FillPlan::bytes, 0, block.host.fill.bytes);
  if (effect_of(block) == Effect::kDeviceUse && plan_.hides_from_device == 0 &&
      is_mistaken_by_device()) {
    plan_ = {.fill = plan_.fill, .first_block = plan_.first_block, .hides_from_device = 1};
    return narrow();
  }
  const Behavior byte = run_twin(plan_);
  bisect(&FillPlan::end_read, 0, byte.host.fill.reads + 1);

  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    if (effect_of(run_original()) != Effect::kNone || !differs(plan_)) return false;
  }
  plan_.effect = effect_of(block);
  if (plan_.end_read == 1) plan_.program = byte.host.fill.program;
  return plan_.effect != Effect::kNone;
}

std::optional<Execution> Twins::examine(const Script& schedule, uint32_t fill,
                                        const std::optional<Behavior>& known) {
  schedule_ = schedule;
  plan_ = {.fill = fill, .hides_from_device = fill == host::kAlternatingFill};
  original_ = known ? *known : run_original();
  if (!differs(plan_)) return std::nullopt;
  hooks_.on_difference();
  learn_noise();
  // The device takes bytes that equal the fill for undefined, and the program's own data may.
  if (differs({.fill = fill, .first_block = kNoBlock})) {
    plan_.hides_from_device = 1;
    // A difference that needs no filled block says nothing about memory.
    if (differs({.fill = fill, .first_block = kNoBlock, .hides_from_device = 1}))
      return std::nullopt;
  }
  if (!differs(plan_)) return std::nullopt;
  if (job_.shrink && !schedule_.deviations.empty()) shrink_schedule();

  for (int known_blocks = 0; known_blocks <= kMostKnown && narrow(); ++known_blocks) {
    const auto player = std::make_unique<Player>(with_plan(plan_, schedule_));
    const Execution& reporting =
        runner_.run(*player, {.detailed = job_.settings.keep_going, .chooses_fill = true});
    if (!reporting.findings.empty() &&
        reporting.findings.back().cause == Cause::kHostUninitialized && hooks_.is_new(reporting)) {
      return reporting;
    }
    plan_ = {
        .fill = fill, .first_block = plan_.end_block, .hides_from_device = plan_.hides_from_device};
  }
  return std::nullopt;
}

}  // namespace heddle::sim
