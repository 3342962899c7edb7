// What stops a launch or touches its clock. Branches, calls and barriers are in the interpreter's
// loop (run/warp.cpp).
#include <fmt/core.h>

#include <algorithm>

#include "sim/ptx/run/cluster.hpp"
#include "sim/ptx/run/handlers.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint64_t kLongestSleep = 1'000'000;  // Nanoseconds, as on a GPU.

void refuse(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Refusal& refusal = warp.grid.code.refusals[instruction.immediate];
  const std::string message = fmt::format(
      "The PTX instruction '{}' is not modelled{}{}. It is at line {} of the program's PTX.",
      refusal.instruction, refusal.reason.empty() ? "" : " here: ", refusal.reason,
      std::ranges::count(refusal.before, '\n') + 1);
  warp.grid.raise(warp, instruction,
                  {Cause::kUnmodelledInstruction,
                   message,
                   {{warp.origin(instruction, first_lane(lanes)), "reaches it"}}});
}

void trap(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.grid.raise(warp, instruction,
                  {Cause::kKernelTrap,
                   "A kernel stops itself with a trap instruction.",
                   {{warp.origin(instruction, first_lane(lanes)), "traps"}},
                   kLaunchFailure});
}

void sleep_for(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.grid.clock_base +=
      std::min(warp.get(instruction.input(0), first_lane(lanes)), kLongestSleep);
}

void read_clock(Warp& warp, const Instruction& instruction, Mask lanes) {
  const uint64_t now = warp.grid.read_clock() >> instruction.operation.shift;
  warp.spin.observe(0);
  for (const uint32_t lane : each(lanes)) warp.set(instruction.output(0), lane, now);
}

}  // namespace

Handler control_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kTrap:
      return trap;
    case Op::kSleep:
      return sleep_for;
    case Op::kReadClock:
      return read_clock;
    case Op::kTriggerDependents:
      return run_trigger;
    case Op::kIsDependencyMet:
      return test_dependency;
    case Op::kRefuse:
      return refuse;
    default:
      return cluster_handler(operation);
  }
}

}  // namespace heddle::sim::ptx
