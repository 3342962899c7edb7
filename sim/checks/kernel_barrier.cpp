#include "sim/checks/kernel_barrier.hpp"

#include <fmt/core.h>

#include <algorithm>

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

std::string describe_wait(const Warp& warp, const Path& path) {
  if (path.state == Path::State::kAtBarrier) return "waits at a barrier of the block";
  const Mask members = warp.exchange.members[first_lane(path.lanes)];
  const std::string_view opcode = path.next->opcode;
  return fmt::format("waits in {}{} for the lanes in mask {:#010x}",
                     opcode == "bar" ? "__syncwarp" : opcode, opcode == "bar" ? "" : ".sync",
                     members);
}

}  // namespace

void check_same_barrier(Warp& warp, const Instruction& instruction, uint32_t lane,
                        const Barrier& barrier) {
  // Unaligned and counted barriers are meant to be reached from different places.
  if (!instruction.mode.flag || !barrier.first->mode.flag || barrier.threads != 0) return;
  if (is_same_source(instruction.source, barrier.first->source) &&
      instruction.source != barrier.first->source) {
    return;
  }
  warp.grid.raise(warp, instruction,
                  {Kind::kBarrierDivergence,
                   "threads of one block wait at different __syncthreads() calls. All of them must "
                   "reach the same one, so move it out of the condition",
                   {{barrier.first_origin, "waits at this barrier"},
                    {warp.origin(instruction, lane), "arrives at this one"}}});
}

Mask check_membership(Warp& warp, const Instruction& instruction, Mask lanes) {
  Mask outsiders = 0;
  for (const uint32_t lane : each(lanes)) {
    if ((warp.exchange.members[lane] & lane_bit(lane)) == 0) outsiders |= lane_bit(lane);
  }
  if (outsiders == 0) return 0;
  const uint32_t lane = first_lane(outsiders);
  warp.grid.raise(warp, instruction,
                  {Kind::kBarrierDivergence,
                   "a thread calls a warp-level function with a mask that does not include it",
                   {{warp.origin(instruction, lane),
                     fmt::format("is lane {} and gives mask {:#010x}", lane,
                                 warp.exchange.members[lane])}}});
  return outsiders;
}

void report_stuck_block(Block& block) {
  Fault fault{Kind::kBarrierDivergence,
              "the threads of a block wait for each other for ever, at different barriers or "
              "warp-level calls, or with different masks",
              {},
              kLaunchFailure};
  std::vector<const Instruction*> named;
  Warp* last = nullptr;
  for (const auto& warp : block.warps) {
    for (const Path& path : warp->paths) {
      if (named.size() == kMostParties || std::ranges::count(named, path.next) != 0) continue;
      last = warp.get();
      named.push_back(path.next);
      fault.parties.push_back(
          {warp->origin(*path.next, first_lane(path.lanes)), describe_wait(*warp, path)});
    }
  }
  block.grid.raise(*last, *named.back(), fault);
}

}  // namespace heddle::sim::ptx
