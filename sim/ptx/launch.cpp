// Decides which blocks are resident and when a slice ends.
//
// Blocks run one after another, or a few at a time in a shuffled order, since a block that runs
// alone stays in the host's caches. More are let in only when the resident ones wait for something.
// The blocks of a cluster come and go together, so here a cluster counts as one block.
#include "sim/ptx/launch.hpp"

#include <xmmintrin.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "sim/base/assert.hpp"
#include "sim/ptx/run/cluster.hpp"
#include "sim/ptx/run/endless_wait.hpp"
#include "sim/ptx/run/presets.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint64_t kSliceInstructions = 1 << 19;
constexpr uint64_t kLongestDeferral = 16 * kSliceInstructions;
// While threads only watch the clock it jumps ahead, by a share of the time they have waited.
constexpr uint64_t kShortestJump = 100;
constexpr uint64_t kLongestJump = 4'000'000;
constexpr uint64_t kJumpShare = 32;
// Blocks are shuffled within waves, as on a GPU. Libraries count on its starting them roughly in
// order, and reversing a whole grid would make all of it resident. The waves between the first and
// the last run in order, which is faster and hides no race.
constexpr uint64_t kWaveBlocks = 256;
constexpr uint64_t kMostInterleavedBlocks = 3;
constexpr uint32_t kBlocksPerMultiprocessor = 32;
// A spin whose registers change may be bounded, so it is hurried along.
constexpr uint64_t kCountingCheckPeriod = 256;
constexpr uint64_t kIdleSlicesBeforeFreezing = 8;
constexpr uint64_t kMostIdleRounds = 4096;

// The program may have changed the rounding mode or asked to flush denormal numbers.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : saved_(_mm_getcsr()) { _mm_setcsr(_MM_MASK_MASK); }
  ~DefaultFloatMode() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
};

// A hash of the registers and the stack of each warp's first lane, to tell whether a spin is
// counting.
uint64_t fingerprint(const ThreadBlock& block, uint64_t hash) {
  for (const auto& warp : block.warps) {
    for (const Path& path : warp->paths) {
      for (const Row& row : path.frame->rows) hash = scramble(hash + row.cells[0]);
    }
    for (uint32_t index = 0; index < warp->stack_stride; ++index) {
      hash = scramble(hash + static_cast<uint8_t>(warp->stacks.data[index]));
    }
  }
  return hash;
}

// A hash of all that the block's threads hold, and of where they are.
uint64_t whole_state(const ThreadBlock& block, uint64_t hash) {
  for (const auto& warp : block.warps) {
    for (const Path& path : warp->paths) {
      hash = scramble(hash + (path.next - path.frame->function->instructions.data()));
      for (const Frame* frame = path.frame; frame != nullptr; frame = frame->caller) {
        for (const Row& row : frame->rows) {
          for (const uint32_t cell : row.cells) hash = scramble(hash + cell);
        }
      }
    }
    for (const std::byte byte : warp->stacks.data)
      hash = scramble(hash + static_cast<uint8_t>(byte));
  }
  return hash;
}

class GridLaunch final : public Launch {
 public:
  GridLaunch(const Kernel& kernel, LaunchConfig config)
      : grid_(kernel, std::move(config)),
        cluster_size_(volume_of(grid_.config.cluster)),
        blocks_(volume_of(grid_.config.grid) / cluster_size_) {
    const uint32_t warps = (grid_.threads_per_block + kLanes - 1) / kLanes;
    capacity_ = uint64_t{grid_.config.multiprocessors} *
                std::min(kBlocksPerMultiprocessor, grid_.config.warps_per_multiprocessor / warps);
    capacity_ = std::max<uint64_t>(capacity_ / cluster_size_, 1);
    if (grid_.config.order != 0) usual_residents_ += grid_.random.below(kMostInterleavedBlocks);
    if (grid_.config.cooperative) capacity_ = std::max(capacity_, blocks_);
    grid_.dependency.untriggered_blocks = blocks_ * cluster_size_;
  }

  void allow(const Allowance& allowance) override {
    const uint64_t room = allowance.resident_blocks / cluster_size_;
    if (std::exchange(room_, room) != room) frozen_.reset();
    GridDependency& dependency = grid_.dependency;
    dependency.has_dependents = allowance.has_dependents;
    dependency.import = allowance.dependency_import;
    dependency.is_met = allowance.dependency_is_met;
    if (dependency.is_met && std::exchange(dependency.is_awaited, false)) ++grid_.changes;
  }

  Slice run(Environment& environment) override {
    if (frozen_) return *frozen_;
    const DefaultFloatMode float_mode;
    grid_.enter(environment);
    const uint64_t now = environment.now_nanoseconds();
    if (now > grid_.now()) grid_.clock_base += now - grid_.now();
    const uint64_t start = grid_.now();
    const SliceEnd end = run_slice();
    if (end == SliceEnd::kFinished) grid_.volatile_races.report(grid_);
    if (end != SliceEnd::kPaused || grid_.executed - grid_.deferred_at > kLongestDeferral) {
      grid_.report_deferred();
    }
    Slice slice = {.end = end,
                   .nanoseconds = std::max<uint64_t>(grid_.now() - start, 1),
                   .cuda_error = grid_.error,
                   .origin = grid_.spinner,
                   .unfinished_blocks =
                       (blocks_ - next_wave_ + wave_.size() + residents_.size()) * cluster_size_,
                   .has_triggered = grid_.dependency.untriggered_blocks == 0,
                   .awaits_dependency = grid_.dependency.is_awaited,
                   .hindrance = grid_.hindrance};
    if (end == SliceEnd::kPolling && is_frozen()) frozen_ = slice;
    return slice;
  }

 private:
  // Starts another block if there is room: with `lowest` the next in order, and otherwise one that
  // the launch's order picks.
  bool admit(bool lowest) {
    const uint64_t room = std::min(capacity_, room_);
    if (residents_.size() >= room) return false;
    // The others may all be waiting for the next in order, so that gets the last place.
    lowest = lowest || (residents_.size() + 1 == room && room < blocks_);
    if (wave_.empty()) {
      for (uint64_t index = std::min(next_wave_ + kWaveBlocks, blocks_); index > next_wave_;) {
        wave_.push_back(--index);
      }
      next_wave_ += wave_.size();
      if (wave_.empty()) return false;
    }
    const bool shuffles =
        grid_.config.order != 0 && (next_wave_ <= kWaveBlocks || next_wave_ == blocks_);
    const auto chosen =
        wave_.end() - 1 - (shuffles && !lowest ? grid_.random.below(wave_.size()) : 0);
    if (spare_.empty()) spare_.push_back(std::make_unique<Cluster>(grid_));
    residents_.push_back(std::move(spare_.back()));
    spare_.pop_back();
    residents_.back()->start(*chosen, shuffles);
    wave_.erase(chosen);
    ++grid_.changes;
    return true;
  }

  // Gives resident blocks their turns, up to the last. Returns whether all of them only spun.
  bool run_round(uint64_t deadline) {
    const uint64_t changes = grid_.changes;
    bool idle = cursor_ == 0;
    while (cursor_ < residents_.size()) {
      const uint64_t polls = grid_.polls;
      const uint64_t executed = grid_.executed;
      const Turn turn = residents_[cursor_]->take_turn();
      if (turn == Turn::kFinished) {
        spare_.push_back(std::move(residents_[cursor_]));
        residents_.erase(residents_.begin() + cursor_);
        polled_for_ = 0;
      } else {
        if (grid_.polls != polls) polled_for_ += grid_.executed - executed;
        ++cursor_;
      }
      idle = idle && turn == Turn::kSpinning && grid_.changes == changes;
      if (!idle && must_stop(deadline)) return false;
    }
    cursor_ = 0;
    return idle;
  }

  bool must_stop(uint64_t deadline) const {
    return grid_.error != 0 || grid_.wants_pause || grid_.executed >= deadline;
  }

  bool is_finished() const { return residents_.empty() && wave_.empty() && next_wave_ == blocks_; }

  SliceEnd run_slice() {
    const uint64_t deadline = grid_.executed + kSliceInstructions;
    const uint64_t changes = grid_.changes;
    grid_.wants_pause = false;
    for (uint64_t idle_rounds = 0; !is_finished() && !must_stop(deadline);) {
      while (residents_.size() < usual_residents_ && admit(false)) continue;
      if (grid_.error != 0) break;
      grid_.clock_was_read = false;
      const bool idle = run_round(deadline);
      // A loop that polls and also writes never looks idle, and may still wait for another block.
      if (idle || polled_for_ > kSliceInstructions) {
        polled_for_ = 0;
        bool admitted = false;
        for (size_t count = residents_.size(); count > 0 && admit(true); --count) admitted = true;
        if (admitted || !idle) continue;
        if (grid_.clock_was_read) jump_clock();
        if (grid_.changes != changes) break;
        if (counts_ && ++idle_rounds < std::min(idle_slices_, kMostIdleRounds)) continue;
        return end_idle_slice();
      }
    }
    if (grid_.changes != changes) idle_slices_ = waited_ = 0;
    if (grid_.error != 0) return SliceEnd::kFaulted;
    return is_finished() ? SliceEnd::kFinished : SliceEnd::kPaused;
  }

  void jump_clock() {
    const uint64_t jump = std::clamp(waited_ / kJumpShare, kShortestJump, kLongestJump);
    grid_.clock_base += jump;
    waited_ += jump;
  }

  SliceEnd end_idle_slice() {
    if (++idle_slices_ % kCountingCheckPeriod == 0) {
      uint64_t current = 0;
      for (const auto& block : residents_[0]->blocks) current = fingerprint(*block, current);
      counts_ = std::exchange(fingerprint_, current) != current && !grid_.clock_was_read;
    }
    return SliceEnd::kPolling;
  }

  // Whether the threads wait only for shared memory, and have gone round without any change. Every
  // further slice would then be the same, and it takes thousands of them to make a hang.
  bool is_frozen() {
    if (grid_.has_polled_outside || grid_.dependency.is_awaited || grid_.hindrance.empty()) {
      return false;
    }
    if (grid_.clock_was_read) {
      return idle_slices_ > 1 && std::has_single_bit(idle_slices_) &&
             std::ranges::all_of(residents_, [](const auto& one) { return waits_for_ever(*one); });
    }
    if (idle_slices_ - kIdleSlicesBeforeFreezing > 1) return false;
    uint64_t state = 0;
    for (const auto& cluster : residents_) {
      for (const auto& block : cluster->blocks) state = whole_state(*block, state);
    }
    return std::exchange(idle_state_, state) == state && idle_slices_ > kIdleSlicesBeforeFreezing;
  }

  Grid grid_;
  const uint64_t cluster_size_;
  const uint64_t blocks_;
  uint64_t capacity_ = 0;       // How many blocks the device has threads for.
  uint64_t room_ = UINT64_MAX;  // How many of those places it has given to this launch.
  uint64_t usual_residents_ = 1;
  uint64_t next_wave_ = 0;
  std::vector<uint64_t> wave_;  // Blocks that have not started, highest first.
  std::vector<std::unique_ptr<Cluster>> residents_;
  std::vector<std::unique_ptr<Cluster>> spare_;
  size_t cursor_ = 0;        // The resident block whose turn is next.
  uint64_t polled_for_ = 0;  // Instructions in turns that polled, since a block last finished.
  uint64_t waited_ = 0;      // Nanoseconds that the clock has jumped since anything changed.
  uint64_t idle_slices_ = 0;
  uint64_t idle_state_ = 0;
  std::optional<Slice> frozen_;
  uint64_t fingerprint_ = 0;
  bool counts_ = false;  // Whether the registers of the spinning threads keep changing.
};

}  // namespace

std::unique_ptr<Launch> Launch::start(const Kernel& kernel, LaunchConfig config) {
  HEDDLE_ASSERT(kernel.code != nullptr);
  return std::make_unique<GridLaunch>(kernel, std::move(config));
}

}  // namespace heddle::sim::ptx
