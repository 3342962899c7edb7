#include "sim/device/annotated_pools.hpp"

#include <algorithm>

#include "sim/core/timeline.hpp"
#include "sim/device/access.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/driver.hpp"
#include "sim/device/ordering.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

// Whether the block's memory is still there to be checked.
bool is_backed(const MemoryBlock& block) {
  return block.allocation == nullptr || block.allocation->life != Life::kEnded;
}

void begin_life(MemoryBlock& block, Agent& agent, const AccessRecord& deed) {
  block.life = Life::kLive;
  block.beginning = deed;
  if (!is_backed(block)) return;
  if (block.parent != nullptr) {
    erase_overlapping(block.parent->parts, block.range);
    block.parent->parts[block.range.begin] = &block;
    if (auto& contents = block.allocation->contents) contents->set_defined(block.range, false);
  }
  record(agent, deed, block.allocation, block.range);
}

void end_life(MemoryBlock& block, Agent& agent, const AccessRecord& deed) {
  block.life = Life::kEnded;
  block.ending = deed;
  block.parts.clear();
  if (is_backed(block)) record(agent, deed, block.allocation, block.range);
}

bool known_to_be_idle(const Stream& stream) {
  const VectorClock& clock = scheduler().current().clock();
  return std::ranges::all_of(predecessors(stream), [&](const CompletionPointer& completion) {
    return completion->done && clock.covers(completion->epoch);
  });
}

// An annotation must not fail, or spoil a capture, where a real call would.
bool takes_work(const Stream& stream) {
  if (stream.capture != nullptr) return !stream.capture->invalidated;
  if (stream.type() == Stream::Type::kLegacy && !driver().open_captures.empty()) return false;
  return !known_to_be_idle(stream);
}

void change_life(MemoryBlock& block, Activity role, Stream* stream) {
  const auto change = role == Activity::kHandOut ? begin_life : end_life;
  AccessRecord& deed = role == Activity::kHandOut ? block.beginning : block.ending;
  deed = deed_of_call(Access::kWrite, role);
  if (stream != nullptr) deed.for_stream = stream->id();
  if (timeline::is_on()) add_to_timeline(block, role == Activity::kHandOut, deed.for_stream);
  if (stream != nullptr && stream->device().failure != cudaSuccess) return;
  if (stream == nullptr || !takes_work(*stream)) {
    return change(block, scheduler().current(), AccessRecord(deed));
  }

  if (block.allocation == nullptr) host::share_with_device(block.range);
  Work work = work_of_call([&block, change](Stream& runner) {
    change(block, runner, runner.deed(Access::kWrite));
    return Progress::kDone;
  });
  work.role = role;
  submit(*stream, std::move(work), cudaGraphNodeTypeEmpty);
}

}  // namespace

void AnnotatedPools::hand_out(const void* pool, Range range, Stream* stream) {
  if (range.begin == 0 || checks::check_size(range.size())) return;
  Pool& books = pools_[pool];
  if (range.empty()) {
    ++books.empty_blocks[range.begin];
    return;
  }
  if (const MemoryBlock* other = last_at_or_before(books.held, range.end - 1);
      other != nullptr && other->range.overlaps(range)) {
    checks::report_misuse("hands out bytes of " + other->description() + ", which is still in use",
                          {checks::party_of(other->beginning, 0)});
    erase_overlapping(books.held, range);
  }

  MemoryBlock* parent = held_block(range.begin);
  if (parent == nullptr) parent = driver().memory.find(range.begin);
  if (parent != nullptr && parent->is_reservation()) {
    parent->is_pool = true;
    if (MemoryBlock* mapping = holder_of(parent->parts, range.begin)) parent = mapping;
  }
  if (parent != nullptr && (!parent->is_usable() || !parent->range.contains(range))) {
    const checks::Attempt attempt{scheduler().current(),
                                  deed_of_call(Access::kWrite, Activity::kHandOut), range};
    parent->is_usable() ? checks::report_out_of_bounds(attempt, parent)
                        : checks::report_use_after_free(attempt, *parent);
    return;
  }

  MemoryBlock& block = blocks_.emplace_back();
  block.range = range;
  block.life = Life::kUnborn;
  block.step_site = driver().memory.step_site();
  if (parent != nullptr) {
    parent->is_pool = true;
    block.allocation = parent->allocation;
    if (block.allocation != nullptr) block.parent = parent;
  }
  books.held[range.begin] = &block;
  change_life(block, Activity::kHandOut, stream);
}

void AnnotatedPools::take_back(const void* pool, Address address, Stream* stream) {
  if (address == 0) return;
  Pool& books = pools_[pool];
  if (const auto empty = books.empty_blocks.find(address); empty != books.empty_blocks.end()) {
    if (--empty->second == 0) books.empty_blocks.erase(empty);
    return;
  }
  const auto held = books.held.find(address);
  if (held == books.held.end()) {
    const auto returned = books.returned.find(address);
    return returned == books.returned.end()
               ? checks::report_misuse("takes back a block that its pool has not handed out")
               : checks::report_double_free(deed_of_call(Access::kWrite, Activity::kTakeBack),
                                            *returned->second);
  }
  MemoryBlock& block = *held->second;
  block.held = false;
  books.held.erase(held);
  books.returned[address] = &block;
  change_life(block, Activity::kTakeBack, stream);
}

void AnnotatedPools::expect_empty(const void* pool) {
  std::vector<const MemoryBlock*> left;
  for (const auto& [address, block] : pools_[pool].held) left.push_back(block);
  if (!left.empty()) checks::report_blocks_left_in_pool(left);
}

MemoryBlock* AnnotatedPools::held_block(Address address) const {
  MemoryBlock* innermost = nullptr;
  for (const auto& [pool, books] : pools_) {
    MemoryBlock* block = holder_of(books.held, address);
    if (block != nullptr &&
        (innermost == nullptr || block->beginning.serial > innermost->beginning.serial)) {
      innermost = block;
    }
  }
  return innermost;
}

const MemoryBlock* AnnotatedPools::unborn_block(Range range) const {
  const auto block = std::ranges::find_if(blocks_, [&](const MemoryBlock& block) {
    return block.life == Life::kUnborn && block.range.contains(range);
  });
  return block == blocks_.end() ? nullptr : &*block;
}

std::vector<const MemoryBlock*> AnnotatedPools::handed_out() const {
  std::vector<const MemoryBlock*> blocks;
  for (const auto& [pool, books] : pools_) {
    for (const auto& [address, block] : books.held) blocks.push_back(block);
  }
  return blocks;
}

}  // namespace heddle::sim::device
