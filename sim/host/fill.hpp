// What new blocks of the heap hold.
//
// Their contents are undefined, and ordinarily zeros. A *twin* is an execution that repeats another
// one's schedule with other contents, its *fill*. If the two behave differently, the program has
// used memory that it never wrote. worker/twins.hpp runs twins, and narrows the fill down to the
// one read that matters. A last execution then reports that read.
#pragma once

#include <array>
#include <cstdint>

#include "sim/core/agent.hpp"
#include "sim/host/heap.hpp"

namespace heddle::sim::host {

// After zeros: a huge positive and a huge negative number, as an integer or a float of any width.
// Between them they set every bit. Seeds hold these indices.
inline constexpr std::array<uint8_t, 4> kFills = {0, 0x7b, 0xf5, 0x7b};
// Only every other block gets this one, so that two unwritten blocks do not compare equal.
inline constexpr uint32_t kAlternatingFill = 3;

// What a fill changes. Seeds hold these numbers.
enum class Effect : uint32_t {
  kNone,
  kDeviceUse,
  kFailure,       // The program fails, and with zeros it does not.
  kOtherFailure,  // It fails with zeros, and otherwise does not fail in that way.
  kOutput,
  kFile,
  kCourse,  // Its steps or accesses.
};

// Each member is the answer to one Choice::kFill. For the limits, 0 means none.
struct FillPlan {
  uint32_t fill = 0;  // An index in kFills.
  // The blocks that get it, in order of allocation. The last one is the *suspect block*.
  uint32_t first_block = 0;
  uint32_t end_block = 0;
  // How many bytes of the suspect block get it. The last one is the *suspect byte*.
  uint32_t bytes = 0;
  // This read of the suspect byte or a copy of it, counting from 1, and later ones see zero.
  uint32_t end_read = 0;
  // If set, the last read that sees the fill is reported. If there is none, the reader has no
  // probes, and the suspect block is reported as it is allocated,
  Effect effect = Effect::kNone;
  uint32_t program = 0;  // provided that the program still has this `program_fingerprint`.
  // If 1, the device does not take words that equal the fill for undefined.
  uint32_t hides_from_device = 0;

  std::array<uint32_t, 8> answers() const {
    return {fill,    first_block,      end_block, bytes, end_read, static_cast<uint32_t>(effect),
            program, hides_from_device};
  }
};

// What a twin has seen, from which a narrower plan is made.
struct FillCounts {
  uint32_t blocks = 0;   // Allocated so far, with or without a fill.
  uint32_t bytes = 0;    // That the suspect block could be given.
  uint32_t reads = 0;    // Of the suspect byte.
  uint32_t program = 0;  // The fingerprint, as the block with the suspect byte was allocated.
};

// Asks the chooser for a plan. It is called as an execution begins, and only if that follows a
// script, so no strategy meets these choices. They enter the trace hash only if the plan reports,
// since a twin's hash is compared with its original's.
void choose_fill();

// What new memory holds in this execution.
uint8_t planned_fill();

// Gives the fill to a block that holds zeros.
void fill_new_block(const HeapBlock& block);
const FillCounts& fill_counts();
// Takes over the count with which a child process has ended.
void adopt_suspect_reads(uint32_t reads);

// `realloc` has moved these bytes.
void follow_copy(Range from, Address to);

}  // namespace heddle::sim::host
