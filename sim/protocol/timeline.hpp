// One execution, step by step: what the HTML page, the Perfetto trace and the memory snapshot show.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/protocol/finding.hpp"

namespace heddle::sim {

// Its parts name each other by index.
struct Timeline {
  // A thread, a stream or the clock.
  struct Lane {
    std::string name;
    bool is_stream = false;
  };

  // A thread's run from one scheduling point to its next, or a stream's turn at a piece of work.
  struct Event {
    uint32_t lane = 0;
    uint32_t label = 0;
    uint32_t site = 0;
    uint64_t nanoseconds = 0;  // Virtual.
    uint64_t steps = 1;        // Repeats and idle polling are folded into one event.
    // The events of other lanes that it is newly ordered after, less those that the rest imply.
    std::vector<uint32_t> after;
  };

  // Where a party to a finding acted.
  struct Mark {
    uint32_t lane = 0;
    std::optional<uint32_t> event;  // None if it still waits, or acted before the first event kept.
    bool waits = false;
    std::string what;
    uint32_t site = 0;
  };

  struct MemoryChange {
    enum class Type : uint8_t { kAllocate, kFree, kHandOut, kTakeBack, kOutOfMemory };

    Type type = Type::kAllocate;
    uint32_t device = 0;
    uint64_t address = 0;  // For kOutOfMemory: the bytes that were free.
    uint64_t bytes = 0;    // As asked for.
    uint64_t charge = 0;   // What an allocation takes of the device.
    uint32_t stream = 0;   // A lane; 0 if it is for none.
    uint32_t event = 0;
    uint32_t site = 0;
  };

  std::vector<Lane> lanes;
  std::vector<std::string> labels;
  std::vector<Place> places;  // As the worker sends them. The first is nowhere.
  std::vector<Site> sites;    // The same, once `heddle` has looked up their source lines.
  std::vector<Event> events;
  uint64_t dropped_events = 0;  // Before the first that is kept.
  std::vector<Mark> marks;      // Of the first finding.
  std::vector<MemoryChange> memory;
};

}  // namespace heddle::sim
