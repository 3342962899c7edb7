// The interpreter's inner loop, and the choice of which of a warp's paths it runs.
#include <algorithm>
#include <optional>

#include "sim/ptx/run/calls.hpp"
#include "sim/ptx/run/machine.hpp"
#include "sim/ptx/run/presets.hpp"
#include "sim/ptx/run/synchronization.hpp"

namespace heddle::sim::ptx {
namespace {

using State = Path::State;

// Instructions after which a path that is still looping lets the others run.
constexpr uint64_t kPathQuantum = 1 << 15;
// Loops that go round more places than this before they repeat count as work.
constexpr uint32_t kLongestPollingCycle = 1 << 12;

// Whether `first` has yet to get to where `second` is, going by their places in the code.
bool is_behind(const Path& first, const Path& second) {
  if (first.frame == second.frame) return first.next < second.next;
  std::pair left{first.frame, first.next};
  std::pair right{second.frame, second.next};
  while (left.first != right.first) {
    auto& deeper = left.first->depth >= right.first->depth ? left : right;
    deeper = {deeper.first->caller, deeper.first->call};
  }
  if (left.second != right.second) return left.second < right.second;
  return first.frame->depth < second.frame->depth;
}

// Takes the ready path that is furthest behind, with all that have caught up with it.
std::optional<Path> choose_path(Warp& warp) {
  warp.stop = nullptr;
  if (warp.paths.size() == 1 && warp.paths[0].state == State::kReady) {
    const Path only{warp.paths[0].next, warp.paths[0].frame, warp.paths[0].lanes};
    warp.paths.clear();
    return only;
  }
  const Path* best = nullptr;
  for (const Path& path : warp.paths) {
    if (path.state == State::kReady && (best == nullptr || is_behind(path, *best))) best = &path;
  }
  if (best == nullptr) return std::nullopt;
  Path chosen = *best;
  size_t kept = 0;
  for (const Path& path : warp.paths) {
    const bool is_peer = path.state == State::kReady && path.frame == chosen.frame;
    if (is_peer && path.next == chosen.next) {
      chosen.lanes |= path.lanes;
      continue;
    }
    if (is_peer && (warp.stop == nullptr || path.next < warp.stop)) warp.stop = path.next;
    warp.paths[kept++] = path;
  }
  warp.paths.resize(kept);
  return chosen;
}

// At the end of a loop's body: whether the path should yield, and why.
std::optional<Turn> reason_to_yield(Warp& warp, const Instruction& branch, Mask lanes,
                                    uint64_t deadline) {
  if (branch.immediate == 0) warp.spin.observe(0);
  if (warp.spin.polled()) {
    ++warp.grid.polls;
    const uint64_t loop = &branch - warp.frame->function->instructions.data();
    if (warp.spin.repeats(loop << kLanes | lanes)) {
      warp.grid.spinner = warp.origin(branch, first_lane(lanes));
      return Turn::kSpinning;
    }
  }
  if (warp.grid.executed >= deadline) return Turn::kPreempted;
  return std::nullopt;
}

void transfer_control(Warp& warp, const Instruction& instruction, Mask lanes) {
  switch (instruction.control) {
    case Control::kCall:
      return call(warp, instruction, lanes);
    case Control::kReturn:
      return return_from_call(warp, lanes);
    case Control::kBarrier:
      return arrive_at_barrier(warp, instruction, lanes);
    case Control::kRendezvous:
      return arrive_at_rendezvous(warp, instruction, lanes);
    default:
      return exit_threads(warp, instruction, lanes);
  }
}

// Runs a path until it splits, waits, ends or meets another, and leaves what remains of it in the
// warp's paths. Returns the reason if it yielded.
std::optional<Turn> run_path(Warp& warp, const Path& path, uint64_t deadline) {
  warp.use(path.frame);
  const Instruction* next = path.next;
  const Instruction* counted = next;
  const Mask active = path.lanes;
  const auto park = [&](const Instruction* place, Mask lanes, State state = State::kReady) {
    if (lanes != 0) warp.add_path(place, path.frame, lanes, state);
  };
  for (;;) {
    const Instruction& instruction = *next++;
    const Mask lanes =
        instruction.is_guarded() ? active & warp.predicate(instruction.guard) : active;
    if (warp.tainted_rows != 0) [[unlikely]] {
      follow_undefined(warp, instruction, active, lanes);
    }
    if (lanes == 0) [[unlikely]] {
      // Nothing to do.
    } else if (instruction.control == Control::kNone) [[likely]] {
      instruction.run(warp, instruction, lanes);
    } else {
      warp.grid.executed += next - counted;
      if (instruction.control != Control::kBranch) {
        park(next, active & ~lanes);
        transfer_control(warp, instruction, lanes);
        return std::nullopt;
      }
      const Instruction* target = &instruction + instruction.immediate;
      const std::optional<Turn> reason =
          target < next ? reason_to_yield(warp, instruction, lanes, deadline) : std::nullopt;
      if (reason || lanes != active || (warp.stop != nullptr && target >= warp.stop)) {
        park(next, active & ~lanes);
        park(target, lanes, reason ? State::kDeferred : State::kReady);
        return reason;
      }
      next = counted = target;
    }
    if (next == warp.stop) [[unlikely]] {
      warp.grid.executed += next - counted;
      park(next, active);
      return std::nullopt;
    }
  }
}

}  // namespace

bool SpinDetector::repeats(uint64_t loop) {
  const uint64_t iteration = scramble(signature_ + loop);
  signature_ = 0;
  polled_ = false;
  if (iteration == remembered_) {
    age_ = patience_ = 0;
    return true;
  }
  if (age_++ >= patience_) {
    remembered_ = iteration;
    patience_ = std::min(patience_ * 2 + 1, kLongestPollingCycle);
    age_ = 0;
  }
  return false;
}

Warp::Warp(ThreadBlock& block, uint32_t index) : grid(block.grid), block(block), index(index) {
  fill_presets(presets, Bank::kWarp, {grid.code, grid.config, 0, thread(0)});
  const auto assign = [&](Bank bank, const std::vector<Row>& rows) {
    banks[static_cast<size_t>(bank)] = reinterpret_cast<std::byte*>(const_cast<Row*>(rows.data()));
  };
  assign(Bank::kConstant, grid.code.constants);
  assign(Bank::kLaunch, grid.presets);
  assign(Bank::kBlock, block.presets);
  assign(Bank::kWarp, presets);
}

void Warp::start() {
  const uint32_t threads = grid.threads_per_block - thread(0);
  live = threads >= kLanes ? kAllLanes : lane_bit(threads) - 1;
  spin = {};
  idle_since = 0;
  owes_cluster_wait = in_cluster_phase = has_met_cluster = 0;
  claimed_registers = 0;
  order.reset();
  loads_recorded_at = 0;
  enter_kernel(*this);
}

Turn Warp::take_turn() {
  Turn turn = Turn::kWaiting;
  uint64_t deadline = grid.executed + kPathQuantum;
  while (const std::optional<Path> path = choose_path(*this)) {
    if (const std::optional<Turn> reason = run_path(*this, *path, deadline)) {
      turn = std::max(turn, *reason);
      deadline = grid.executed + kPathQuantum;
    }
    if (std::exchange(interrupted, false)) {
      // Deferred paths stay deferred, or a spinning path could starve the one it waits for.
      if (std::ranges::count(paths, State::kReady, &Path::state) != 0) return Turn::kPreempted;
      turn = Turn::kPreempted;
      break;
    }
  }
  for (Path& path : paths) {
    if (path.state != State::kDeferred) continue;
    path.state = State::kReady;
    turn = std::max(turn, Turn::kSpinning);
  }
  return live == 0 ? Turn::kFinished : turn;
}

Origin Warp::origin(const Path& path) const {
  return {grid.sites.source_of(*path.next, *path.frame), block.index,
          thread(first_lane(path.lanes))};
}

}  // namespace heddle::sim::ptx
