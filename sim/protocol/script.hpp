// One execution, spelled out.
//
// Every choice has an ordinary answer (Scheduler::ordinary_pick, or option 0). A script lists only
// the choices that went otherwise, so a shrunk execution fits in a short seed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::sim {

struct Deviation {
  uint64_t position = 0;  // How many choices of its series came before.
  uint32_t value = 0;     // An agent's id, or an option.
  uint8_t series = 0;     // See `series_of` in core/choice.hpp.

  bool operator==(const Deviation&) const = default;
};

struct Script {
  std::vector<Deviation> deviations;  // In the order in which they happen.
  uint32_t checksum = 0;  // Of the whole trace: a replay that ends on another has diverged.

  bool operator==(const Script&) const = default;
};

// Equal steps in a row, by which a replay file can say where a changed program departs.
struct StepRun {
  uint32_t agent = 0;
  std::string action;
  uint64_t count = 1;

  bool operator==(const StepRun&) const = default;
};

constexpr uint32_t checksum_of(uint64_t trace_hash) {
  return trace_hash >> 32;
}

// "s1-9f2c01ab-3.1-0.2.8": the version, the checksum, then each deviation as gap.value, or as
// gap.value.series. The gap is from the previous deviation of the same series.
std::string spell(const Script& script);
bool is_spelled(std::string_view seed);
// Throws an InputError.
Script parse_script(std::string_view seed);

}  // namespace heddle::sim
