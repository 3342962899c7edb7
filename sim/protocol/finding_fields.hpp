// The JSON form of a finding, as a worker sends it.
#pragma once

#include "sim/protocol/finding.hpp"
#include "sim/protocol/json.hpp"

namespace heddle::sim {

void fields(auto& field, Place& place) {
  field("stack", place.stack);
  field("labels", place.labels);
}

void fields(auto& field, Party& party) {
  field("who", party.who);
  field("what", party.what);
  field("role", party.role);
  field("agent", party.agent);
  field("access", party.access);
  field("awaited", party.awaited);
  field("place", party.place);
}

void fields(auto& field, Object& object) {
  field("type", object.type);
  field("address", object.address);
  field("module", object.module);
  field("name_position", object.name_position);
}

void fields(auto& field, BackgroundNote& note) {
  field("message", note.message);
  field("parties", note.parties);
}

void fields(auto& field, RecordedFinding& finding) {
  field("cause", finding.cause);
  field("message", finding.message);
  field("parties", finding.parties);
  field("object", finding.object);
  field("trace_hash", finding.trace_hash);
  field("last_steps", finding.last_steps);
  field("background", finding.background);
  field("output", finding.output);
}

}  // namespace heddle::sim
