// What the blocks of a launch share: the reporting of its faults, and its clock.
#include "sim/ptx/run/machine.hpp"
#include "sim/ptx/run/presets.hpp"

namespace heddle::sim::ptx {
namespace {

// A cycle is a nanosecond, in which the device runs this many instructions for a whole warp.
constexpr uint64_t kInstructionsPerCycle = 16;
constexpr uint64_t kClockReadCycles = 8;

}  // namespace

Grid::Grid(const Kernel& kernel, LaunchConfig launch)
    : kernel(kernel),
      code(*kernel.code),
      config(std::move(launch)),
      threads_per_block(config.block.x * config.block.y * config.block.z),
      random(config.order),
      sites(code) {
  is_distributed = code.model.reaches_cluster && volume_of(config.cluster) > 1;
  fill_presets(presets, Bank::kLaunch, {code, config});
}

void Grid::enter(Environment& around) {
  const ModelUse& model = code.model;
  const bool is_one_block = config.grid.x == 1 && config.grid.y == 1 && config.grid.z == 1;
  // A lone thread can race only with its own copies and caches.
  const bool can_race =
      !is_one_block || threads_per_block > 1 || model.has_bulk_copies || model.has_read_only_loads;
  environment = &around;
  outside = &around.outside();
  trusts_gpus = around.trusts_gpus();
  checks_races = can_race && around.wants(Kind::kRace);
  tracks_copies = checks_races && (model.has_bulk_copies || model.reaches_cluster);
  checks_definedness = around.wants(Kind::kUninitialized);
  keeps_order = checks_races || model.has_flags || dependency.import != 0;
  follows_caches = model.may_miss_acquire && trusts_gpus && around.wants(Kind::kRace);
  // An access must be on record before the kernel frees its memory.
  holds_accesses =
      (model.releases || model.signals_system) && !model.frees && around.wants(Kind::kRace);
  hindrance.clear();
  has_polled_outside = false;
  global.forget();
}

void Grid::raise(Warp& warp, const Instruction& instruction, const Fault& fault) {
  if (error != 0) return;
  const bool is_wanted = is_obstacle(fault.kind()) || environment->wants(fault.kind());
  if (is_wanted && reported.emplace(&instruction, fault.kind()).second) {
    if (fault.kind() != Kind::kRace) {
      volatile_races.report(*this);
      report_deferred();
    }
    environment->report(fault);
  }
  if (fault.cuda_error != 0) halt(warp, instruction, fault.cuda_error);
  if (is_obstacle(fault.kind())) halt(warp, instruction, kNotSupported);
}

void Grid::defer(const Instruction& instruction, Fault fault) {
  reported.emplace(&instruction, fault.kind());
  if (deferred_faults.empty()) deferred_at = executed;
  deferred_faults.push_back(std::move(fault));
}

void Grid::report_deferred() {
  if (!deferred_faults.empty()) volatile_races.report(*this);
  for (const Fault& fault : std::exchange(deferred_faults, {})) environment->report(fault);
}

void Grid::halt(Warp& warp, const Instruction& instruction, int cuda_error) {
  if (error == 0) error = cuda_error;
  warp.interrupt(instruction);
}

uint64_t Grid::now() const {
  return clock_base + executed / kInstructionsPerCycle;
}

uint64_t Grid::read_clock() {
  clock_was_read = true;
  clock_base += kClockReadCycles;
  return now();
}

}  // namespace heddle::sim::ptx
