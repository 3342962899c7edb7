#include "sim/cli/run/fit_command.hpp"

#include <algorithm>

#include "sim/cli/run/interrupts.hpp"
#include "sim/cli/run/session.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kLargestDevice = uint64_t{1} << 40;

bool ran_out(const Report& report) {
  return report.findings.empty() && !report.obstacles.empty() &&
         has_cause(report.obstacles[0], Cause::kDeviceMemoryExhausted);
}

}  // namespace

Report fit(Options options, const Program& program, uint64_t seed) {
  const Stopwatch stopwatch;
  Symbolizer symbolizer(program.path());
  options.settings.fitting = true;
  const auto explore = [&](uint64_t bytes, bool detailed) {
    Options trial = options;
    trial.settings.device_memory = bytes;
    trial.settings.keep_going = detailed;
    return Session(trial, program, symbolizer).explore(seed);
  };

  uint64_t enough = options.settings.device_memory;
  Report report = explore(enough, false);
  while (ran_out(report) && enough < kLargestDevice) {
    enough = std::min(4 * enough, kLargestDevice);
    report = explore(enough, false);
  }
  if (!report.passed()) return report;

  // One byte less than the peak usually runs out, and shows what the peak is made of. If it does
  // not, the program takes less when there is less, and the size has to be searched for.
  enough = report.peak_device_bytes;
  uint64_t too_little = 0;
  std::vector<Site> allocations;
  for (bool is_first = true; enough > too_little + 1; is_first = false) {
    const uint64_t size = is_first ? enough - 1 : too_little + (enough - too_little) / 2;
    Report trial = explore(size, true);
    if (trial.passed()) {
      enough = size;
      report = std::move(trial);
      continue;
    }
    if (was_interrupted() || (!ran_out(trial) && trial.findings.empty())) return trial;
    too_little = size;
    if (ran_out(trial)) allocations = std::move(trial.obstacles[0].sites);
  }
  report.fit_bytes = enough;
  report.peak_allocations = std::move(allocations);
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace heddle::sim
