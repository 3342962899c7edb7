#include "sim/ptx/checks/uninitialized.hpp"

#include <fmt/core.h>

#include "sim/ptx/run/lane_access.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr Taint kUntainted;

struct UseRow {
  Cause cause;
  std::string_view words;  // They follow "A kernel reads it, and".
};

// In the order of UndefinedUse.
constexpr auto kUndefinedUses = std::to_array<UseRow>({
    {Cause::kKernelUndefinedAddress, "uses it in an address"},
    {Cause::kKernelUndefinedBranch, "branches on it"},
    {Cause::kKernelUndefinedBranch, "acts on it"},
    {Cause::kKernelUndefinedResult, "stores a result computed from it"},
    {Cause::kKernelUndefinedAtomic, "uses it in an atomic update"},
    {Cause::kKernelUndefinedAtomic, "updates it atomically"},
});

void add_taint(Taint& sum, const Taint& part, Mask lanes) {
  const Mask undefined = sum.undefined | (part.undefined & lanes);
  const Mask computed = sum.computed | (part.computed & lanes);
  if (sum.undefined == 0) sum = part;
  sum.undefined = undefined;
  sum.computed = computed;
  sum.partial = 0;
}

// Adds what becomes of inputs that are only partly defined.
void add_partial(Taint& result, const Warp& warp, const Instruction& instruction, Mask lanes) {
  const bool uses_all_bits =
      instruction.flow == Flow::kCompute && !instruction.operation.type.packed &&
      instruction.operation.op != Op::kXor && instruction.operation.op != Op::kNot;
  for (const Operand& input : instruction.inputs()) {
    Taint part = taint_of(warp, input);
    if ((part.partial & lanes) == 0) continue;
    if (instruction.flow == Flow::kMove) result = part;
    part.undefined = part.computed = part.partial;
    if (uses_all_bits) add_taint(result, part, lanes);
  }
}

// A tensor core's result may end in padding at an odd column, which is then converted along with
// its neighbour. That pair is a field and its padding.
void spare_padded_pairs(Taint& result, const Warp& warp, const Instruction& instruction) {
  if (instruction.operation.op != Op::kConvert || instruction.inputs().size() != 2 ||
      warp.grid.code.matrix_plans.empty()) {
    return;
  }
  result.partial = result.undefined & ~taint_of(warp, instruction.input(1)).undefined;
  result.undefined &= ~result.partial;
}

Taint any_input(const Warp& warp, const Instruction& instruction, Mask lanes) {
  Taint result;
  for (const Operand& input : instruction.inputs()) add_taint(result, taint_of(warp, input), lanes);
  return result;
}

// Fields are packed into words that were never written, so one defined part is enough.
Taint merged(const Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const Operand& input : instruction.inputs()) {
    if (input.is_register()) lanes &= taint_of(warp, input).undefined;
  }
  return any_input(warp, instruction, lanes);
}

// Whether a defined `value` makes the result of an `and` or an `or` defined.
bool decides(const Instruction& instruction, uint64_t value) {
  const bool is_and = instruction.flow == Flow::kAnd;
  const Type type = instruction.operation.type;
  if (type == kPred) return is_and == (value == 0);
  // An `or`, or an `and` that keeps most bits, is writing a bit field.
  const int ones = std::popcount(value << (64 - type.bits()));
  return !is_and || ones == 0 || ones > type.bits() / 2;
}

Taint masked(const Warp& warp, const Instruction& instruction, Mask lanes) {
  for (size_t side = 0; side < 2; ++side) {
    const Operand& other = instruction.input(1 - side);
    const Mask alone =
        taint_of(warp, instruction.input(side)).undefined & ~taint_of(warp, other).undefined;
    for (const uint32_t lane : each(lanes & alone)) {
      if (decides(instruction, warp.get(other, lane))) lanes &= ~lane_bit(lane);
    }
  }
  return any_input(warp, instruction, lanes);
}

Taint selected(const Warp& warp, const Instruction& instruction, Mask lanes) {
  Taint result;
  add_taint(result, taint_of(warp, instruction.input(2)), lanes);
  result.computed = result.undefined;
  const Mask first = warp.predicate(instruction.input(2));
  add_taint(result, taint_of(warp, instruction.input(0)), lanes & first);
  add_taint(result, taint_of(warp, instruction.input(1)), lanes & ~first);
  return result;
}

bool stays_on_stack(const Warp& warp, const Instruction& load, Mask lanes) {
  const Operand& base = load.input(0);
  for (const uint32_t lane : each(lanes & taint_of(warp, base).undefined)) {
    if (warp.get(base, lane) - kLocalWindow >= warp.frame->stack_end) return false;
  }
  return true;
}

Taint result_of(Warp& warp, const Instruction& instruction, Mask lanes) {
  switch (instruction.flow) {
    case Flow::kCompute: {
      Taint result = any_input(warp, instruction, lanes);
      result.computed = result.undefined;
      return result;
    }
    case Flow::kMove:
    case Flow::kExtract:
      return any_input(warp, instruction, lanes);
    case Flow::kMerge:
      return merged(warp, instruction, lanes);
    case Flow::kAnd:
    case Flow::kOr:
      return masked(warp, instruction, lanes);
    case Flow::kSelect:
      return selected(warp, instruction, lanes);
    case Flow::kAccess:
      // As when std::max returns a reference to one of two locals.
      if (instruction.memory.may_be_stack && !instruction.memory.writes &&
          stays_on_stack(warp, instruction, lanes)) {
        Taint result = any_input(warp, instruction, lanes);
        result.computed = result.undefined;
        return result;
      }
      require_defined(warp, instruction, taint_of(warp, instruction.input(0)), lanes,
                      UndefinedUse::kAddress);
      return {};
    case Flow::kExchange:
      break;
  }
  return {};
}

// The copy that brought the value, if it was loaded from shared memory.
const UndefinedCopy* copy_behind(const ThreadBlock& block, const Taint& taint) {
  auto found = block.undefined_copies.upper_bound(taint.address);
  if (taint.space != Space::kShared || found == block.undefined_copies.begin()) return nullptr;
  --found;
  return taint.address < found->second.end ? &found->second : nullptr;
}

// With the party that came by the value.
Fault fault_of(const Warp& warp, const Taint& taint, Cause cause, std::string_view use) {
  const Origin origin{taint.source, warp.block.index, taint.thread};
  if (taint.load->control == Control::kRendezvous) {
    return {Cause::kKernelAbsentLane,
            fmt::format("A shuffle reads a lane that has exited or is not in the mask, which gives "
                        "an undefined value. The kernel {}.",
                        use),
            {{origin, fmt::format("shuffles from lane {}", taint.address)}}};
  }
  if (taint.load->operation.op == Op::kLeaveUndefined) {
    return {cause,
            fmt::format(
                "A kernel adds to an accumulator that has never been given a value, and {}.", use),
            {{origin, "adds to the accumulator"}}};
  }
  if (const UndefinedCopy* copy = copy_behind(warp.block, taint)) {
    const Taint& first = copy->taint;
    return {cause,
            fmt::format("A kernel copies global memory that has never been given a value to shared "
                        "memory, reads it there, and {}.",
                        use),
            {access_party(warp.grid, {first.source, copy->block, first.thread}, *first.load,
                          first.space, first.address),
             access_party(warp.grid, origin, *taint.load, taint.space, taint.address)}};
  }
  const std::string_view memory = taint.space == Space::kShared  ? "shared"
                                  : taint.space == Space::kLocal ? "local"
                                                                 : "global";
  return {cause,
          fmt::format("A kernel reads {} memory that has never been given a value, and {}.", memory,
                      use),
          {access_party(warp.grid, origin, *taint.load, taint.space, taint.address)}};
}

}  // namespace

void note_undefined_store(const Warp& warp, const Instruction& store, ThreadBlock& owner,
                          Range range, const Taint& taint) {
  auto& copies = owner.undefined_copies;
  if (store.memory.copy != CopyKind::kNone && taint.space == Space::kGlobal &&
      taint.load != nullptr && taint.load->memory.copy != CopyKind::kNone) {
    copies[range.begin] = {range.end, warp.block.index, taint};
  } else if (copy_behind(warp.block, taint) == nullptr) {
    copies.erase(copies.lower_bound(range.begin), copies.lower_bound(range.end));
  }
}

const Taint& taint_of(const Warp& warp, const Operand& operand) {
  if (!operand.is_register() || warp.frame->taints.empty()) return kUntainted;
  return warp.frame->taints[operand.offset / sizeof(Row)];
}

void set_taint(Warp& warp, const Operand& operand, Mask lanes, const Taint& taint) {
  std::vector<Taint>& taints = warp.frame->taints;
  const Mask added = (taint.undefined | taint.partial) & lanes;
  if (taints.empty() && added == 0) return;
  taints.resize(warp.frame->rows.size());
  Taint& own = taints[operand.offset / sizeof(Row)];
  const Taint before = own;
  if (added != 0 && ((own.undefined | own.partial) & ~lanes) == 0) own = taint;
  own.undefined = (before.undefined & ~lanes) | (taint.undefined & lanes);
  own.computed = (before.computed & ~lanes) | (taint.computed & own.undefined & lanes);
  own.partial = (before.partial & ~lanes) | (taint.partial & lanes);
  warp.tainted_rows += before.is_clean() - own.is_clean();
}

void forget_undefined(Warp& warp, Frame& frame) {
  for (const Taint& taint : frame.taints) warp.tainted_rows -= !taint.is_clean();
  frame.taints.clear();
}

void follow_undefined(Warp& warp, const Instruction& instruction, Mask active, Mask lanes) {
  Taint guard;
  add_taint(guard, taint_of(warp, instruction.guard), active);
  guard.computed = guard.undefined;
  if (guard.undefined != 0 && (instruction.memory.reads || instruction.memory.writes)) {
    warp.grid.environment->on_undefined_steering();
  }
  const Taint steering = warp.steerings.empty() ? Taint() : steering_of(warp, instruction, active);
  if (guard.undefined != 0 && begin_steering(warp, instruction, guard)) {
    return warp.grid.environment->on_undefined_steering();
  }
  if (instruction.control != Control::kNone || instruction.memory.writes) {
    require_defined(warp, instruction, guard, active, UndefinedUse::kBranch);
  }
  if (instruction.control == Control::kBarrier || instruction.control == Control::kCall) {
    require_defined(warp, instruction, any_input(warp, instruction, lanes), lanes,
                    UndefinedUse::kControlOperand);
  }
  // Its handler reads the inputs' states, and writes those of the outputs.
  if (instruction.flow == Flow::kExchange) return;
  if (instruction.memory.reads && instruction.memory.writes) {
    require_defined(warp, instruction, any_input(warp, instruction, lanes), lanes,
                    UndefinedUse::kAtomicOperand);
  }
  Taint result = result_of(warp, instruction, lanes);
  add_partial(result, warp, instruction, lanes);
  spare_padded_pairs(result, warp, instruction);
  if (result.undefined != 0)
    result.undefined &= ~follow_unknowns(warp, instruction, result.undefined);
  if (guard.undefined != 0) add_taint(result, guard, active);
  if (steering.undefined != 0) add_taint(result, steering, lanes);
  for (const Operand& output : instruction.outputs()) {
    set_taint(warp, output, lanes | guard.undefined, result);
  }
}

void load_undefined(Warp& warp, const Instruction& load, uint32_t element, uint32_t lane,
                    ByteState state, Space space, Address address, uint64_t unknown) {
  if (!warp.grid.checks_definedness) return;
  const Mask bit = lane_bit(lane);
  Taint taint{.load = &load,
              .source = warp.origin(load, lane).source,
              .address = address,
              .thread = warp.thread(lane),
              .space = space};
  (state == ByteState::kPartial ? taint.partial : taint.undefined) = bit;
  if (state == ByteState::kComputed) taint.computed = bit;
  if (load.memory.writes)
    return require_defined(warp, load, taint, bit, UndefinedUse::kAtomicTarget);
  set_taint(warp, load.output(element), bit, taint);
  unknowns_of(warp, load.output(element))[lane] = unknown;
}

void recall_spilled(Warp& warp, const Instruction& load, uint32_t element) {
  if (load.memory.writes || warp.frame->taints.empty() || warp.spilled.load == nullptr) return;
  Taint& taint = warp.frame->taints[load.output(element).offset / sizeof(Row)];
  const Taint lanes = std::exchange(taint, warp.spilled);
  taint.undefined = lanes.undefined;
  taint.computed = lanes.computed;
  taint.partial = lanes.partial;
}

void offer_undefined(Warp& warp, const Operand& value, Mask lanes) {
  Taint& offered = warp.exchange.taint;
  offered.undefined &= ~lanes;
  offered.computed &= ~lanes;
  if (warp.tainted_rows == 0) return;
  const Taint& taint = taint_of(warp, value);
  add_taint(offered, taint, lanes);
  for (const uint32_t lane : each(taint.undefined & lanes)) {
    warp.exchange.unknowns[lane] = unknowns_of(warp, value)[lane];
  }
}

void require_defined(Warp& warp, const Instruction& instruction, const Taint& taint, Mask lanes,
                     UndefinedUse use) {
  if ((taint.undefined & lanes) == 0) return;
  if (use == UndefinedUse::kAddress || instruction.control != Control::kNone) {
    warp.grid.environment->on_undefined_steering();
  }
  if (warp.grid.reported.contains({&instruction, Kind::kUninitialized})) return;
  const auto& [cause, words] = kUndefinedUses[static_cast<size_t>(use)];
  Fault fault = fault_of(warp, taint, cause, words);
  fault.parties.push_back(
      {warp.origin(instruction, first_lane(taint.undefined & lanes)), std::string(words)});
  // A wild address would end the execution with a less helpful report.
  if (use == UndefinedUse::kAddress && taint.space != Space::kShared) {
    return warp.grid.raise(warp, instruction, fault);
  }
  warp.grid.defer(instruction, std::move(fault));
}

}  // namespace heddle::sim::ptx
