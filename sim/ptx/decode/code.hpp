// A kernel and the functions it calls, decoded for execution. Nothing here changes once built.
//
// Every operand is a row: one value for each of a warp's 32 lanes, 32 or 64 bits wide, or a mask
// of lanes for a predicate. Constants, kernel parameters and special registers are rows too, so an
// instruction has one handler whatever its operands are. A value narrower than 32 bits sits in the
// low bits of its cell.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "sim/ptx/launch.hpp"
#include "sim/ptx/load/types.hpp"

namespace heddle::sim::ptx {

inline constexpr uint32_t kLanes = 32;
using Mask = uint32_t;
inline constexpr Mask kAllLanes = ~Mask{0};

constexpr Mask lane_bit(uint32_t lane) {
  return Mask{1} << lane;
}

constexpr uint32_t first_lane(Mask lanes) {
  return std::countr_zero(lanes);
}

// for (uint32_t lane : each(mask))
class each {
 public:
  constexpr explicit each(Mask lanes) : lanes_(lanes) {}
  constexpr each begin() const { return *this; }
  constexpr each end() const { return each(0); }
  constexpr uint32_t operator*() const { return first_lane(lanes_); }
  constexpr void operator++() { lanes_ &= lanes_ - 1; }
  constexpr bool operator==(const each&) const = default;

 private:
  Mask lanes_;
};

// Generic addresses of what the executor owns. Each window is 4 GiB, and none can be the address
// of anything in the process. Within shared and local memory only the low 32 bits count.
inline constexpr Address kSharedWindow = 0x0100'0001'0000'0000;
inline constexpr Address kLocalWindow = 0x0100'0002'0000'0000;
inline constexpr Address kParameterWindow = 0x0100'0003'0000'0000;
inline constexpr Address kFunctionWindow = 0x0100'0004'0000'0000;
inline constexpr Address kGridWorkspace = 0x0100'0005'0000'0000;
// Unused bytes before each shared variable and before the stack, so that a stray index hits them.
inline constexpr uint32_t kSharedGap = 256;
inline constexpr uint32_t kStackStart = 16;

constexpr Address function_address(uint32_t index) {
  return kFunctionWindow + index;
}

// One 32-bit row, or half a 64-bit one.
struct alignas(32) Row {
  std::array<uint32_t, kLanes> cells;
};

// Who owns a row. Only a frame's rows can be written.
enum class Bank : uint8_t { kFrame, kConstant, kLaunch, kBlock, kWarp };
inline constexpr size_t kBanks = 5;

enum class Storage : uint8_t { kNone, kPredicate, kNarrow, kWide };

constexpr Storage storage_of(Type type) {
  if (type == kPred) return Storage::kPredicate;
  return type.bytes == 8 ? Storage::kWide : Storage::kNarrow;
}

struct Operand {
  uint32_t offset = 0;  // In bytes within the bank; a register's number until rows are assigned.
  Bank bank = Bank::kConstant;
  Storage storage = Storage::kNone;
  bool negated = false;

  bool is_register() const { return bank == Bank::kFrame; }
  Operand inverted() const { return {offset, bank, storage, !negated}; }
  bool operator==(const Operand&) const = default;
};

// What an instruction does to the flow of control.
enum class Control : uint8_t { kNone, kBranch, kCall, kReturn, kExit, kBarrier, kRendezvous };

// How undefined inputs reach an instruction's outputs; see checks/kernel_uninitialized.hpp.
enum class Flow : uint8_t {
  kCompute,   // Any undefined input spoils the result.
  kMove,      // The output is the input.
  kExtract,   // The output is some bits of the first input.
  kMerge,     // The output has bits of several inputs.
  kAnd,       // A defined input may decide the result alone.
  kOr,        // Likewise.
  kSelect,    // The third input picks the first or the second.
  kAccess,    // The first input is an address; the handler sees to the data.
  kExchange,  // The first input goes to other lanes; the handler sees to that.
};

enum class Rounding : uint8_t { kNearest, kZero, kDown, kUp };

// The modifiers that a handler reads at run time.
struct Mode {
  Type type;
  Type source_type;
  Rounding rounding = Rounding::kNearest;
  uint8_t variant = 0;  // Which comparison, shuffle, permutation...
  bool flush : 1 = false;
  bool saturate : 1 = false;
  bool rectify : 1 = false;
  bool finite : 1 = false;
  bool integral : 1 = false;
  bool flag : 1 = false;  // A modifier that only one opcode has.
};

// The asynchronous copies: cp.async, and cp.async.bulk in either direction.
enum class CopyKind : uint8_t { kNone, kSmall, kBulkToShared, kBulkToGlobal };

// How an instruction touches memory.
struct MemoryUse {
  Space space = Space::kGeneric;
  uint8_t elements = 0;  // 0 if it does not.
  bool reads = false;
  bool writes = false;
  bool strong = false;      // Atomic, volatile, or with a memory order.
  bool legacy = false;      // Strong, but without a memory order in the source.
  bool swaps = false;       // A compare-and-swap.
  bool is_slot = false;     // It names a parameter, a result or an argument of a call.
  bool is_operand = false;  // A volatile load that feeds arithmetic, and so is no flag.
  bool discards = false;    // An update whose result nothing uses.
  bool peeks = false;       // A plain load of what an atomic instruction is about to update.
  MemoryOrder order = MemoryOrder::kRelaxed;
  Scope scope = Scope::kDevice;
  CopyKind copy = CopyKind::kNone;  // If it is the shared side of an asynchronous copy.

  Access access() const {
    if (strong) return writes ? Access::kAtomicWrite : Access::kAtomicRead;
    return writes ? Access::kWrite : Access::kRead;
  }
};

struct Warp;
struct Instruction;
using Handler = void (*)(Warp&, const Instruction&, Mask);

struct Instruction {
  static constexpr size_t kMaxOperands = 9;

  Handler run = nullptr;
  Control control = Control::kNone;
  Flow flow = Flow::kCompute;
  uint8_t output_count = 0;
  uint8_t input_count = 0;
  bool refuses = false;
  uint32_t site = 0;  // Its place among the code's `sites`, if it touches memory.
  Operand guard;
  std::array<Operand, kMaxOperands> operands;  // Outputs, then inputs.
  int64_t immediate = 0;  // An address's offset, a branch's distance, an index into the code.
  Mode mode;
  MemoryUse memory;
  const SourceLine* source = nullptr;
  std::string_view opcode;

  bool is_guarded() const { return guard.storage != Storage::kNone; }
  std::span<const Operand> outputs() const { return {operands.data(), output_count}; }
  std::span<const Operand> inputs() const { return {operands.data() + output_count, input_count}; }
  const Operand& input(size_t index) const { return operands[output_count + index]; }
  uint32_t access_bytes() const { return mode.type.bytes * memory.elements; }
};

// A parameter or result, in its function's part of the stack.
struct Slot {
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct Function {
  std::string_view name;
  std::vector<Instruction> instructions;
  uint32_t registers = 0;
  uint32_t rows = 0;
  uint32_t arguments_begin = 0;  // On its stack, after its parameters and results.
  uint32_t stack_bytes = 0;      // If not 0, the first register holds their generic address.
  uint32_t stack_alignment = 16;
  std::vector<Slot> parameters;
  std::vector<Slot> results;
  uint32_t index = 0;  // Among the code's functions.
};

struct Call {
  const Function* callee = nullptr;  // Null if it goes through a pointer or to the system.
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

struct Code;

// Where a thread is, for working out its special registers.
struct Place {
  const Code& code;
  const LaunchConfig& config;
  uint64_t block = 0;
  uint32_t thread = 0;
};

// A row that is filled in when a launch, block or warp is set up. Each takes two Rows.
struct Preset {
  uint64_t (*value)(const Place&, uint32_t argument) = nullptr;
  uint32_t argument = 0;
  Storage storage = Storage::kNarrow;

  bool operator==(const Preset&) const = default;
};

struct SharedVariable {
  std::string_view name;
  uint32_t offset = 0;
  uint32_t size = 0;
  bool zeroed = false;  // Only the driver's own starts with a value.
};

// When the roots of a route are not the whole story.
enum class Doubt : uint8_t { kNever, kWithoutPointer, kAlways };

// Accesses to global memory whose addresses are made from these launch rows.
struct Route {
  std::vector<Preset> roots;
  Access access = Access::kRead;
  Doubt doubt = Doubt::kNever;
  const SourceLine* source = nullptr;
};

struct Refusal {
  std::string instruction;  // "mma.sync.aligned.m16n8k16"
  std::string reason;       // May be empty.
  std::string_view before;  // The PTX up to it, whose lines are counted only if it is reached.
};

struct Code {
  std::deque<Function> functions;          // The kernel is first.
  std::vector<const Function*> by_symbol;  // For calls through pointers; some are null.
  std::vector<Call> calls;
  std::vector<Refusal> refusals;
  std::vector<const Instruction*> sites;
  std::vector<Route> routes;
  bool uses_workspace = false;
  bool has_barriers = false;
  std::vector<Row> constants;
  Operand zero;  // A wide constant.
  std::array<std::vector<Preset>, kBanks> presets;
  std::vector<SharedVariable> shared_variables;
  uint32_t dynamic_shared_offset = 0;
  std::deque<SourceLine> lines;
};

}  // namespace heddle::sim::ptx
