#include "sim/ptx/run/endless_wait.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <vector>

#include "sim/ptx/run/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

// Follows one path on a copy of its registers.
class WaitExplorer {
 public:
  WaitExplorer(Warp& warp, const Path& path) : warp_(warp), lanes_(path.lanes), used_(warp.frame) {
    scratch_.rows = path.frame->rows;
    varies_.resize(scratch_.rows.size());
    reach(path.next);
  }
  WaitExplorer(const WaitExplorer&) = delete;
  WaitExplorer& operator=(const WaitExplorer&) = delete;
  ~WaitExplorer() { warp_.use(used_); }

  bool is_endless() {
    while (!pending_.empty()) {
      const Instruction* next = pending_.extract(pending_.begin()).value();
      scratch_.rows = places_[next].rows;
      varies_ = places_[next].varies;
      warp_.use(&scratch_);
      for (; next->control != Control::kBranch; ++next) {
        if (!step(*next)) return false;
      }
      const bool goes_both_ways = varies(next->guard);
      if (goes_both_ways || lanes_of(*next) != 0) reach(next + next->immediate);
      if (goes_both_ways || lanes_of(*next) != lanes_) reach(next + 1);
    }
    return true;
  }

 private:
  // What the registers hold whenever the path gets to an instruction.
  struct Place {
    std::vector<Row> rows;
    std::vector<bool> varies;
  };

  static Range rows_of(const Operand& operand) {
    if (!operand.is_register()) return {};
    return Range::sized(operand.offset / sizeof(Row), operand.storage == Storage::kWide ? 2 : 1);
  }

  bool varies(const Operand& operand) const {
    const Range rows = rows_of(operand);
    return !rows.empty() && (varies_[rows.begin] || varies_[rows.end - 1]);
  }

  void set_outputs_vary(const Instruction& instruction, bool vary) {
    for (const Operand& output : instruction.outputs()) {
      const Range rows = rows_of(output);
      for (size_t row = rows.begin; row < rows.end; ++row) varies_[row] = vary;
    }
  }

  Mask lanes_of(const Instruction& instruction) const {
    return instruction.is_guarded() ? lanes_ & warp_.predicate(instruction.guard) : lanes_;
  }

  void reach(const Instruction* next) {
    const auto [found, is_new] = places_.try_emplace(next);
    Place& place = found->second;
    if (is_new) {
      place = {scratch_.rows, varies_};
      pending_.insert(next);
      return;
    }
    for (size_t row = 0; row < varies_.size(); ++row) {
      if (place.varies[row]) continue;
      if (!varies_[row] && place.rows[row].cells == scratch_.rows[row].cells) continue;
      place.varies[row] = true;
      pending_.insert(next);
    }
  }

  // Returns whether the instruction changes nothing but registers.
  bool step(const Instruction& instruction) {
    const Mask lanes = lanes_of(instruction);
    if (lanes == 0 && !varies(instruction.guard)) return true;
    const Op op = instruction.operation.op;
    if (op == Op::kSleep || op == Op::kEndTrackedCopies) return true;
    const bool is_known = op != Op::kReadClock && !varies(instruction.guard) &&
                          std::ranges::none_of(instruction.inputs(),
                                               [&](const Operand& input) { return varies(input); });
    if (op == Op::kLoad) {
      if (!is_known || !instruction.memory.is_mbarrier || !load_barrier(instruction, lanes)) {
        return false;
      }
    } else if (op > Op::kSelect && op != Op::kReadClock && op != Op::kMbarrierPassedToken &&
               op != Op::kMbarrierPassedParity) {
      return false;
    } else if (is_known) {
      const Handler run = instruction.is_watched ? instruction.run_unwatched : instruction.run;
      run(warp_, instruction, lanes);
    }
    if (!is_known || lanes == lanes_) set_outputs_vary(instruction, !is_known);
    return true;
  }

  // Returns whether the barrier stays as it is.
  bool load_barrier(const Instruction& load, Mask lanes) {
    ThreadBlock& block = warp_.block;
    for (const uint32_t lane : each(lanes)) {
      const auto address = static_cast<uint32_t>(warp_.get(load.input(0), lane) + load.immediate);
      const uint32_t offset = offset_in_block(address);
      uint64_t word = 0;
      if (block_named(block, address) != &block ||
          offset + sizeof word > block.shared.data.size()) {
        return false;
      }
      std::memcpy(&word, &block.shared.data[offset], sizeof word);
      if (block.cluster.copies.can_complete(cluster_address(block, offset), word)) return false;
      warp_.set(load.output(0), lane, word);
    }
    return true;
  }

  Warp& warp_;
  const Mask lanes_;
  Frame* const used_;
  Frame scratch_;
  std::vector<bool> varies_;  // For each row: whether its value is not known.
  std::map<const Instruction*, Place> places_;
  std::set<const Instruction*> pending_;  // All are in one function, so this is the code's order.
};

}  // namespace

bool waits_for_ever(Cluster& cluster) {
  for (const auto& block : cluster.blocks) {
    for (const auto& warp : block->warps) {
      for (const Path& path : warp->paths) {
        const bool can_run =
            path.state == Path::State::kReady || path.state == Path::State::kDeferred;
        if (can_run && !WaitExplorer(*warp, path).is_endless()) return false;
      }
    }
  }
  return true;
}

}  // namespace heddle::sim::ptx
