#include "sim/ptx/checks/barrier.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/assert.hpp"
#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr size_t kMostParties = 4;

// The compiler may copy one barrier of the source to several places.
bool is_same_source(const SourceLine* first, const SourceLine* second) {
  for (; first && second; first = first->inlined_at, second = second->inlined_at) {
    if (first->file.empty() || first->file != second->file || first->line != second->line) break;
  }
  return first == nullptr && second == nullptr;
}

Fault::Party waiting_party(const Origin& origin, std::string what) {
  return {.origin = origin, .what = std::move(what), .role = Role::kWaits};
}

std::string describe_wait(const Warp& warp, const Path& path) {
  if (path.state == Path::State::kAtBarrier) return "waits at a barrier of the block";
  if (path.state == Path::State::kAtClusterBarrier) return "waits at the cluster's barrier";
  const Mask members = warp.exchange.members[first_lane(path.lanes)];
  const std::string call = path.next->operation.op == Op::kWarpBarrier
                               ? "__syncwarp"
                               : fmt::format("{}.sync", path.next->opcode);
  return fmt::format("waits in {} for the lanes in mask {:#010x}", call, members);
}

// The instruction itself, or the kernel's call that led to it.
const Instruction* place_in_kernel(const Frame* frame, const Instruction* instruction) {
  for (; frame->caller != nullptr; frame = frame->caller) instruction = frame->call;
  return instruction;
}

// Whether some way from `from` that does not pass `avoided` comes to an instruction that `is_goal`.
template <class Goal>
bool leads_to(const Function& function, const Instruction* from, const Instruction* avoided,
              Goal is_goal) {
  std::vector<bool> seen(function.instructions.size());
  for (std::vector pending = {from}; !pending.empty();) {
    const Instruction* at = pending.back();
    pending.pop_back();
    if (at == avoided || seen[at - function.instructions.data()]) continue;
    if (is_goal(at)) return true;
    seen[at - function.instructions.data()] = true;
    const bool leaves = at->control == Control::kBranch || at->control == Control::kExit;
    if (at->control == Control::kBranch) pending.push_back(at + at->immediate);
    if (!leaves || at->is_guarded()) pending.push_back(at + 1);
  }
  return false;
}

// Whether every thread that passes `barrier` must later come to `exit`, never to return.
bool is_common_end(const Function& kernel, const Instruction* barrier, const Instruction* exit) {
  // A thread that exits straight after a branch made its decision there.
  const bool follows_branch = !exit->is_guarded() && exit != kernel.instructions.data() &&
                              exit[-1].control == Control::kBranch;
  const Instruction* end = follows_branch ? exit - 1 : exit;
  const auto is = [](const Instruction* wanted) {
    return [wanted](const Instruction* at) { return at == wanted; };
  };
  const auto exits = [](const Instruction* at) { return at->control == Control::kExit; };
  return leads_to(kernel, barrier, nullptr, is(end)) && !leads_to(kernel, barrier, end, exits) &&
         !leads_to(kernel, end, nullptr, is(barrier));
}

// The compiler may join the end of an early return to the kernel's own, and gives that no line.
bool ends_merged_code(const Function& kernel, const Instruction* exit) {
  if (exit->is_guarded() || exit == kernel.instructions.data()) return false;
  const SourceLine& last = *exit[-1].source;
  return !last.file.empty() && last.line == 0;
}

// `arrival` is where in the kernel a thread has come to the barrier `instruction`.
void check_exit(Warp& warp, const Instruction& instruction, const ThreadExit& arrival,
                const ThreadExit& thread_exit) {
  if (!warp.grid.checked_exits.emplace(arrival.place, thread_exit.place).second) return;
  const Function& kernel = warp.grid.code.functions[0];
  if (!is_common_end(kernel, arrival.place, thread_exit.place) ||
      ends_merged_code(kernel, thread_exit.place)) {
    return;
  }
  warp.grid.raise(warp, instruction,
                  {Cause::kBarrierSkipped,
                   instruction.operation.op == Op::kClusterArrive
                       ? "Some threads of a cluster skip a cluster barrier at which others wait."
                       : "Some threads of a block skip a __syncthreads() at which others wait.",
                   {waiting_party(arrival.origin, "waits at the barrier"),
                    {thread_exit.origin, "has gone past it, and ends here"}}});
}

void report_stuck(std::span<const std::unique_ptr<ThreadBlock>> blocks, std::string message) {
  Fault fault{Cause::kThreadBlockStuck, std::move(message), {}, kLaunchFailure};
  std::vector<const Instruction*> named;
  Warp* last = nullptr;
  for (const auto& block : blocks) {
    for (const auto& warp : block->warps) {
      for (const Path& path : warp->paths) {
        if (named.size() == kMostParties || std::ranges::count(named, path.next) != 0) continue;
        last = warp.get();
        named.push_back(path.next);
        fault.parties.push_back(waiting_party(warp->origin(path), describe_wait(*warp, path)));
      }
    }
  }
  HEDDLE_ASSERT(last != nullptr);
  last->grid.raise(*last, *named.back(), fault);
}

}  // namespace

void note_exit(std::vector<ThreadExit>& exits, Warp& warp, const Instruction& exit, Mask lanes) {
  const Instruction* place = place_in_kernel(warp.frame, &exit);
  if (std::ranges::count(exits, place, &ThreadExit::place) != 0) return;
  exits.push_back({place, warp.origin(exit, first_lane(lanes))});
}

void check_exits(ThreadBlock& block) {
  for (const auto& warp : block.warps) {
    const auto path = std::ranges::find(warp->paths, Path::State::kAtBarrier, &Path::state);
    if (path == warp->paths.end()) continue;
    const ThreadExit arrival{place_in_kernel(path->frame, path->next), warp->origin(*path)};
    for (const ThreadExit& other : block.exits) check_exit(*warp, *path->next, arrival, other);
    return;
  }
}

void note_cluster_arrival(Warp& warp, const Instruction& arrival, Mask lanes) {
  ClusterBarrier& barrier = warp.block.cluster.barrier;
  if (barrier.first != nullptr) return;
  barrier.first = &arrival;
  barrier.first_place = {place_in_kernel(warp.frame, &arrival),
                         warp.origin(arrival, first_lane(lanes))};
}

void check_cluster_exits(Warp& warp) {
  const ClusterBarrier& barrier = warp.block.cluster.barrier;
  for (const ThreadExit& other : barrier.exits) {
    check_exit(warp, *barrier.first, barrier.first_place, other);
  }
}

void report_cluster_barrier_misuse(Warp& warp, const Instruction& instruction, Mask lanes) {
  const bool arrives = instruction.operation.op == Op::kClusterArrive;
  warp.grid.raise(warp, instruction,
                  {Cause::kClusterBarrierMisused,
                   arrives ? "A thread arrives at its cluster's barrier twice with no wait between."
                           : "A thread waits at its cluster's barrier without having arrived.",
                   {{warp.origin(instruction, first_lane(lanes)), arrives ? "arrives" : "waits"}},
                   kLaunchFailure});
}

void check_same_barrier(Warp& warp, const Instruction& instruction, uint32_t lane,
                        const Barrier& barrier) {
  // Unaligned and counted barriers are meant to be reached from different places.
  if (!instruction.operation.aligned || !barrier.first->operation.aligned || barrier.threads != 0)
    return;
  if (is_same_source(instruction.source, barrier.first->source) &&
      instruction.source != barrier.first->source) {
    return;
  }
  warp.grid.raise(warp, instruction,
                  {Cause::kDifferentBarriers,
                   "Threads of one block wait at different __syncthreads() calls.",
                   {waiting_party(barrier.first_origin, "waits at this barrier"),
                    {warp.origin(instruction, lane), "arrives at this one"}}});
}

Mask check_membership(Warp& warp, const Instruction& instruction, Mask lanes) {
  Mask outsiders = 0;
  for (const uint32_t lane : each(lanes)) {
    if ((warp.exchange.members[lane] & lane_bit(lane)) == 0) outsiders |= lane_bit(lane);
  }
  if (outsiders == 0) return 0;
  const uint32_t lane = first_lane(outsiders);
  warp.grid.raise(
      warp, instruction,
      {Cause::kLaneNotInMask,
       "A thread calls a warp-level function with a mask that does not include it.",
       {{warp.origin(instruction, lane),
         fmt::format("is lane {} and gives mask {:#010x}", lane, warp.exchange.members[lane])}}});
  return outsiders;
}

void report_stuck_block(ThreadBlock& block) {
  report_stuck(std::span(block.cluster.blocks).subspan(block.rank, 1),
               "The threads of a block wait for each other for ever, at different barriers or "
               "warp-level calls, or with different masks.");
}

void report_stuck_cluster(Cluster& cluster) {
  report_stuck(cluster.blocks,
               "The threads of a cluster wait for each other for ever: some at the cluster's "
               "barrier, and others at a block's barrier or a warp-level call.");
}

}  // namespace heddle::sim::ptx
