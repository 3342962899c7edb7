// Records what each thread and stream does in one execution, for the HTML page and other formats.
//
// Recording must never change the execution. The order between agents is read from their vector
// clocks, so a new way to synchronise needs no hook here. While recording is off, a hook costs one
// branch.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "sim/core/agent.hpp"
#include "sim/core/world.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim::timeline {

class Recorder;

// The world's state for this module.
struct Recording {
  Recording();
  ~Recording();

  bool is_on = false;
  std::unique_ptr<Recorder> recorder;
};

inline bool is_on() {
  return state<Recording>().is_on;
}

void start();
void stop();

// Call the remaining functions only while recording is on.

// `agent` is about to take its next step.
void on_step(const Agent& agent);
// The running stream begins or continues a piece of work, whose dependencies are all complete.
void on_work(std::string_view description, SiteId site);
// Device memory was allocated or freed. The change's `event` and `site` are filled in here.
void on_memory(Timeline::MemoryChange change);

// The timeline of the execution that has just ended. If there is a finding, each of its parties
// that names an agent is marked.
Timeline collect(const RawFinding* finding, const std::function<Place(SiteId)>& place_of);

}  // namespace heddle::sim::timeline
