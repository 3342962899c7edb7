// What is kept of an execution once its memory has been rolled back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heddle/report.hpp"
#include "sim/base/census.hpp"
#include "sim/report/timeline.hpp"

namespace heddle::sim {

struct RawFinding;

// Its kind, message and sites.
Finding finding_of(const RawFinding& raw);

struct Execution {
  std::vector<Finding> findings;  // Obstacles too. Host frames are only modules and offsets.
  std::vector<std::string> notes;
  Census census;
  uint64_t trace_hash = 0;
  std::optional<Timeline> timeline;

  // Copies out the execution that has just ended.
  void collect();
  void add_obstacle(std::string_view kind, std::string message);
};

}  // namespace heddle::sim
