// A kernel and the functions it calls, decoded for execution. Nothing here changes once the kernel
// has been prepared.
//
// Every operand is a row: one value for each of a warp's 32 lanes, 32 or 64 bits wide, or a mask
// of lanes for a predicate. Constants, kernel parameters and special registers are rows too, so an
// operation is the same whatever its operands are. A value narrower than 32 bits sits in the low
// bits of its cell, and the bits above it are arbitrary.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/ptx/decode/lanes.hpp"
#include "sim/ptx/decode/operation.hpp"
#include "sim/ptx/load/address_windows.hpp"
#include "sim/ptx/module.hpp"

namespace heddle::sim::ptx {

// Unused bytes before each shared variable and before the stack, so that a stray index hits them.
inline constexpr uint32_t kSharedGap = 256;
inline constexpr uint32_t kStackStart = 16;

// Who owns a row. Only a frame's rows, which are its registers, can be written.
enum class Bank : uint8_t { kFrame, kConstant, kLaunch, kBlock, kWarp };
inline constexpr size_t kBanks = 5;

struct Operand {
  uint32_t offset = 0;  // In bytes within the bank; a register's number until rows are assigned.
  Bank bank = Bank::kConstant;
  Storage storage = Storage::kNone;
  bool negated = false;  // Only a predicate can be.

  bool is_register() const { return bank == Bank::kFrame; }
  Operand inverted() const { return {offset, bank, storage, !negated}; }
  bool operator==(const Operand&) const = default;
};

// How undefined inputs reach an instruction's outputs; see checks/uninitialized.hpp.
enum class Flow : uint8_t {
  kCompute,   // Any undefined input spoils the result.
  kMove,      // The output is the input.
  kExtract,   // The output is some bits of the first input.
  kMerge,     // The output has bits of several inputs.
  kAnd,       // A defined input of zeros decides the result alone.
  kOr,        // A defined input of ones decides the result alone.
  kSelect,    // The third input picks the first or the second.
  kAccess,    // The first input is an address; the memory's own state decides the rest.
  kExchange,  // Inputs go to other lanes; the handler passes their state on.
};

// Where a load from global memory may find its value.
enum class Cache : uint8_t {
  kCoherent,   // Only where all multiprocessors see the same.
  kOwn,        // In its multiprocessor's cache, which a fence empties.
  kReadOnly,   // In the cache of ld.global.nc, which nothing refreshes while the kernel runs.
  kTensorMap,  // In the cache of tensor maps, which has fences of its own.
};

// How an instruction touches memory.
struct MemoryUse {
  Space space = Space::kGeneric;
  uint8_t elements = 0;  // The length of its vector; 0 if it touches no memory.
  bool reads = false;
  bool writes = false;
  bool strong = false;            // Atomic, volatile, or with a memory order.
  bool legacy = false;            // Strong, but without a memory order in the source.
  bool swaps = false;             // A compare-and-swap.
  bool is_slot = false;           // It names a parameter, a result or an argument of a call.
  bool may_be_stack : 1 = false;  // Found by routes.hpp.
  // The next two are found by idioms.hpp.
  bool discards : 1 = false;  // An update whose result nothing uses.
  bool peeks : 1 = false;     // A load of what an atomic instruction is about to update.
  // What becomes of the value of a read, as value_flow.hpp finds.
  bool is_data : 1 = false;    // It is stored, asserted, or used in an address.
  bool decides : 1 = false;    // It is compared. For a volatile store: so is a load of its address.
  bool is_polled : 1 = false;  // It decides whether the thread reads it again.
  bool is_mbarrier : 1 = false;
  bool is_own_block : 1 = false;   // It names .shared::cta, and so cannot reach another block.
  bool is_collective : 1 = false;  // A lane loads for its whole warp, as in ldmatrix.
  bool is_operand : 1 = false;     // A wgmma reads it, through the asynchronous proxy.
  Cache cache = Cache::kCoherent;
  MemoryOrder order = MemoryOrder::kRelaxed;
  Scope scope = Scope::kDevice;
  CopyKind copy = CopyKind::kNone;  // If it is either side of an asynchronous copy.

  bool operator==(const MemoryUse&) const = default;
  bool is_volatile() const { return strong && legacy && reads != writes; }
  bool is_bulk() const { return copy >= CopyKind::kBulkToShared; }
  Access access() const {
    if (strong) return writes ? Access::kAtomicWrite : Access::kAtomicRead;
    return writes ? Access::kWrite : Access::kRead;
  }
};

struct Warp;
struct Instruction;
struct MatrixPlan;
// Carries out an instruction in the given lanes of a warp.
using Handler = void (*)(Warp&, const Instruction&, Mask);

// What the interpreter reads for every instruction comes first.
struct Instruction {
  Handler run = nullptr;          // Decoding leaves it null, for run/handlers.hpp to fill in.
  Operand guard;                  // A predicate that picks the lanes, if it has one.
  std::vector<Operand> operands;  // Outputs, then inputs.
  uint16_t output_count = 0;
  Control control = Control::kNone;  // Always control_of(operation.op).
  Flow flow = Flow::kCompute;
  uint32_t site = 0;      // Its index in Code::sites, if it touches memory.
  int64_t immediate = 0;  // An address's offset, a branch's distance, or an index; see Op.
  Operation operation;
  MemoryUse memory;
  const SourceLine* source = nullptr;
  std::string_view opcode;  // Of the PTX statement that it is a part of.
  // If it touches a register that a wgmma may have in flight, `run` checks that and calls this.
  Handler run_unwatched = nullptr;
  bool is_watched = false;

  bool is_guarded() const { return guard.storage != Storage::kNone; }
  std::span<const Operand> outputs() const { return {operands.data(), output_count}; }
  std::span<const Operand> inputs() const { return std::span(operands).subspan(output_count); }
  const Operand& output(size_t index) const { return operands[index]; }
  const Operand& input(size_t index) const { return operands[output_count + index]; }
  // How much memory each lane touches.
  uint32_t access_bytes() const { return operation.type.bytes * memory.elements; }
};

// A parameter or result, in its function's part of the stack.
struct Slot {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Its stack holds its parameters and results, then the arguments of its calls, then its local
// variables, each with a gap after it.
struct Function {
  std::string_view name;
  std::vector<Instruction> instructions;
  uint32_t registers = 0;
  uint32_t rows = 0;             // How many Rows its registers take.
  uint32_t arguments_begin = 0;  // An offset in its stack.
  uint32_t stack_bytes = 0;      // If not 0, the first register holds the stack's generic address.
  uint32_t array_bytes = 0;      // The part of that which its local arrays take.
  uint32_t stack_alignment = 16;
  std::vector<Slot> parameters;
  std::vector<Slot> results;
  std::vector<Slot> gaps;
  uint32_t index = 0;  // In Code::functions.
};

struct Call {
  const Function* callee = nullptr;  // Null for a call through a pointer, and for a builtin.
  std::vector<Slot> arguments;
  std::vector<Slot> results;
  // A builtin, such as printf, reads memory by running one of these ordinary loads, of 1, 4 or 8
  // bytes from a generic address. Their registers are the outputs of the call's instruction.
  std::vector<Instruction> loads;
};

// A read-only row that is filled in when a launch, block or warp is set up. Each takes two Rows.
struct Preset {
  enum class Source : uint8_t {
    kThreadIndex,  // For this and the next three, `argument` is the axis, 0 for x.
    kBlockSize,
    kBlockIndex,
    kGridSize,
    kClusterIndex,  // These four take an axis too. For the last two, 3 asks for the linear value.
    kClusterCount,
    kIndexInCluster,
    kClusterSize,
    kIsExplicitCluster,
    kLane,
    kLaneMask,  // Bits 0 to 2 of `argument` ask for the lanes below, this one, and those above.
    kWarp,
    kWarpSlots,
    kMultiprocessor,
    kMultiprocessors,
    kDynamicSharedSize,
    kDynamicSharedOffset,
    kWorkspace,  // The bits of kGridWorkspace from `argument` up, in a cooperative launch.
    kParameter,  // `bytes` of the kernel's arguments, at offset `argument`.
    kVariable,   // The address of the module's variable number `argument`.
  };

  static Preset parameter(uint32_t offset, Type type) {
    return {Source::kParameter, offset, storage_of(type), type.bytes};
  }
  bool operator==(const Preset&) const = default;

  Source source{};
  uint32_t argument = 0;
  Storage storage = Storage::kNarrow;
  uint8_t bytes = 0;
};

struct SharedVariable {
  std::string_view name;
  uint32_t offset = 0;
  uint32_t size = 0;
  bool zeroed = false;  // Only the space that the driver reserves starts with a value.
};

// Whether a route's roots account for all the memory that it can reach.
enum class Coverage : uint8_t {
  kComplete,
  kIfRootIsPointer,  // A root is added to a loaded value, and either may be the pointer.
  kIncomplete,
};

// The accesses to global memory whose addresses derive from the same roots: kernel arguments and
// addresses of variables. See routes.hpp.
struct Route {
  std::vector<Preset> roots;
  Access access = Access::kRead;
  Coverage coverage = Coverage::kComplete;
  const SourceLine* source = nullptr;  // Of one of the accesses.
};

// A statement that is not modelled.
struct Refusal {
  std::string instruction;  // "mma.sync.aligned.m16n8k16"
  std::string reason;       // May be empty.
  std::string_view before;  // The PTX up to it, whose lines are counted only if it is reached.
};

struct SymbolExtent {
  uint32_t index = 0;  // Among the module's variables.
  uint64_t size = 0;
};

// Which parts of the memory model a kernel uses. A launch pays for no others.
struct ModelUse {
  bool has_flags = false;       // A strong access that other blocks may see.
  bool releases = false;        // To other blocks.
  bool awaits_flags = false;    // It acts on what a strong read of such memory gives.
  bool signals_system = false;  // It has a store of system scope, such as a volatile one.
  bool has_volatile = false;
  bool may_miss_acquire = false;  // It acts on a flag that it reads with no memory order.
  bool has_bulk_copies = false;
  bool has_library_copies =
      false;  // As cuda::memcpy_async makes them: the wait is announced apart.
  bool has_read_only_loads = false;
  bool frees = false;            // It calls free.
  bool reaches_cluster = false;  // It can name the shared memory of another block.
  bool has_cluster_barriers = false;
};

struct Code {
  std::deque<Function> functions;          // The kernel is first.
  std::vector<const Function*> by_symbol;  // For calls through pointers; some are null.
  std::vector<Call> calls;
  std::vector<Refusal> refusals;
  std::vector<std::shared_ptr<const MatrixPlan>> matrix_plans;
  std::vector<const Instruction*> sites;  // Every instruction that touches memory.
  std::vector<Route> routes;
  ModelUse model;
  std::vector<SymbolExtent> constant_variables;  // Those of the module that it names.
  bool uses_workspace = false;
  bool has_barriers = false;
  std::vector<Row> constants;
  std::array<std::vector<Preset>, kBanks> presets;
  std::vector<SharedVariable> shared_variables;
  uint32_t dynamic_shared_offset = 0;
  std::deque<SourceLine> lines;
};

}  // namespace heddle::sim::ptx
