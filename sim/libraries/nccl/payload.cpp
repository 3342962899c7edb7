#include "sim/libraries/nccl/payload.hpp"

#include <algorithm>
#include <cstring>

#include "sim/device/access.hpp"
#include "sim/libraries/task.hpp"

namespace heddle::sim::libraries::nccl {
namespace {

// Only a call that computes needs its buffers aligned. With one rank most reductions are copies.
bool computes(const Transfer& transfer) {
  const Operator how = transfer.reduction.how;
  const bool scales =
      how == Operator::kScaledSum || (how == Operator::kAverage && !transfer.type.is_integer());
  return transfer.pattern.reduces && (transfer.ranks > 1 || scales);
}

View view_of(const Transfer& transfer, Range range) {
  const Element element = computes(transfer) ? transfer.type.element : Element::kUint8;
  return {range.begin, element, {static_cast<int64_t>(range.size() / size_of(element))}, {1}};
}

// Null unless the range is in memory that keeps track of which bytes have values.
device::Contents* contents_at(Range range) {
  const device::MemoryBlock* block = device::live_block(range);
  if (block == nullptr || !block->allocation->contents) return nullptr;
  return &*block->allocation->contents;
}

void write_chunk(device::Stream& stream, const Transfer& transfer, Range place,
                 const Payload& payload) {
  const Range part = Range::sized(transfer.source_offset(), place.size());
  Task task;
  task.add(view_of(transfer, place), Use::kWrite);
  task.compute = [&](const Arrays& arrays) {
    std::memcpy(arrays.data(0), &payload.bytes[part.begin], part.size());
  };
  if (!run_now(stream, task)) return;
  device::Contents* contents = contents_at(place);
  for (const Range run : payload.undefined) {
    if (contents == nullptr || !run.overlaps(part)) continue;
    const Address shift = place.begin - part.begin;
    contents->set_defined(
        {std::max(run.begin, part.begin) + shift, std::min(run.end, part.end) + shift}, false);
  }
}

void write_total(device::Stream& stream, const Transfer& transfer,
                 const std::vector<const Payload*>& payloads) {
  Task task;
  task.add(view_of(transfer, transfer.output()), Use::kWrite);
  task.compute = [&](const Arrays& arrays) {
    const std::span total(arrays.data(0), transfer.chunk_bytes());
    const auto chunk = [&](size_t rank) {
      return &payloads[rank]->bytes[transfer.source_offset()];
    };
    std::memcpy(total.data(), chunk(0), total.size());
    for (size_t rank = 1; rank < payloads.size(); ++rank) {
      combine(transfer.type, transfer.reduction.how, total, chunk(rank));
    }
    finish(transfer.type, transfer.reduction.how, transfer.ranks, total);
  };
  run_now(stream, task);
}

}  // namespace

bool should_delay_input(const device::Stream& stream, const Transfer& transfer) {
  return transfer.pattern.reduces &&
         should_let_others_go(stream, {view_of(transfer, transfer.input())});
}

Payload read_input(device::Stream& stream, const Transfer& transfer) {
  const Range input = transfer.input();
  Payload payload;
  if (input.empty()) return payload;
  Reduction reduction = transfer.reduction;
  const bool reduces = transfer.pattern.reduces;
  Task task;
  task.add(view_of(transfer, input), reduces ? Use::kRead : Use::kReadUnchecked);
  if (reduction.factor_address != 0) {
    task.add({reduction.factor_address, transfer.type.element}, Use::kRead);
  }
  task.compute = [&](const Arrays& arrays) {
    payload.bytes.assign(arrays.data(0), arrays.data(0) + input.size());
    if (reduction.factor_address != 0) {
      std::memcpy(reduction.factor.data(), arrays.data(1), transfer.type.size());
    }
    if (reduces) return prepare(transfer.type, reduction, transfer.ranks, payload.bytes);
    if (const device::Contents* contents = contents_at(input)) {
      contents->undefined().for_each_run(input, [&](Range run) {
        payload.undefined.push_back(Range::sized(run.begin - input.begin, run.size()));
      });
    }
  };
  run_now(stream, task);
  return payload;
}

void write_output(device::Stream& stream, const Transfer& transfer,
                  const std::vector<const Payload*>& payloads) {
  if (transfer.output().empty()) return;
  if (transfer.pattern.reduces) return write_total(stream, transfer, payloads);
  const std::vector<int> sources = transfer.sources();
  for (size_t index = 0; index < sources.size(); ++index) {
    if (sources[index] == transfer.rank && transfer.is_in_place()) continue;
    write_chunk(stream, transfer, transfer.place_for(sources[index]), *payloads[index]);
  }
}

void spoil_output(device::Stream& stream, const Transfer& transfer) {
  if (transfer.pattern == kBroadcast && transfer.is_in_place()) return;
  run_now(stream, {{{view_of(transfer, transfer.output()), Use::kScratch}}});
}

}  // namespace heddle::sim::libraries::nccl
