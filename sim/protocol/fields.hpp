// The JSON form of what both messages and replay files hold.
#pragma once

#include "sim/protocol/json.hpp"
#include "sim/protocol/messages.hpp"

namespace heddle::sim {

void fields(auto& field, StepRun& run) {
  field("agent", run.agent);
  field("action", run.action);
  field("count", run.count);
}

void fields(auto& field, Script& script) {
  std::string spelled = spell(script);
  field("seed", spelled);
  script = parse_script(spelled);
}

}  // namespace heddle::sim
