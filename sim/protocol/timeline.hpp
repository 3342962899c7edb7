// One execution, step by step: what the HTML page, the Perfetto trace and the memory snapshot show.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/protocol/finding.hpp"

namespace heddle::sim {

// The parts of a timeline refer to each other by index: `lane` into `lanes`, `site` into `sites`,
// and so on. A lane's index is its agent's id.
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
    uint64_t nanoseconds = 0;  // The virtual time at which the event began.
    uint64_t steps = 1;        // More than 1 if repeats or idle polling were folded in.
    // The events of other lanes that this one is newly ordered after. An order that the other
    // entries imply is left out.
    std::vector<uint32_t> after;
  };

  // Where a party to the finding acted, or waits.
  struct Mark {
    uint32_t lane = 0;
    Role role = Role::kActs;
    bool is_pending = false;  // The party still waits, or still runs, when the execution ends.
    // None if the party is pending, or acted before the first event that was kept.
    std::optional<uint32_t> event;
    std::vector<uint32_t> awaited;  // The lanes that could end the party's wait.
    std::string who;                // For people. It may name one thread of a kernel.
    std::string what;
    uint32_t site = 0;
  };

  struct MemoryChange {
    enum class Type : uint8_t { kAllocate, kFree, kHandOut, kTakeBack, kOutOfMemory };

    Type type = Type::kAllocate;
    uint32_t device = 0;
    uint64_t address = 0;  // For kOutOfMemory: the bytes that were free.
    uint64_t bytes = 0;    // The size that the program asked for.
    uint64_t charge = 0;   // The size after rounding, which the device loses.
    uint32_t stream = 0;   // The lane of the stream that it is ordered in, or 0.
    uint32_t event = 0;
    uint32_t site = 0;
  };

  std::vector<Lane> lanes;
  std::vector<std::string> labels;
  std::vector<Place> places;  // Stacks as the worker sends them. The first is empty.
  std::vector<Site> sites;    // The same, once `heddle` has looked up their source lines.
  std::vector<Event> events;
  uint64_t dropped_events = 0;  // How many events came before `events[0]`.
  std::vector<Mark> marks;      // The parties of the first finding.
  std::vector<MemoryChange> memory;
};

}  // namespace heddle::sim
