// The state of a launch in progress: its grid, the blocks that are resident, and their warps.
//
// The lanes of a warp run together for as long as they agree. Where they part they become separate
// paths, and the path that is furthest behind runs first, so that they meet again. A path that
// spins yields, which gives every thread the progress that CUDA promises it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/ptx/checks/cached_lines.hpp"
#include "sim/ptx/checks/cancellation.hpp"
#include "sim/ptx/checks/copies.hpp"
#include "sim/ptx/checks/global_copies.hpp"
#include "sim/ptx/checks/proxies.hpp"
#include "sim/ptx/checks/race.hpp"
#include "sim/ptx/checks/steering.hpp"
#include "sim/ptx/checks/uninitialized.hpp"
#include "sim/ptx/checks/volatile_races.hpp"
#include "sim/ptx/decode/code.hpp"
#include "sim/ptx/launch.hpp"
#include "sim/ptx/run/global_memory.hpp"
#include "sim/ptx/run/grid_dependency.hpp"
#include "sim/ptx/run/ordering.hpp"
#include "sim/ptx/run/outside_order.hpp"
#include "sim/ptx/run/sites.hpp"

namespace heddle::sim::ptx {

struct ThreadBlock;
struct Cluster;
struct Grid;
class Warpgroups;

// The sticky errors with which a GPU stops a kernel.
inline constexpr int kIllegalAddress = 700;
inline constexpr int kAssertionFailed = 710;
inline constexpr int kIllegalInstruction = 715;
inline constexpr int kMisalignedAddress = 716;
inline constexpr int kInvalidAddressSpace = 717;
inline constexpr int kInvalidProgramCounter = 718;
inline constexpr int kLaunchFailure = 719;
inline constexpr int kNotSupported = 801;

// Shared or local memory, which the executor owns, with the state of each byte beside it.
struct OwnedMemory {
  std::vector<std::byte> data;
  std::vector<ByteState> states;
  std::vector<std::byte> unknowns;  // See checks/cancellation.hpp. Empty until one is stored.
};

// One call of a function. Lanes that made the same chain of calls share it.
struct Frame {
  const Function* function = nullptr;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;
  const SourceLine* called_at = nullptr;  // Null until `Sites` has worked it out.
  Frame* first_callee = nullptr;
  Frame* next_callee = nullptr;
  Mask lanes = 0;
  uint32_t depth = 0;
  uint32_t stack_begin = 0;
  uint32_t stack_end = 0;
  uint32_t machine_stack_bytes = 0;  // The least that a GPU needs for the calls up to this one.
  std::vector<Row> rows;
  std::vector<Taint> taints;       // One for each row; empty until a register is undefined.
  std::vector<Unknowns> unknowns;  // Likewise.
};

// Some of a warp's lanes, all at one place in the code.
struct Path {
  // A deferred path has yielded, and is ready again in the warp's next turn.
  enum class State : uint8_t { kReady, kDeferred, kAtBarrier, kAtClusterBarrier, kAtRendezvous };

  const Instruction* next = nullptr;  // The instruction that it runs next, or at which it waits.
  Frame* frame = nullptr;
  Mask lanes = 0;
  State state = State::kReady;
  uint8_t barrier = 0;
};

// Notices a loop that reads the same values from the same places again, by Brent's cycle finding.
class SpinDetector {
 public:
  // Adds a value that the loop has read, or the fact that it has read the clock.
  void observe(uint64_t what) {
    signature_ = scramble(signature_ + what + 1);
    polled_ = true;
  }
  bool polled() const { return polled_; }
  // At the end of an iteration that polled: whether it saw just what an earlier one did.
  bool repeats(uint64_t loop);

 private:
  uint64_t signature_ = 0;
  uint64_t remembered_ = 0;
  uint32_t age_ = 0;
  uint32_t patience_ = 0;
  bool polled_ = false;
};

// What lanes bring to a shuffle, a vote or the like, where they may arrive at different times.
struct Exchange {
  std::array<uint64_t, kLanes> values;
  std::array<Mask, kLanes> members;
  Mask predicates = 0;
  Mask present = 0;  // The lanes that are taking part now.
  Taint taint;
  Unknowns unknowns;
};

// Why a warp or a block stopped running.
enum class Turn : uint8_t { kFinished, kWaiting, kSpinning, kPreempted };

struct Warp {
  Warp(ThreadBlock& block, uint32_t index);

  void start();
  Turn take_turn();

  template <class Cell>
  Cell* row(const Operand& operand) const {
    return reinterpret_cast<Cell*>(banks[static_cast<size_t>(operand.bank)] + operand.offset);
  }
  Mask predicate(const Operand& operand) const {
    return operand.negated ? ~*row<Mask>(operand) : *row<Mask>(operand);
  }
  void set_predicate(const Operand& operand, Mask lanes, Mask value) const {
    Mask& mask = *row<Mask>(operand);
    mask = (mask & ~lanes) | (value & lanes);
  }
  // One lane's cell, whatever the operand's storage.
  uint64_t get(const Operand& operand, uint32_t lane) const {
    if (operand.storage == Storage::kNarrow) return row<uint32_t>(operand)[lane];
    if (operand.storage == Storage::kWide) return row<uint64_t>(operand)[lane];
    return predicate(operand) >> lane & 1;
  }
  void set(const Operand& operand, uint32_t lane, uint64_t value) const {
    if (operand.storage == Storage::kNarrow) {
      row<uint32_t>(operand)[lane] = static_cast<uint32_t>(value);
    } else if (operand.storage == Storage::kWide) {
      row<uint64_t>(operand)[lane] = value;
    } else {
      set_predicate(operand, lane_bit(lane), value != 0 ? kAllLanes : 0);
    }
  }

  uint32_t thread(uint32_t lane) const { return index * kLanes + lane; }
  // For an instruction of the frame in use.
  Origin origin(const Instruction& instruction, uint32_t lane) const;
  // For the first lane of a path that waits.
  Origin origin(const Path& path) const;
  // The number that `Sites` gives an access of the frame in use.
  uint32_t site(const Instruction& access) const;
  // Makes `frame` the one whose registers operands name.
  void use(Frame* used) {
    frame = used;
    banks[static_cast<size_t>(Bank::kFrame)] = reinterpret_cast<std::byte*>(used->rows.data());
  }
  // Field by field, since the processor stalls on copying what it has only just pieced together.
  void add_path(const Instruction* next, Frame* owner, Mask lanes,
                Path::State state = Path::State::kReady) {
    Path& path = paths.emplace_back();
    path.next = next;
    path.frame = owner;
    path.lanes = lanes;
    path.state = state;
  }
  // Ends this warp's turn after `instruction`, which is running.
  void interrupt(const Instruction& instruction) {
    stop = &instruction + 1;
    interrupted = true;
  }
  // Where a lane's stack begins within `stacks`.
  size_t stack_of(uint32_t lane) const { return size_t{lane} * stack_stride; }

  std::array<std::byte*, kBanks> banks{};
  const Instruction* stop = nullptr;  // Where the running path must let another be chosen.
  Frame* frame = nullptr;
  uint32_t tainted_rows = 0;
  bool interrupted = false;

  Grid& grid;
  ThreadBlock& block;
  const uint32_t index;
  Mask live = 0;            // The lanes that have not exited.
  std::vector<Path> paths;  // All but the one that is running.
  Mask at_rendezvous = 0;
  std::array<Mask, 16> at_barrier{};
  // The lanes that have arrived at the cluster's barrier and not waited since. Those of them whose
  // phase is not complete. And the lanes that have ever waited there.
  Mask owes_cluster_wait = 0;
  Mask in_cluster_phase = 0;
  Mask has_met_cluster = 0;
  uint32_t claimed_registers = 0;  // For each thread, by setmaxnreg; 0 before that.
  SpinDetector spin;
  uint64_t idle_since = 0;  // The grid's `changes` when it was last found spinning.
  uint64_t interrupted_at =
      0;  // The grid's `changes` when it last might have yielded at an atomic.
  Frame kernel_frame;
  std::vector<Steering> steerings;
  OwnedMemory stacks;
  uint32_t stack_stride = 0;
  Taint spilled;  // Of the last undefined value that was stored there.
  std::vector<Row> presets;
  order::WarpOrder order;
  std::vector<HeldAccess> held;    // Oldest first.
  uint32_t loads_recorded_at = 0;  // The block's time when a flag last released its held loads.
  Mask held_lanes = 0;             // At least those that have one.
  Exchange exchange;
};

// One of a block's 16 barriers, from the first arrival until it is complete.
struct Barrier {
  uint32_t warps = 0;    // One bit for each that has arrived in full.
  uint32_t threads = 0;  // How many it waits for; 0 for the whole block.
  uint32_t arrivals = 0;
  uint32_t true_votes = 0;             // How many of the arrivals gave a true predicate.
  const Instruction* first = nullptr;  // Null while nobody has arrived.
  Origin first_origin;
  order::Released clock;  // What the arrivals have released, if it is for part of a block.
};

// Where some of a block's threads ended.
struct ThreadExit {
  const Instruction* place = nullptr;  // In the kernel's own function.
  Origin origin;
};

struct ThreadBlock {
  ThreadBlock(Grid& grid, Cluster& cluster, uint32_t rank);

  void start(uint64_t linear_index, bool shuffles_warps);
  Turn take_turn();

  Grid& grid;
  Cluster& cluster;
  const uint32_t rank;  // Within the cluster.
  uint64_t index = 0;
  bool has_ended = false;
  std::vector<std::unique_ptr<Warp>> warps;
  std::vector<uint8_t> warp_order;
  uint32_t next_warp = 0;      // A place in `warp_order`.
  uint32_t live_warps = 0;     // One bit for each that has a live lane.
  bool has_triggered = false;  // See grid_dependency.hpp.
  std::vector<Row> presets;
  OwnedMemory shared;
  std::map<Address, UndefinedCopy> undefined_copies;  // By where they begin.
  std::array<Barrier, 16> barriers;
  uint32_t open_barriers = 0;  // One bit for each at which threads have arrived.
  std::vector<ThreadExit> exits;
  order::BlockOrder order;
  SharedRaces races;
  CopiesInFlight copies;
  GlobalCopies global_copies;
  SharedProxies proxies;
  std::shared_ptr<Warpgroups> warpgroups;  // Null until the block uses a wgmma.
  order::SparseClock maps_acquired;  // All that happens before a fence that acquires tensor maps.
  order::SparseClock mbarriers_fenced;  // All that happens before a fence.mbarrier_init.
};

struct Grid {
  Grid(const Kernel& kernel, LaunchConfig config);

  // At the start of each slice.
  void enter(Environment& around);
  // Reports a fault, unless its instruction has had one of that kind, and stops if it is fatal.
  void raise(Warp& warp, const Instruction& instruction, const Fault& fault);
  // Stops the launch with a sticky error.
  void halt(Warp& warp, const Instruction& instruction, int cuda_error);
  // Holds a fault back for a while. Memory may have no value only because its writer has not run
  // yet, and then the race is the better report.
  void defer(const Instruction& instruction, Fault fault);
  void report_deferred();
  // Virtual time in nanoseconds. When a kernel reads it, that takes a little time.
  uint64_t now() const;
  uint64_t read_clock();

  const Kernel& kernel;
  const Code& code;
  const LaunchConfig config;
  const uint32_t threads_per_block;
  Environment* environment = nullptr;  // During a slice.
  Outside* outside = nullptr;          // Likewise.
  bool trusts_gpus = false;            // See Environment.
  bool keeps_order = false;            // Whether anything needs the launch's happens-before order.
  bool checks_races = false;
  bool follows_caches = false;
  bool checks_definedness = false;
  bool is_distributed = false;  // The blocks of a cluster can reach each other's shared memory.
  bool tracks_copies = false;   // See checks/tracked_copies.hpp.

  // For outside_order.hpp.
  bool holds_accesses = false;
  bool has_imports = false;
  bool has_open_tick = false;
  uint32_t tick_of_loads = 0;  // The latest that has released loads alone.
  uint32_t unfenced_flags = 0;

  int error = 0;          // The sticky error, once the launch has been stopped.
  uint64_t executed = 0;  // Instructions, each counted once for a warp.
  uint64_t changes = 1;   // Rises whenever something happens that a spinning thread could notice.
  uint64_t polls = 0;     // Loop iterations that made a strong read or read the clock.
  uint64_t signals = 0;   // Writes that the host or another kernel may be waiting for.
  bool wants_pause = false;
  uint64_t clock_base = 0;
  bool clock_was_read = false;
  bool has_polled_outside = false;  // In this slice, by a strong access to global memory.
  Origin spinner;                   // The thread that was last found spinning.
  std::string hindrance;  // What a thread has waited for in this slice, where that is known.
  Random random;
  GridDependency dependency;

  std::vector<Row> presets;
  Sites sites;
  GlobalMemory global;
  GlobalRaces races;
  VolatileRaces volatile_races;
  CachedLines cached_lines;
  order::SparseClock proxy_fenced;   // All that happens before a proxy fence for global memory.
  order::SparseClock maps_released;  // All that happens before a fence that releases tensor maps.
  order::Releases releases;
  uint64_t unknowns = 0;                         // How many have been made.
  std::vector<std::unique_ptr<Frame>> frames;    // Owns the frames of all calls.
  std::vector<std::vector<Frame*>> free_frames;  // By function.
  std::set<std::pair<const Instruction*, Kind>> reported;
  std::set<std::pair<const Instruction*, const Instruction*>> checked_exits;
  std::vector<Fault> deferred_faults;
  uint64_t deferred_at = 0;  // `executed` when the first of them was deferred.
};

inline order::WarpView view_of(Warp& warp) {
  return {warp.block.order, warp.order, warp.index};
}

// Whose shared memory an access is to.
inline ThreadBlock& block_under(const Warp& warp, const LaneAccess& access) {
  return access.remote != nullptr ? *access.remote : warp.block;
}

// The kernel's own function is the common case, and needs no looking up.
inline Origin Warp::origin(const Instruction& instruction, uint32_t lane) const {
  return {frame->caller == nullptr ? instruction.source : grid.sites.source_of(instruction, *frame),
          block.index, thread(lane)};
}

inline uint32_t Warp::site(const Instruction& access) const {
  return frame->caller == nullptr ? access.site : grid.sites.number_of(access, *frame);
}

}  // namespace heddle::sim::ptx
