#include "sim/ptx/run/synchronization.hpp"

#include <algorithm>

#include "sim/base/assert.hpp"
#include "sim/ptx/checks/barrier.hpp"
#include "sim/ptx/run/calls.hpp"
#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

using State = Path::State;

void resume_from_barrier(Warp& warp, Path& path, const Barrier& barrier) {
  const Instruction& instruction = *path.next++;
  path.state = State::kReady;
  if (instruction.output_count == 0) return;
  const uint32_t result = instruction.operation.op == Op::kBarrierAll
                              ? barrier.true_votes == barrier.arrivals
                              : barrier.true_votes;
  warp.use(path.frame);
  for (const uint32_t lane : each(path.lanes)) warp.set(instruction.output(0), lane, result);
}

void complete_barrier(ThreadBlock& block, uint32_t number) {
  HEDDLE_ASSERT(block.barriers[number].first != nullptr);
  const Barrier barrier = std::exchange(block.barriers[number], {});
  block.open_barriers &= ~(1U << number);
  if (barrier.threads == 0 && !block.exits.empty()) check_exits(block);
  for (const uint32_t index : each(barrier.warps)) {
    Warp& warp = *block.warps[index];
    warp.at_barrier[number] = 0;
    warp.idle_since = 0;
    for (Path& path : warp.paths) {
      if (path.state != State::kAtBarrier || path.barrier != number) continue;
      if (barrier.threads != 0) order_departure(warp, path.lanes, barrier.clock);
      resume_from_barrier(warp, path, barrier);
    }
  }
  if (barrier.threads == 0) order_block(block);
}

// Completes the barrier if enough threads are there. A warp counts as 32 threads once all of it
// that has not exited is there.
void settle_barrier(Warp& warp, uint32_t number) {
  ThreadBlock& block = warp.block;
  Barrier& barrier = block.barriers[number];
  const Mask arrived = warp.at_barrier[number];
  if (arrived != 0 && (warp.live & ~arrived) == 0) barrier.warps |= 1U << warp.index;
  if ((block.live_warps & ~barrier.warps) == 0 ||
      (barrier.threads != 0 && std::popcount(barrier.warps) * kLanes >= barrier.threads)) {
    complete_barrier(block, number);
  }
}

bool is_same_rendezvous(const Instruction& first, const Instruction& second) {
  return first.operation.op == second.operation.op &&
         first.operation.combine == second.operation.combine;
}

// The lanes of `path` all of whose partners have arrived, with the same mask and instruction.
Mask lanes_with_partners(const Warp& warp, const Path& path) {
  Mask candidates = 0;
  for (const Path& other : warp.paths) {
    if (other.state == State::kAtRendezvous && is_same_rendezvous(*other.next, *path.next)) {
      candidates |= other.lanes;
    }
  }
  const std::array<Mask, kLanes>& members = warp.exchange.members;
  Mask ready = 0;
  for (Mask left = path.lanes; left != 0;) {
    const Mask group = members[first_lane(left)];
    Mask agreeing = 0;
    for (const uint32_t lane : each(candidates)) {
      if (members[lane] == group) agreeing |= lane_bit(lane);
    }
    if ((group & warp.live & ~agreeing) == 0) ready |= agreeing;
    left &= ~agreeing;
  }
  return ready & path.lanes;
}

// Runs the instruction for every waiting lane whose partners have all arrived.
void settle_rendezvous(Warp& warp) {
  Mask ready = 0;
  for (const Path& path : warp.paths) {
    if (path.state == State::kAtRendezvous) ready |= lanes_with_partners(warp, path);
  }
  warp.exchange.present = ready;
  order_exchange(warp, ready);
  warp.at_rendezvous &= ~ready;
  for (size_t index = 0, count = warp.paths.size(); index < count; ++index) {
    const Path path = warp.paths[index];
    const Mask lanes = path.lanes & ready;
    if (lanes == 0) continue;
    warp.use(path.frame);
    path.next->run(warp, *path.next, lanes);
    warp.paths[index].lanes &= ~lanes;
    warp.add_path(path.next + 1, path.frame, lanes);
  }
  std::erase_if(warp.paths, [](const Path& path) { return path.lanes == 0; });
}

// Copies the lanes' values and member masks to the warp's exchange. Returns whether the masks
// agree.
bool deposit(Warp& warp, const Instruction& instruction, Mask lanes) {
  Exchange& exchange = warp.exchange;
  const Operand& value = instruction.input(0);
  if (value.storage == Storage::kPredicate) {
    exchange.predicates = (exchange.predicates & ~lanes) | (warp.predicate(value) & lanes);
  } else if (lanes == kAllLanes && value.storage == Storage::kNarrow) {
    std::copy_n(warp.row<uint32_t>(value), kLanes, exchange.values.begin());
  } else {
    for (const uint32_t lane : each(lanes)) exchange.values[lane] = warp.get(value, lane);
  }
  offer_undefined(warp, value, lanes);
  const Mask* members = warp.row<Mask>(instruction.inputs().back());
  const Mask first = members[first_lane(lanes)];
  Mask differences = 0;
  if (lanes == kAllLanes) {
    std::copy_n(members, kLanes, exchange.members.begin());
    for (uint32_t lane = 0; lane < kLanes; ++lane) differences |= members[lane] ^ first;
  } else {
    for (const uint32_t lane : each(lanes)) {
      exchange.members[lane] = members[lane];
      differences |= members[lane] ^ first;
    }
  }
  return differences == 0;
}

}  // namespace

void arrive_at_barrier(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Op op = instruction.operation.op;
  if (op == Op::kClusterArrive) return arrive_in_cluster(warp, instruction, lanes);
  if (op == Op::kClusterWait) return wait_in_cluster(warp, instruction, lanes);
  ThreadBlock& block = warp.block;
  const uint32_t lane = first_lane(lanes);
  const uint32_t number = warp.get(instruction.input(0), lane) % block.barriers.size();
  Barrier& barrier = block.barriers[number];
  uint32_t threads = warp.get(instruction.input(1), lane);
  const bool waits = op != Op::kBarrierArrive;
  if (barrier.first == nullptr) {
    barrier.first = &instruction;
    barrier.first_origin = warp.origin(instruction, lane);
    barrier.threads = threads;
    block.open_barriers |= 1U << number;
  } else if (barrier.first != &instruction) {
    check_same_barrier(warp, instruction, lane, barrier);
  }
  if (barrier.threads != 0) barrier.clock.join(order_arrival(warp, lanes));
  barrier.arrivals += std::popcount(lanes);
  barrier.true_votes += std::popcount(lanes & warp.predicate(instruction.input(2)));
  warp.at_barrier[number] |= lanes;
  if (waits) {
    warp.paths.push_back(
        {&instruction, warp.frame, lanes, State::kAtBarrier, static_cast<uint8_t>(number)});
  } else {
    warp.add_path(&instruction + 1, warp.frame, lanes);
  }
  settle_barrier(warp, number);
}

void arrive_at_rendezvous(Warp& warp, const Instruction& instruction, Mask lanes) {
  const bool agree = deposit(warp, instruction, lanes);
  if (agree && (warp.exchange.members[first_lane(lanes)] & warp.live) == lanes) {
    warp.exchange.present = lanes;
    order_exchange(warp, lanes);
    instruction.run(warp, instruction, lanes);
    warp.add_path(&instruction + 1, warp.frame, lanes);
    return;
  }
  // If the execution goes on, a lane that is not in its own mask waits for nobody.
  for (const uint32_t lane : each(check_membership(warp, instruction, lanes))) {
    warp.exchange.members[lane] = lane_bit(lane);
  }
  warp.at_rendezvous |= lanes;
  warp.add_path(&instruction, warp.frame, lanes, State::kAtRendezvous);
  settle_rendezvous(warp);
}

void exit_threads(Warp& warp, const Instruction& instruction, Mask lanes) {
  HEDDLE_ASSERT((lanes & ~warp.live) == 0);
  if (warp.grid.code.has_barriers || warp.grid.is_distributed)
    note_exit(warp.block.exits, warp, instruction, lanes);
  if (warp.grid.code.model.has_cluster_barriers) leave_cluster(warp, instruction, lanes);
  abandon_frames(warp, lanes);
  warp.live &= ~lanes;
  ++warp.grid.changes;
  if (warp.live == 0) warp.block.live_warps &= ~(1U << warp.index);
  if (warp.at_rendezvous != 0) settle_rendezvous(warp);
  for (const uint32_t number : each(warp.block.open_barriers)) settle_barrier(warp, number);
}

}  // namespace heddle::sim::ptx
