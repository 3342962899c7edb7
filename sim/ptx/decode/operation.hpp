// What a decoded instruction does, as data: an Op, its types and its modifiers.
//
// A PTX statement becomes one or more operations (decode/opcodes/). For example `setp.gt.s32 p, a,
// b` becomes kLess of b and a, and `mad.wide` a product and a sum. An operation and its operands
// say all that there is to know: run/handlers.hpp chooses the code to run from them alone.
#pragma once

#include <cstdint>

#include "sim/ptx/load/types.hpp"

namespace heddle::sim::ptx {

// Unless its comment says otherwise, an Op has one output and takes its inputs in the order of the
// PTX instruction of the same meaning. `immediate` and `memory` are members of the Instruction.
enum class Op : uint8_t {
  // Moves and conversions.
  kMove,           // To a wider cell it extends, with the sign if `type` is signed.
  kExtend,         // The low bits of a cell, which are of `type`, extended to 32 bits.
  kPack,           // Two or four inputs side by side, the first lowest.
  kUnpack,         // The input's bits from `shift` up.
  kToGeneric,      // Inputs: an offset, and the address of its window.
  kFromGeneric,    // Inputs: a generic address, and that of the window that it should be in.
  kIsInWindow,     // Inputs: a generic address, and that of a window or 0 for global memory.
                   // The window has `shift` bits.
  kConvert,        // From `source_type`. Of two inputs, the first goes to the upper half.
  kUnpackFloat,    // The value of `source_type` at bit `shift`, as an f32.
  kToTensorFloat,  // cvt.rna.tf32.f32
  kPackClamped,    // cvt.pack, to integers of `shift` bits with the sign of `type`.

  // Integers. Where high bits matter, inputs of 16 bits have been through kExtend.
  kAdd,
  kSubtract,
  kAddWithCarry,       // Outputs: the result and the carry. Inputs: two terms and the carry.
  kSubtractWithCarry,  // The same operands. The carry is set when nothing is borrowed.
  kMultiply,
  kMultiplyHigh,
  kMultiplyWide,  // The result is twice as wide as `type`.
  kMultiplyAdd,
  kMultiply24,  // The product's bits from `shift` up.
  kDivide,
  kRemainder,
  kMinimum,
  kMaximum,
  kNegate,
  kAbsolute,
  kAddDifference,  // sad
  kDotProduct,     // Of elements of `type` and of `source_type`, the latter from bit `shift` up.
  kVideo,          // vadd, vadd4 and the like. `immediate` holds a VideoForm (video.hpp).

  // Floating point.
  kFloatAdd,
  kFloatSubtract,
  kFloatMultiply,
  kFusedMultiplyAdd,
  kFloatDivide,
  kFloatNegate,
  kFloatAbsolute,
  kFloatMinimum,
  kFloatMaximum,
  kCopySign,
  kIsOfClass,  // Whether the input is of `float_class`.
  kReciprocal,
  kSquareRoot,
  kReciprocalRoot,
  kSine,
  kCosine,
  kLog2,
  kExp2,
  kTanh,

  // Bits.
  kAnd,
  kOr,
  kXor,
  kNot,
  kIsZero,      // cnot
  kLookUpBits,  // lop3
  kShiftLeft,
  kShiftRight,
  kFunnelShiftLeft,
  kFunnelShiftRight,
  kExtractField,
  kInsertField,
  kBitMask,
  kExtendField,  // szext
  kPopulationCount,
  kLeadingZeros,
  kReverseBits,
  kFindHighest,
  kFindShiftAmount,  // bfind.shiftamt
  kFindNth,
  kPermute,

  // Comparisons, which give a predicate, and selection.
  kEqual,
  kLess,
  kAtMost,     // Floats only, like the next two.
  kDifferent,  // False if either input is a NaN.
  kOrdered,
  kIsWithin,  // Inputs: a u32, and the least and the greatest value that it may have.
  kSelect,

  // Memory. The address is the first input plus `immediate`, and there is one value for each of
  // `memory.elements`.
  kLoad,        // Outputs: the values.
  kStore,       // Further inputs: the values.
  kUpdate,      // Outputs: the old values, or none. Further inputs: what to `combine` them with.
  kFence,       // No operands. Its order and scope are in `memory`.
  kProxyFence,  // No operands. It is for `memory.space`, or for both spaces if that is generic.

  // Textures and surfaces. texture_form.hpp describes their operands and their `immediate`.
  kFetchTexture,
  kLocateInSurface,
  kQueryTexture,

  // Asynchronous copies of kind `copies`. Loads and stores move the bytes; these say when that
  // ends.
  kCommitCopies,
  kWaitForCopies,     // Input: how many of the newest groups may stay in flight.
  kTrackCopies,       // The mbarrier at the input plus `immediate` now tracks the thread's copies.
  kEndTrackedCopies,  // That mbarrier has been tested. Second input: whether the test passed.

  // Bulk and tensor copies. decode/opcodes/bulk_copy.cpp gives their operands.
  kCheckCopySize,
  kTensorPiece,
  kRoundLoadedWord,
  kReduceBytes,
  kTensorMapFence,  // No operands. It releases or acquires, by `memory.order`.

  // Thread block clusters.
  kMapToBlock,      // mapa
  kRankOfAddress,   // getctarank
  kMbarrierFence,   // fence.mbarrier_init
  kClaimRegisters,  // Output: whether the block has them to spare. Input: how many a thread.

  // Tensor cores. A whole warp runs each, after kConverge. matrix_plan.hpp describes the operands
  // of
  // the first four, whose `immediate` is an index in Code::matrix_plans.
  kLocateRows,
  kLocateTile,
  kRearrange,
  kMultiplyMatrices,
  kFenceProducts,
  kCommitProducts,
  kAwaitProducts,   // Output: whether it must try again. Input: as for kWaitForCopies.
  kAwaitFence,      // Output: whether another warp of the warpgroup has yet to reach the fence.
  kLeaveUndefined,  // Outputs: accumulators that have no value yet.

  // Arithmetic on the 64-bit state of an mbarrier.
  kMbarrierInitialState,  // Input: the count.
  kMbarrierArrival,       // The operand of Combine::kArrive, from count, whether it drops, bytes.
  kMbarrierPassedToken,   // Inputs: the state, and what an arrival gave.
  kMbarrierPassedParity,  // Inputs: the state and a parity.

  // Within a warp. All but kActiveMask wait for the lanes of the member mask, their last input.
  kShuffleUp,  // Shuffles, matches and kElect have a predicate as their second output.
  kShuffleDown,
  kShuffleButterfly,
  kShuffleIndex,
  kVoteAll,
  kVoteAny,
  kVoteUniform,
  kBallot,
  kMatchAll,
  kMatchAny,
  kReduce,  // By `combine`.
  kElect,
  kConverge,  // It only waits, and orders no access.
  kWarpBarrier,
  kActiveMask,

  // A block's barriers. Inputs: its number, how many threads it waits for (0: all), a predicate.
  kBarrier,
  kBarrierArrive,  // It does not wait.
  kClusterArrive,  // This and the next are for the cluster's barrier, and have no operands.
  kClusterWait,    // For both, `memory.order` says whether they order memory.
  kBarrierCount,   // This and the next two give a reduction of the predicate.
  kBarrierAll,
  kBarrierAny,

  // Control.
  kBranch,  // By `immediate` instructions.
  kCall,    // `immediate` is an index in Code::calls. Input: the function's address, if indirect.
  kReturn,
  kExit,
  kTrap,
  kSleep,
  kReadClock,          // The time's bits from `shift` up.
  kTriggerDependents,  // griddepcontrol.launch_dependents
  kIsDependencyMet,    // Whether the launches that griddepcontrol.wait waits for have ended.
  kRefuse,  // Stands for what is not modelled. `immediate` is an index in Code::refusals.

  // Calls of the device's own library, with `immediate` as for kCall. See Call::loads.
  kPrint,
  kFailAssertion,
  kAllocate,
  kFree,
};
inline constexpr Op kLastOp = Op::kFree;

enum class Rounding : uint8_t { kNearest, kZero, kDown, kUp };

// How an atomic update or a reduction combines two values.
enum class Combine : uint8_t {
  kAdd,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
  kIncrement,
  kDecrement,
  kExchange,
  kCompareAndSwap,
  kArrive,  // At an mbarrier.
};

enum class FloatClass : uint8_t { kFinite, kInfinite, kNumber, kNan, kSubnormal, kNormal };

// The modes of prmt.
enum class Permutation : uint8_t {
  kBySelectors,
  kForward,
  kBackward,
  kReplicateByte,
  kClampLeft,
  kClampRight,
  kReplicateHalf,
};

// The asynchronous copies: cp.async, st.async and red.async, and cp.async.bulk in either direction.
enum class CopyKind : uint8_t { kNone, kSmall, kStore, kBulkToShared, kBulkToGlobal };

// A modifier that means nothing to `op` is ignored.
struct Operation {
  Op op = Op::kMove;
  Type type;         // Of the values that it works on; for a conversion, of the result.
  Type source_type;  // Only where the Op's comment names it.
  Rounding rounding = Rounding::kNearest;
  Combine combine = Combine::kAdd;
  FloatClass float_class = FloatClass::kFinite;
  Permutation permutation = Permutation::kBySelectors;
  CopyKind copies = CopyKind::kNone;
  uint8_t shift = 0;
  bool flush : 1 = false;        // .ftz
  bool saturate : 1 = false;     // .sat, or .clamp for a number of bits
  bool rectify : 1 = false;      // .relu
  bool finite : 1 = false;       // .satfinite
  bool integral : 1 = false;     // A conversion rounds to a whole number, as with .rni.
  bool approximate : 1 = false;  // .approx
  bool keeps_nan : 1 = false;    // .NaN
  bool inverts : 1 = false;      // A comparison gives the opposite answer.
  bool aligned : 1 = false;      // All threads must reach a barrier through this instruction.
  bool only_reads : 1 = false;   // A wait for copies lasts only until they have read their source.

  bool operator==(const Operation&) const = default;
};

// What an operation does to the flow of control. A rendezvous waits for other lanes of its warp.
enum class Control : uint8_t { kNone, kBranch, kCall, kReturn, kExit, kBarrier, kRendezvous };

constexpr Control control_of(Op op) {
  if (op >= Op::kShuffleUp && op <= Op::kWarpBarrier) return Control::kRendezvous;
  if (op >= Op::kBarrier && op <= Op::kBarrierAny) return Control::kBarrier;
  if (op == Op::kBranch) return Control::kBranch;
  if (op == Op::kCall) return Control::kCall;
  if (op == Op::kReturn) return Control::kReturn;
  return op == Op::kExit ? Control::kExit : Control::kNone;
}

constexpr bool is_builtin(Op op) {
  return op >= Op::kPrint && op <= Op::kFree;
}

}  // namespace heddle::sim::ptx
