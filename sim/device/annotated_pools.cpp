#include "sim/device/annotated_pools.hpp"

#include <algorithm>

#include "sim/core/timeline.hpp"
#include "sim/device/access.hpp"
#include "sim/device/capture.hpp"
#include "sim/device/machine.hpp"
#include "sim/device/ordering.hpp"
#include "sim/device/process.hpp"
#include "sim/host/services.hpp"

namespace heddle::sim::device {
namespace {

// Whether the block's memory is still there to be checked.
bool is_backed(const MemoryBlock& block) {
  return block.allocation == nullptr || block.allocation->life != Life::kEnded;
}

void begin_life(MemoryBlock& block, Agent& agent, const AccessRecord& record) {
  block.life = Life::kLive;
  block.beginning = record;
  if (!is_backed(block)) return;
  if (block.parent != nullptr) {
    erase_overlapping(block.parent->parts, block.range);
    block.parent->parts[block.range.begin] = &block;
    if (auto& contents = block.allocation->contents) contents->set_defined(block.range, false);
  }
  record_access(agent, record, block.allocation, block.range);
}

void end_life(MemoryBlock& block, Agent& agent, const AccessRecord& record) {
  block.life = Life::kEnded;
  block.ending = record;
  block.parts.clear();
  if (is_backed(block)) record_access(agent, record, block.allocation, block.range);
}

bool known_to_be_idle(const Stream& stream) {
  const order::VectorClock& clock = scheduler().current().clock();
  return std::ranges::all_of(predecessors(stream), [&](const CompletionPointer& completion) {
    return completion->done && clock.covers(completion->epoch);
  });
}

// An annotation must not fail, or spoil a capture, where a real call would.
bool takes_work(const Stream& stream) {
  if (stream.capture != nullptr) return !stream.capture->invalidated;
  if (stream.type() == Stream::Type::kLegacy && !this_process().open_captures.empty()) return false;
  return !known_to_be_idle(stream);
}

void change_life(MemoryBlock& block, Activity activity, Stream* stream) {
  const auto change = activity == Activity::kHandOut ? begin_life : end_life;
  AccessRecord& record = activity == Activity::kHandOut ? block.beginning : block.ending;
  record = access_of_call(Access::kWrite, activity);
  if (stream != nullptr) record.for_stream = stream->id();
  if (timeline::is_on()) add_to_timeline(block, activity == Activity::kHandOut, record.for_stream);
  if (stream != nullptr && stream->device().failure != cudaSuccess) return;
  if (stream == nullptr || !takes_work(*stream)) {
    return change(block, scheduler().current(), AccessRecord(record));
  }

  if (block.allocation == nullptr) host::share_with_device(block.range);
  Work work = work_of_call([&block, change](Stream& runner) {
    change(block, runner, runner.access_record(Access::kWrite));
    return Progress::kDone;
  });
  work.activity = activity;
  submit(*stream, std::move(work), cudaGraphNodeTypeEmpty);
}

}  // namespace

void AnnotatedPools::hand_out(const void* pool, Range range, Stream* stream) {
  if (range.begin == 0 || checks::check_size(range.size())) return;
  Pool& blocks_of_pool = pools_[pool];
  if (range.empty()) {
    ++blocks_of_pool.empty_blocks[range.begin];
    return;
  }
  if (const MemoryBlock* other = last_at_or_before(blocks_of_pool.held, range.end - 1);
      other != nullptr && other->range.overlaps(range)) {
    RawFinding finding =
        checks::misuse(Cause::kPoolBlocksOverlap,
                       "hands out bytes of " + other->description() + ", which is still in use",
                       {checks::party_of(other->beginning, Role::kCreated)});
    finding.object = checks::object_of(*other);
    report(std::move(finding));
    erase_overlapping(blocks_of_pool.held, range);
  }

  MemoryBlock* parent = held_block(range.begin);
  if (parent == nullptr) parent = machine().memory.find(range.begin);
  if (parent != nullptr && parent->is_reservation()) {
    parent->is_pool = true;
    if (MemoryBlock* mapping = holder_of(parent->parts, range.begin)) parent = mapping;
  }
  if (parent != nullptr && (!parent->is_usable() || !parent->range.contains(range))) {
    const checks::Attempt attempt{scheduler().current(),
                                  access_of_call(Access::kWrite, Activity::kHandOut), range};
    parent->is_usable() ? checks::report_out_of_bounds(attempt, parent)
                        : checks::report_use_after_free(attempt, *parent);
    return;
  }

  MemoryBlock& block = blocks_.emplace_back();
  block.range = range;
  block.life = Life::kPending;
  block.step_site = machine().memory.step_site();
  if (parent != nullptr) {
    parent->is_pool = true;
    block.allocation = parent->allocation;
    if (block.allocation != nullptr) block.parent = parent;
  }
  blocks_of_pool.held[range.begin] = &block;
  change_life(block, Activity::kHandOut, stream);
}

void AnnotatedPools::take_back(const void* pool, Address address, Stream* stream) {
  if (address == 0) return;
  Pool& blocks_of_pool = pools_[pool];
  if (const auto empty = blocks_of_pool.empty_blocks.find(address);
      empty != blocks_of_pool.empty_blocks.end()) {
    if (--empty->second == 0) blocks_of_pool.empty_blocks.erase(empty);
    return;
  }
  const auto held = blocks_of_pool.held.find(address);
  if (held == blocks_of_pool.held.end()) {
    const auto returned = blocks_of_pool.returned.find(address);
    return returned == blocks_of_pool.returned.end()
               ? checks::report_misuse(Cause::kPoolUnknownBlock,
                                       "takes back a block that its pool has not handed out")
               : checks::report_double_free(access_of_call(Access::kWrite, Activity::kTakeBack),
                                            *returned->second);
  }
  MemoryBlock& block = *held->second;
  block.held = false;
  blocks_of_pool.held.erase(held);
  blocks_of_pool.returned[address] = &block;
  change_life(block, Activity::kTakeBack, stream);
}

void AnnotatedPools::expect_empty(const void* pool) {
  std::vector<const MemoryBlock*> left;
  for (const auto& [address, block] : pools_[pool].held) left.push_back(block);
  if (!left.empty()) checks::report_blocks_left_in_pool(left);
}

MemoryBlock* AnnotatedPools::held_block(Address address) const {
  MemoryBlock* innermost = nullptr;
  for (const auto& [pool, blocks_of_pool] : pools_) {
    MemoryBlock* block = holder_of(blocks_of_pool.held, address);
    if (block != nullptr &&
        (innermost == nullptr || block->beginning.serial > innermost->beginning.serial)) {
      innermost = block;
    }
  }
  return innermost;
}

const MemoryBlock* AnnotatedPools::pending_block(Range range) const {
  const auto block = std::ranges::find_if(blocks_, [&](const MemoryBlock& block) {
    return block.life == Life::kPending && block.range.contains(range);
  });
  return block == blocks_.end() ? nullptr : &*block;
}

std::vector<const MemoryBlock*> AnnotatedPools::handed_out() const {
  std::vector<const MemoryBlock*> blocks;
  for (const auto& [pool, blocks_of_pool] : pools_) {
    for (const auto& [address, block] : blocks_of_pool.held) blocks.push_back(block);
  }
  return blocks;
}

}  // namespace heddle::sim::device
