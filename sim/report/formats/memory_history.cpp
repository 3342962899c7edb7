#include "sim/report/formats/memory_history.hpp"

#include <set>

namespace heddle::sim {
namespace {

class HistoryBuilder {
 public:
  using Action = MemoryHistory::Action;
  using Change = Timeline::MemoryChange;
  using Segment = MemoryHistory::Segment;

  explicit HistoryBuilder(const std::vector<Change>& changes) {
    for (const Change& change : changes) {
      if (change.type == Change::Type::kHandOut) handed_out_.insert(change.address);
    }
    for (const Change& change : changes) apply(change);
  }

  MemoryHistory take() { return std::move(history_); }

 private:
  void apply(Change change) {
    if (change.type == Change::Type::kOutOfMemory) return log(Action::kOutOfMemory, change);
    if (change.type == Change::Type::kAllocate) return add_segment(change);
    Segment* segment = segment_at(change.address);
    if (segment == nullptr) return;
    if (change.type == Change::Type::kHandOut) {
      change.charge = change.bytes;
      add_block(*segment, change);
    } else if (change.type == Change::Type::kTakeBack) {
      free_block(*segment, change.address, change);
    } else {
      while (!segment->blocks.empty()) free_block(*segment, segment->blocks.begin()->first, change);
      reserved_ -= segment->origin.charge;
      history_.segments.erase(change.address);
      log(Action::kFreeSegment, change);
    }
  }

  Segment* segment_at(uint64_t address) {
    const auto after = history_.segments.upper_bound(address);
    if (after == history_.segments.begin()) return nullptr;
    Segment& segment = std::prev(after)->second;
    return address < segment.origin.address + segment.origin.charge ? &segment : nullptr;
  }

  // A segment belongs to a pool if the pool ever hands out a block in it. The whole history can be
  // asked, because device addresses are never reused.
  void add_segment(const Change& change) {
    Segment& segment = history_.segments[change.address] = {change};
    reserved_ += change.charge;
    log(Action::kAddSegment, change);
    const auto block = handed_out_.lower_bound(change.address);
    if (block == handed_out_.end() || *block >= change.address + change.bytes) {
      add_block(segment, change);
    }
  }

  void add_block(Segment& segment, const Change& block) {
    const auto after = segment.blocks.lower_bound(block.address + block.charge);
    if (after != segment.blocks.begin()) {
      const Change& before = std::prev(after)->second;
      if (before.address + before.charge > block.address) return;
    }
    segment.blocks[block.address] = block;
    live_ += block.charge;
    log(Action::kAddBlock, block);
  }

  void free_block(Segment& segment, uint64_t address, const Change& cause) {
    const auto found = segment.blocks.extract(address);
    if (found.empty()) return;
    Change block = found.mapped();
    block.event = cause.event;
    block.site = cause.site;
    live_ -= block.charge;
    log(Action::kFreeBlock, block);
  }

  void log(Action action, const Change& change) {
    history_.steps.push_back({action, change, live_, reserved_ - live_});
  }

  MemoryHistory history_;
  std::set<uint64_t> handed_out_;
  uint64_t live_ = 0;
  uint64_t reserved_ = 0;
};

}  // namespace

MemoryHistory memory_history(const Timeline& timeline) {
  return HistoryBuilder(timeline.memory).take();
}

}  // namespace heddle::sim
