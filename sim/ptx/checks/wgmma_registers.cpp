#include "sim/ptx/checks/wgmma_registers.hpp"

#include <algorithm>

#include "sim/ptx/checks/warpgroups.hpp"
#include "sim/ptx/decode/watched_registers.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

void report_early_use(Warp& warp, const Instruction& instruction, Mask lanes,
                      const SourceLine* product, bool is_result, bool writes) {
  const Origin user = warp.origin(instruction, first_lane(lanes));
  const char* message = "A thread uses the result of a wgmma that is still in flight.";
  if (writes) {
    message = is_result ? "A thread writes an accumulator of a wgmma that is still in flight."
                        : "A thread writes a register from which a wgmma in flight may still be "
                          "reading its matrix A.";
  }
  warp.grid.raise(warp, instruction,
                  {is_result ? Cause::kAccumulatorInFlight : Cause::kOperandInFlight,
                   message,
                   {{{product, user.block, user.thread}, "begins the wgmma"},
                    {user, writes ? "writes the register" : "reads the register"}}});
}

}  // namespace

void WgmmaRegisters::fence() {
  has_fenced_ = has_fenced_since_wait_ = true;
  for (Mark& mark : marks_) mark.is_unfenced = false;
}

void WgmmaRegisters::end(uint32_t products) {
  ended_ = products;
  has_fenced_since_wait_ = false;
}

void WgmmaRegisters::check_fenced(Warp& warp, const Instruction& product, Mask lanes,
                                  std::span<const Operand> operands) {
  if (has_fenced_since_wait_) return;
  const Origin starter = warp.origin(product, first_lane(lanes));
  if (!has_fenced_) {
    return warp.grid.raise(warp, product,
                           {Cause::kMissingWgmmaFence,
                            "A warpgroup's first wgmma has no wgmma.fence before it.",
                            {{starter, "begins the wgmma"}}});
  }
  for (const Operand& operand : operands) {
    if (!operand.is_register() || !mark_of(operand).is_unfenced) continue;
    return warp.grid.raise(
        warp, product,
        {Cause::kMissingWgmmaFence,
         "A wgmma reads a register that has been written since the last wgmma.fence.",
         {{{mark_of(operand).source, starter.block, starter.thread}, "writes the register"},
          {starter, "begins the wgmma"}}});
  }
}

void WgmmaRegisters::begin(Warp& warp, const Instruction& product, Mask lanes, uint32_t number) {
  if (frame_ != warp.frame || marks_.size() != warp.frame->rows.size()) {
    frame_ = warp.frame;
    marks_.assign(frame_->rows.size(), {});
  }
  const std::span<const Operand> factor = factor_registers(warp.grid.code, product);
  check_fenced(warp, product, lanes, factor);
  check_fenced(warp, product, lanes, product.outputs());
  const SourceLine* source = warp.origin(product, 0).source;
  for (const Operand& input : factor) {
    if (!input.is_register()) continue;
    Mark& mark = mark_of(input);
    if (mark.is_result && is_in_flight(mark)) {
      report_early_use(warp, product, lanes, mark.source, true, false);
    }
    mark = {number, source, false, true};
  }
  for (const Operand& output : product.outputs()) mark_of(output) = {number, source, true, true};
}

void WgmmaRegisters::run(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (frame_ != warp.frame) return instruction.run_unwatched(warp, instruction, lanes);
  Mark copied;
  for (const Operand& input : instruction.inputs()) {
    if (!input.is_register() || !mark_of(input).is_result) continue;
    if (mark_of(input).product > std::max(ended_, copied.product)) copied = mark_of(input);
  }
  copied.is_operand = false;
  const bool is_copy = only_moves_bits(instruction);
  if (copied.is_result && instruction.memory.writes && instruction.memory.may_be_stack) {
    // As under -G. The assembler then waits for each wgmma at once.
    frame_ = nullptr;
    return instruction.run_unwatched(warp, instruction, lanes);
  }
  if (copied.is_result && !is_copy) {
    report_early_use(warp, instruction, lanes, copied.source, true, false);
  }
  const bool may_repeat = is_copy && instruction.output(0).storage == Storage::kNarrow;
  const Row before = may_repeat ? *warp.row<Row>(instruction.output(0)) : Row();
  instruction.run_unwatched(warp, instruction, lanes);
  for (const Operand& output : instruction.outputs()) {
    Mark& mark = mark_of(output);
    if (mark.is_operand && is_in_flight(mark) && !copied.is_result) {
      // The compiler may set a register again to the value that it has.
      if (may_repeat && before.cells == warp.row<Row>(output)->cells) continue;
      report_early_use(warp, instruction, lanes, mark.source, mark.is_result, true);
    }
    mark =
        is_copy ? copied : Mark{.source = warp.origin(instruction, 0).source, .is_unfenced = true};
  }
}

void run_watched(Warp& warp, const Instruction& instruction, Mask lanes) {
  Warpgroups::of(warp.block).registers_of(warp).run(warp, instruction, lanes);
}

}  // namespace heddle::sim::ptx
