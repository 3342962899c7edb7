#include "sim/ptx/checks/steering.hpp"

#include <algorithm>

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr ptrdiff_t kLongestChoice = 256;
constexpr int kDeepestCall = 4;

bool only_computes(const Code& code, const Instruction& instruction, int depth) {
  const Op op = instruction.operation.op;
  if (op == Op::kBranch) return instruction.immediate > 0;
  if (op == Op::kReturn) return depth > 0;
  if (op == Op::kLoad) return !instruction.memory.strong;
  if (op >= Op::kFetchTexture && op <= Op::kQueryTexture) return true;
  if (op == Op::kStore) return instruction.memory.may_be_stack;
  if (op != Op::kCall) return op < Op::kLoad;
  const Function* callee = code.calls[instruction.immediate].callee;
  return callee != nullptr && depth < kDeepestCall &&
         std::ssize(callee->instructions) <= kLongestChoice &&
         std::ranges::all_of(callee->instructions, [&](const Instruction& inner) {
           return only_computes(code, inner, depth + 1);
         });
}

// Where the sides of the branch meet. Null if something between does more than compute.
const Instruction* meeting_of(const Code& code, const Instruction& branch) {
  const Instruction* end = &branch + 1;
  for (const Instruction* next = &branch; next < end; ++next) {
    if (end - &branch > kLongestChoice || !only_computes(code, *next, 0)) return nullptr;
    if (next->control == Control::kBranch) end = std::max(end, next + next->immediate);
  }
  return end;
}

}  // namespace

bool begin_steering(Warp& warp, const Instruction& branch, const Taint& guard) {
  const Instruction* end =
      branch.control == Control::kBranch ? meeting_of(warp.grid.code, branch) : nullptr;
  if (end == nullptr) return false;
  // What a lane skips keeps its old value only because of the guard.
  for (const Instruction& skipped : std::span(&branch + 1, end)) {
    for (const Operand& output : skipped.outputs()) set_taint(warp, output, guard.undefined, guard);
  }
  warp.steerings.push_back({warp.frame, &branch + 1, end, guard});
  ++warp.tainted_rows;  // So that each instruction is followed until the lanes have left.
  return true;
}

Taint steering_of(Warp& warp, const Instruction& instruction, Mask active) {
  Taint reason;
  warp.tainted_rows -= std::erase_if(warp.steerings, [&](Steering& steering) {
    const Mask lanes = steering.guard.undefined & active;
    if (steering.frame != warp.frame || lanes == 0) return false;
    if (&instruction < steering.begin || &instruction >= steering.end) {
      steering.guard.undefined &= ~lanes;
      return steering.guard.undefined == 0;
    }
    const Mask all = reason.undefined | lanes;
    reason = steering.guard;
    reason.undefined = reason.computed = all;
    return false;
  });
  return reason;
}

}  // namespace heddle::sim::ptx
