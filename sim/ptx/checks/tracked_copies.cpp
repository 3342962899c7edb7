#include "sim/ptx/checks/tracked_copies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/base/units.hpp"
#include "sim/ptx/run/cluster.hpp"
#include "sim/ptx/run/handlers/mbarrier.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kBytesOfWord = 4;

uint64_t key_of(const Cluster& cluster, uint32_t barrier) {
  const ThreadBlock& owner = *cluster.blocks[(barrier >> kSharedOffsetBits) - 1];
  return order::mbarrier_key(owner.order.block, offset_in_block(barrier));
}

std::string describe_wait(const Grid& grid, uint32_t barrier, std::string_view expected) {
  return fmt::format("waits on the mbarrier at {}. That expects {}",
                     describe_place(grid, Space::kShared, offset_in_block(barrier)), expected);
}

}  // namespace

void TrackedCopies::forget() {
  copies_.clear();
  barriers_.clear();
  words_.clear();
  open_copies_.clear();
}

uint32_t& TrackedCopies::open_copy_of(const Warp& warp, uint32_t lane) {
  const uint32_t threads = warp.grid.threads_per_block;
  open_copies_.resize(warp.block.cluster.blocks.size() * threads);
  return open_copies_[warp.block.rank * threads + warp.thread(lane)];
}

void TrackedCopies::add(Warp& warp, const LaneAccess& access, uint32_t lane,
                        std::span<Word> words) {
  uint32_t& number = open_copy_of(warp, lane);
  if (number == 0) {
    copies_.emplace_back();
    number = copies_.size();
  }
  const bool writes = access.instruction->memory.writes;
  const order::Moment now{warp.block.order.block, warp.thread(lane), warp.block.order.time};
  SharedUse& use = writes ? copies_[number - 1].target : copies_[number - 1].source;
  if (use.side.moment.time == 0)
    use = {{now, warp.site(*access.instruction)}, access.offsets[lane]};
  if (writes) copies_[number - 1].receiver = &block_under(warp, access);
  for (Word& word : words) (writes ? word.writer : word.reader) = number;
}

// With a copy that is in flight. Reports the conflict, if there is one.
bool TrackedCopies::conflicts(Warp& warp, const LaneAccess& access, uint32_t lane, uint32_t number,
                              bool is_source) const {
  const Copy& copy = copies_[number - 1];
  const Instruction& instruction = *access.instruction;
  const KernelRace::Side& side = (is_source ? copy.source : copy.target).side;
  const Site site = warp.grid.sites[side.site];
  // Reductions commute, and threads may copy the same value to the same place.
  if (instruction.memory.strong && site.instruction->memory.strong) return false;
  if (!instruction.memory.reads && !changes_memory(warp, access, lane_bit(lane))) return false;
  if (warp.grid.reported.contains({&instruction, Kind::kRace})) return true;
  const Origin began{site.source, side.moment.block, side.moment.thread};
  const Address offset = access.address(lane);
  warp.grid.raise(warp, instruction,
                  {Cause::kTrackedCopyInFlight,
                   "A thread uses shared memory while an asynchronous copy is in flight there.",
                   {access_party(warp.grid, began, *site.instruction, Space::kShared,
                                 offset - offset % site.instruction->access_bytes()),
                    access_party(warp.grid, warp.origin(instruction, lane), instruction,
                                 Space::kShared, offset)}});
  return true;
}

void TrackedCopies::check(Warp& warp, const LaneAccess& access, Mask lanes) {
  const MemoryUse& use = access.instruction->memory;
  const bool is_copy = is_tracked(use.copy);
  if (words_.empty() && !is_copy) return;
  const ThreadBlock& owner = block_under(warp, access);
  const size_t block_words = round_up(owner.shared.data.size(), kBytesOfWord) / kBytesOfWord;
  words_.resize(block_words * owner.cluster.blocks.size());
  uint32_t ended = 0;  // The last copy that was found to have ended for this lane.
  for (const uint32_t lane : each(lanes)) {
    if (warp.order.lanes_differ) ended = 0;
    const std::span words(&words_[owner.rank * block_words + access.offsets[lane] / kBytesOfWord],
                          std::max(access.bytes / kBytesOfWord, 1U));
    const uint32_t own = is_copy ? open_copy_of(warp, lane) : 0;
    for (const Word& word : words) {
      for (const bool is_source : {false, true}) {
        const uint32_t number = !is_source ? word.writer : use.writes ? word.reader : 0;
        if (number == 0 || number == ended || number == own) continue;
        const Copy& copy = copies_[number - 1];
        if (view_of(warp).has_reached(copy.key, copy.ordinal, lane)) {
          ended = number;
        } else if (conflicts(warp, access, lane, number, is_source)) {
          return;
        }
      }
    }
    if (is_copy) add(warp, access, lane, words);
  }
}

void TrackedCopies::track(Warp& warp, uint32_t lane, uint32_t barrier, uint32_t bytes) {
  Signals& signals = barriers_[barrier];
  signals.bytes.push_back(bytes);
  ++warp.grid.changes;
  if (const uint32_t number = std::exchange(open_copy_of(warp, lane), 0); number != 0) {
    copies_[number - 1].key = key_of(warp.block.cluster, barrier);
    copies_[number - 1].ordinal = signals.ended + signals.bytes.size();
  }
}

// Completes the barrier's phase, if the oldest copies bring just what it still waits for.
void TrackedCopies::deliver(Warp& warp, uint32_t barrier, Signals* signals) {
  std::byte* place = &warp.block.shared.data[offset_in_block(barrier)];
  uint64_t word = 0;
  std::memcpy(&word, place, sizeof word);
  const uint32_t awaited = bytes_awaited(word);
  if (awaited == 0) {
    if (!warp.grid.hindrance.empty()) return;
    warp.grid.hindrance =
        describe_wait(warp.grid, barrier,
                      arrivals_awaited(word) > arrivals_expected(word)
                          ? fmt::format("{} in this phase, and has had more",
                                        format_count(arrivals_expected(word), "arrival"))
                          : fmt::format("{} in this phase, and has had {}",
                                        format_count(arrivals_expected(word), "arrival"),
                                        arrivals_expected(word) - arrivals_awaited(word)));
    return;
  }
  uint32_t brought = 0;
  for (size_t count = 0; signals != nullptr && count < signals->bytes.size();) {
    brought += signals->bytes[count++];
    if (brought != awaited) continue;
    word = after_bytes(word, brought);
    std::memcpy(place, &word, sizeof word);
    signals->bytes.erase(signals->bytes.begin(), signals->bytes.begin() + count);
    signals->ended += count;
    ++warp.grid.changes;
    return;
  }
  warp.grid.hindrance = describe_wait(
      warp.grid, barrier,
      fmt::format("{} bytes in this phase, and its copies bring {}", awaited, brought));
}

bool TrackedCopies::can_complete(uint32_t barrier, uint64_t word) const {
  const auto found = barriers_.find(barrier);
  if (found == barriers_.end() || bytes_awaited(word) == 0) return false;
  uint32_t brought = 0;
  return std::ranges::any_of(found->second.bytes, [&](uint32_t bytes) {
    return (brought += bytes) == bytes_awaited(word);
  });
}

void TrackedCopies::test(Warp& warp, uint32_t barrier, Mask passed, Mask failed) {
  const auto found = barriers_.find(barrier);
  Signals* signals = found != barriers_.end() ? &found->second : nullptr;
  if (passed != 0 && signals != nullptr && warp.grid.tracks_copies) {
    order::Released ends;
    ends.ordered.raise(key_of(warp.block.cluster, barrier), signals->ended);
    view_of(warp).acquire(passed, ends);
  }
  if (failed != 0) deliver(warp, barrier, signals);
}

bool TrackedCopies::has_ended_for(const ThreadBlock& block, const Copy& copy) {
  return block.order.acquired.has_any(
      [&](const auto& clock) { return clock.time_of(copy.key) >= copy.ordinal; });
}

std::optional<SharedUse> TrackedCopies::target_in_flight(const ThreadBlock& block) const {
  for (const Copy& copy : copies_) {
    if (copy.receiver == &block &&
        block.grid.sites[copy.target.side.site].instruction->memory.is_bulk() &&
        !has_ended_for(block, copy)) {
      return copy.target;
    }
  }
  return std::nullopt;
}

std::optional<SharedUse> TrackedCopies::source_in_flight(const ThreadBlock& block) const {
  for (const Copy& copy : copies_) {
    const order::Moment& began = copy.source.side.moment;
    if (began.time == 0 || began.block != block.order.block) continue;
    if (!has_ended_for(block, copy)) return copy.source;
  }
  return std::nullopt;
}

}  // namespace heddle::sim::ptx
