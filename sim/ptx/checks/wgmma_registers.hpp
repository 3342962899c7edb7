// Finds `race` between a wgmma and the other instructions that touch its registers: a result used
// before its wait, an accumulator or a fragment of A written before that, and a missing
// wgmma.fence.
//
// The compiler copies accumulators from register to register while they are in flight, so a copy is
// no use, and is in flight itself. It also moves arithmetic across a fence, so a fence is missing
// only if there has been none since the last wait.
#pragma once

#include <vector>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

struct Frame;

// Those of one warp.
class WgmmaRegisters {
 public:
  void fence();
  // `number` counts the warp's products from 1.
  void begin(Warp& warp, const Instruction& product, Mask lanes, uint32_t number);
  void end(uint32_t products);
  // Checks and runs an instruction that `is_watched`.
  void run(Warp& warp, const Instruction& instruction, Mask lanes);

 private:
  struct Mark {
    uint32_t product = 0;                // The last that had the register, or gave its value.
    const SourceLine* source = nullptr;  // Of that, or of the write if it `is_unfenced`.
    bool is_result = false;
    bool is_operand = false;  // The product has this very register, and no copy of it.
    bool is_unfenced = false;
  };

  Mark& mark_of(const Operand& operand) { return marks_[operand.offset / sizeof(Row)]; }
  bool is_in_flight(const Mark& mark) const { return mark.product > ended_; }
  void check_fenced(Warp& warp, const Instruction& product, Mask lanes,
                    std::span<const Operand> operands);

  const Frame* frame_ = nullptr;  // Null while there are no marks.
  std::vector<Mark> marks_;       // For each of its rows.
  uint32_t ended_ = 0;
  bool has_fenced_ = false;
  bool has_fenced_since_wait_ = false;
};

// The handler of every instruction that `is_watched`.
void run_watched(Warp& warp, const Instruction& instruction, Mask lanes);

}  // namespace heddle::sim::ptx
