// Finds `uninitialized`: a kernel depends on memory that nothing has written.
//
// Loading such a value is no finding, since correct code copies padding and computes with the
// unused part of a tile. The value is followed through registers, shuffles and shared and local
// memory, and reported when it decides a branch (but see steering.hpp) or an address, enters an
// atomic update, is printed, or when something computed from it is stored in global memory.
//
// A shuffle from a lane that takes no part gives such a value too.
//
// A value is undefined as a whole. One with only some defined bytes may be a field and its padding,
// so it counts only if arithmetic is done on it as it is. While no register of a warp is undefined,
// following costs one test an instruction.
#pragma once

#include <cstdint>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

struct Frame;
struct ThreadBlock;

// The state of a byte in shared or local memory.
enum class ByteState : uint8_t {
  kDefined = 0,
  kUndefined = 1,
  kPartial = 2,   // Never of one byte: a value of several, of which only some are defined.
  kComputed = 3,  // Undefined, and the result of arithmetic rather than a copy.
  kOutside = 4    // In the gap between two variables.
};

// The lanes in which a register is undefined, and one load that made it so.
struct Taint {
  Mask undefined = 0;
  Mask computed = 0;  // Those of them in which it is a result of arithmetic, not a mere copy.
  const Instruction* load = nullptr;   // Or a shuffle from a lane that took no part.
  const SourceLine* source = nullptr;  // Of the load, with the calls that led to it.
  Address address = 0;                 // For a shuffle, that lane.
  uint32_t thread = 0;
  Space space = Space::kGlobal;
  Mask partial = 0;  // Other lanes, in which only some bytes are defined.

  bool is_clean() const { return (undefined | partial) == 0; }
  ByteState state(uint32_t lane) const {
    if ((undefined & lane_bit(lane)) == 0) return ByteState::kDefined;
    return (computed & lane_bit(lane)) != 0 ? ByteState::kComputed : ByteState::kUndefined;
  }
};

// Bytes of shared memory that an asynchronous copy has filled from undefined global memory.
struct UndefinedCopy {
  Address end = 0;
  uint64_t block = 0;  // That made the copy.
  Taint taint;
};

// A store puts an undefined value in `range` of the shared memory of `owner`.
void note_undefined_store(const Warp& warp, const Instruction& store, ThreadBlock& owner,
                          Range range, const Taint& taint);

const Taint& taint_of(const Warp& warp, const Operand& operand);
void set_taint(Warp& warp, const Operand& operand, Mask lanes, const Taint& taint);
void forget_undefined(Warp& warp, Frame& frame);

// Before `instruction` runs in `lanes`, those of `active` that its guard lets through.
void follow_undefined(Warp& warp, const Instruction& instruction, Mask active, Mask lanes);

// A lane's load of `element` found bytes in this state.
void load_undefined(Warp& warp, const Instruction& load, uint32_t element, uint32_t lane,
                    ByteState state, Space space, Address address, uint64_t unknown);
// That value had been put on the stack, as all are under -G. Names where it first came from.
void recall_spilled(Warp& warp, const Instruction& load, uint32_t element);
// Copies the taint of `value` to the warp's exchange.
void offer_undefined(Warp& warp, const Operand& value, Mask lanes);

// What a kernel does with an undefined value that makes it a finding.
enum class UndefinedUse : uint8_t {
  kAddress,
  kBranch,
  kControlOperand,  // An operand of a barrier, or the address of a function to call.
  kStoredResult,
  kAtomicOperand,
  kAtomicTarget,
};

// Reports a fault if `taint` is undefined in any of `lanes`.
void require_defined(Warp& warp, const Instruction& instruction, const Taint& taint, Mask lanes,
                     UndefinedUse use);

}  // namespace heddle::sim::ptx
