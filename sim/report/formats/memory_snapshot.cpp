// PyTorch's memory snapshot. Its viewer has a small pickle reader of its own, so this keeps to
// protocol 2 and to plain values.
#include <algorithm>
#include <set>

#include "sim/report/escape.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/formats/memory_history.hpp"

namespace heddle::sim {
namespace {

class Pickle {
 public:
  void text(std::string_view value) {
    const std::string valid = printable_line(value);
    put('X', valid.size(), 4);
    bytes_ += valid;
  }
  void number(uint64_t value) {
    if (value <= INT32_MAX) return put('J', value, 4);
    bytes_ += '\x8a';
    put(8, std::min<uint64_t>(value, INT64_MAX), 8);
  }
  void truth(bool value) { bytes_ += value ? '\x88' : '\x89'; }
  void pair(uint64_t first, uint64_t second) {
    number(first);
    number(second);
    bytes_ += '\x86';
  }

  void field(std::string_view key, uint64_t value) {
    text(key);
    number(value);
  }
  void field(std::string_view key, std::string_view value) {
    text(key);
    text(value);
  }

  void dictionary(const auto& write_fields) {
    bytes_ += "}(";
    write_fields();
    bytes_ += 'u';
  }
  // One huge batch would overflow the stack of the viewer's reader.
  void list(const auto& items, const auto& write_item) {
    constexpr size_t kBatch = 1000;
    bytes_ += "](";
    size_t count = 0;
    for (const auto& item : items) {
      write_item(item);
      if (++count % kBatch == 0) bytes_ += "e(";
    }
    bytes_ += 'e';
  }
  // Writes the value the first time that `key` is given, and refers to it from then on.
  void shared(uint32_t key, const auto& write_value) {
    if (!stored_.insert(key).second) return put('j', key, 4);
    write_value();
    put('r', key, 4);
  }

  std::string finish() { return std::move(bytes_) + '.'; }

 private:
  void put(char opcode, uint64_t value, int bytes) {
    bytes_ += opcode;
    for (int index = 0; index < bytes; ++index) bytes_ += static_cast<char>(value >> 8 * index);
  }

  std::string bytes_ = "\x80\x02";
  std::set<uint32_t> stored_;
};

class Snapshot {
 public:
  explicit Snapshot(const Timeline& timeline) : timeline_(timeline) {}

  std::string write() {
    const MemoryHistory history = memory_history(timeline_);
    std::vector<std::vector<const Step*>> traces(1);
    for (const Step& step : history.steps) {
      traces.resize(std::max<size_t>(traces.size(), step.change.device + 1));
      traces[step.change.device].push_back(&step);
    }
    out_.dictionary([&] {
      out_.text("segments");
      out_.list(history.segments, [&](const auto& entry) { write_segment(entry.second); });
      out_.text("device_traces");
      out_.list(traces, [&](const auto& trace) {
        out_.list(trace, [&](const Step* step) { write_step(*step); });
      });
      out_.text("allocator_settings");
      out_.dictionary([] {});
      out_.text("external_annotations");
      out_.list(std::vector<int>(), [](int /*item*/) {});
    });
    return out_.finish();
  }

 private:
  using Action = MemoryHistory::Action;
  using Change = Timeline::MemoryChange;
  using Step = MemoryHistory::Step;

  void write_frames(uint32_t site) {
    out_.text("frames");
    out_.shared(site, [&] {
      out_.list(timeline_.sites[site].stack, [&](const Frame& frame) {
        if (frame.library) return;
        out_.dictionary([&] {
          out_.field("filename", frame.file.empty() ? frame.module : frame.file);
          out_.field("name", frame.function);
          out_.field("line", frame.line);
        });
      });
    });
  }

  void write_entry(std::string_view action, const Change& change, uint64_t size) {
    const bool is_timed = change.event < timeline_.events.size();
    out_.dictionary([&] {
      out_.field("action", action);
      out_.field(action == "oom" ? "device_free" : "addr", change.address);
      out_.field("size", size);
      out_.field("stream", change.stream);
      out_.field("time_us", is_timed ? timeline_.events[change.event].nanoseconds / 1000 : 0);
      write_frames(change.site);
    });
  }

  void write_step(const Step& step) {
    const Change& change = step.change;
    switch (step.action) {
      case Action::kAddSegment:
        return write_entry("segment_alloc", change, change.charge);
      case Action::kFreeSegment:
        return write_entry("segment_free", change, change.charge);
      case Action::kAddBlock:
        return write_entry("alloc", change, change.bytes);
      case Action::kFreeBlock:
        write_entry("free_requested", change, change.bytes);
        return write_entry("free_completed", change, change.bytes);
      case Action::kOutOfMemory:
        return write_entry("oom", change, change.bytes);
    }
  }

  // Readers add up the sizes to find a block's address, so the gaps are listed too.
  static std::vector<Change> with_gaps(const MemoryHistory::Segment& segment) {
    std::vector<Change> blocks;
    uint64_t next = segment.origin.address;
    const auto fill_to = [&](uint64_t address) {
      if (address > next) blocks.push_back({.address = next, .charge = address - next});
    };
    for (const auto& [address, block] : segment.blocks) {
      fill_to(address);
      blocks.push_back(block);
      next = address + block.charge;
    }
    fill_to(segment.origin.address + segment.origin.charge);
    return blocks;
  }

  void write_segment(const MemoryHistory::Segment& segment) {
    constexpr uint64_t kLargestSmallSegment = 2 << 20;
    uint64_t allocated = 0;
    uint64_t requested = 0;
    for (const auto& [address, block] : segment.blocks) {
      allocated += block.charge;
      requested += block.bytes;
    }
    const Change& origin = segment.origin;
    out_.dictionary([&] {
      out_.field("device", origin.device);
      out_.field("address", origin.address);
      out_.field("total_size", origin.charge);
      out_.field("stream", origin.stream);
      out_.field("allocated_size", allocated);
      out_.field("active_size", allocated);
      out_.field("requested_size", requested);
      out_.field("segment_type", origin.charge <= kLargestSmallSegment ? "small" : "large");
      out_.text("segment_pool_id");
      out_.pair(0, 0);
      out_.text("is_expandable");
      out_.truth(false);
      write_frames(origin.site);
      out_.text("blocks");
      out_.list(with_gaps(segment), [&](const Change& block) { write_block(block); });
    });
  }

  void write_block(const Change& block) {
    out_.dictionary([&] {
      out_.field("address", block.address);
      out_.field("size", block.charge);
      out_.field("requested_size", block.bytes);
      out_.field("state", block.bytes != 0 ? "active_allocated" : "inactive");
      write_frames(block.site);
    });
  }

  const Timeline& timeline_;
  Pickle out_;
};

}  // namespace

std::string to_memory_snapshot(const Timeline& timeline) {
  return Snapshot(timeline).write();
}

}  // namespace heddle::sim
