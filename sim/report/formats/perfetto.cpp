// Chrome's trace JSON. Each event gets the same width, since virtual time says little of how long
// work takes and leaps over sleeps.
#include <fmt/core.h>

#include "sim/report/escape.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/formats/memory_history.hpp"
#include "sim/report/places.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kEventMicroseconds = 10;
// Process and thread ids share one space in Perfetto. Lanes are threads numbered from 1, so the
// two processes get ids above any lane's.
constexpr int kHostProcess = 100'000;
constexpr int kDeviceProcess = 100'001;

class Trace {
 public:
  explicit Trace(const Timeline& timeline) : timeline_(timeline) {
    for (const Site& site : timeline.sites) {
      places_.push_back(json_string(place_of(site.function, site.file, site.line)));
    }
  }

  std::string write() {
    add_names();
    for (size_t index = 0; index < timeline_.events.size(); ++index) add_event(index);
    for (const Timeline::Mark& mark : timeline_.marks) add_mark(mark);
    add_memory();
    return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" + events_ + "\n]}\n";
  }

 private:
  void add(const std::string& fields) {
    events_ += fmt::format("{}\n{{{}}}", events_.empty() ? "" : ",", fields);
  }

  // `offset` is a time inside the event's slice.
  std::string place(uint32_t lane, uint64_t event, uint64_t offset = 0) const {
    return fmt::format(R"("pid":{},"tid":{},"ts":{})",
                       timeline_.lanes[lane].is_stream ? kDeviceProcess : kHostProcess, lane + 1,
                       event * kEventMicroseconds + offset);
  }

  void add_names() {
    for (const auto& [process, name] : {std::pair{kHostProcess, "host"}, {kDeviceProcess, "GPU"}}) {
      add(fmt::format(
          R"("ph":"M","pid":{0},"tid":{0},"name":"process_name","args":{{"name":"{1}"}})", process,
          name));
    }
    for (uint32_t lane = 0; lane < timeline_.lanes.size(); ++lane) {
      add(fmt::format(R"("ph":"M",{},"name":"thread_name","args":{{"name":{}}})", place(lane, 0),
                      json_string(timeline_.lanes[lane].name)));
    }
  }

  void add_event(size_t index) {
    const Timeline::Event& event = timeline_.events[index];
    add(fmt::format(
        R"("ph":"X",{},"dur":{},"cat":"{}","name":{},"args":{{"at":{},"steps":{},"virtual_ns":{}}})",
        place(event.lane, index), kEventMicroseconds - 1,
        timeline_.lanes[event.lane].is_stream ? "stream" : "thread",
        json_string(timeline_.labels[event.label]), places_[event.site], event.steps,
        event.nanoseconds));
    for (const uint32_t source : event.after) {
      const std::string arrow = fmt::format(R"("id":{},"cat":"order","name":"order")", ++arrows_);
      add(fmt::format(R"("ph":"s",{},{})", place(timeline_.events[source].lane, source, 2), arrow));
      add(fmt::format(R"("ph":"f","bp":"e",{},{})", place(event.lane, index, 1), arrow));
    }
  }

  void add_mark(const Timeline::Mark& mark) {
    if (!mark.event && !mark.is_pending) return;
    const uint64_t event = mark.event ? *mark.event : timeline_.events.size();
    add(fmt::format(R"("ph":"i","s":"t",{},"cat":"finding","name":{},"args":{{"at":{}}})",
                    place(mark.lane, event, 3), json_string("finding: " + mark.what),
                    places_[mark.site]));
  }

  void add_memory() {
    const std::vector<MemoryHistory::Step> steps = memory_history(timeline_).steps;
    for (size_t index = 0; index < steps.size(); ++index) {
      const MemoryHistory::Step& step = steps[index];
      if (index + 1 < steps.size() && steps[index + 1].change.event == step.change.event) continue;
      add(fmt::format(
          R"("ph":"C","pid":{0},"tid":{0},"ts":{1},"name":"device memory","args":{{"live":{2},"cached":{3}}})",
          kDeviceProcess, step.change.event * kEventMicroseconds, step.live_bytes,
          step.cached_bytes));
    }
  }

  const Timeline& timeline_;
  std::vector<std::string> places_;  // Each site's file and line, as a JSON string.
  std::string events_;
  uint64_t arrows_ = 0;
};

}  // namespace

std::string to_perfetto(const Timeline& timeline) {
  return Trace(timeline).write();
}

}  // namespace heddle::sim
