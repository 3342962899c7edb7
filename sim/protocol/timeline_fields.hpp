// The JSON form of a timeline, as a worker sends it.
#pragma once

#include "sim/protocol/finding_fields.hpp"
#include "sim/protocol/packing.hpp"
#include "sim/protocol/timeline.hpp"

namespace heddle::sim {

void fields(auto& field, Timeline::Lane& lane) {
  field("name", lane.name);
  field("is_stream", lane.is_stream);
}

void fields(auto& field, Timeline::Event& event) {
  field("lane", event.lane);
  field("label", event.label);
  field("site", event.site);
  field("nanoseconds", event.nanoseconds);
  field("steps", event.steps);
  field("after", event.after);
}

void fields(auto& field, Timeline::Mark& mark) {
  field("lane", mark.lane);
  field("role", mark.role);
  field("is_pending", mark.is_pending);
  field("event", mark.event);
  field("awaited", mark.awaited);
  field("who", mark.who);
  field("what", mark.what);
  field("site", mark.site);
}

void fields(auto& field, Timeline::MemoryChange& change) {
  field("type", change.type);
  field("device", change.device);
  field("address", change.address);
  field("bytes", change.bytes);
  field("charge", change.charge);
  field("stream", change.stream);
  field("event", change.event);
  field("site", change.site);
}

void fields(auto& field, Timeline& timeline) {
  field("lanes", timeline.lanes);
  field("labels", timeline.labels);
  field("places", timeline.places);
  packed_field(field, "events", timeline.events);
  field("dropped_events", timeline.dropped_events);
  field("marks", timeline.marks);
  packed_field(field, "memory", timeline.memory);
}

}  // namespace heddle::sim
