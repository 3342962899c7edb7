#include "sim/ptx/decode/harmless.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace heddle::sim::ptx {
namespace {

// Both members are lists of words.
struct HarmlessRow {
  std::string_view opcodes;
  std::string_view modifiers;
};

constexpr auto kHarmlessRows = std::to_array<HarmlessRow>({
    // They say only how long a line stays in a cache, or how much is fetched beside it. A load that
    // allocates no line can still hit one.
    {"ld cp",
     ".ca .cs .lu .L1::evict_normal .L1::evict_unchanged .L1::evict_first "
     ".L1::evict_last .L1::no_allocate .L2::64B .L2::128B .L2::256B"},
    {"st",
     ".wb .wt .cg .cs .L1::evict_normal .L1::evict_unchanged .L1::evict_first "
     ".L1::evict_last .L1::no_allocate"},
    {"suld", ".ca .cs"},
    {"sust", ".wb .wt .cg .cs"},
    {"ld st cp atom red createpolicy prefetch",
     ".L2::evict_normal .L2::evict_unchanged .L2::evict_first .L2::evict_last .L2::cache_hint"},
    // A policy is only ever such a hint, and a prefetch moves no value and never faults.
    {"createpolicy", ".range .fractional .cvt .global .L2 .b64"},
    {"prefetch prefetchu", ".global .local .const .param .L1 .L2 .tensormap"},
    // The default mode of a tensor copy.
    {"cp", ".tile"},
    // The default: an access that is not strong.
    {"ld st", ".weak"},
    // It comes with .relaxed.sys, and forbids only what the interpreter never does: to merge,
    // repeat or drop the access.
    {"ld st", ".mmio"},
    // The compiler's promise that all lanes go the same way.
    {"bra brx call ret", ".uni"},
    // The default: a barrier of the block.
    {"bar barrier", ".cta"},
    // Atomic sums of half-precision values always keep subnormal numbers.
    {"atom red", ".noftz"},
    // The program's promise that this arrival does not complete the phase.
    {"mbarrier", ".noComplete"},
    // The correctly rounded quotient is within the error that it allows.
    {"div", ".full"},
    // It counts events for a profiler.
    {"pmevent", ".mask"},
});

bool lists(std::string_view words, std::string_view word) {
  return (" " + std::string(words) + " ").find(" " + std::string(word) + " ") != std::string::npos;
}

}  // namespace

bool is_harmless(std::string_view opcode, std::string_view modifier) {
  return std::ranges::any_of(kHarmlessRows, [&](const HarmlessRow& row) {
    return lists(row.opcodes, opcode) && lists(row.modifiers, modifier);
  });
}

}  // namespace heddle::sim::ptx
