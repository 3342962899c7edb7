#include "sim/process/program_state.hpp"

#include <unwind.h>

#include <array>

#include "sim/base/random.hpp"
#include "sim/process/modules.hpp"

namespace heddle::sim {
namespace {

// DWARF's numbers for rbx, rbp and r12 to r15, which a call preserves.
constexpr std::array kPreservedRegisters = {3, 6, 12, 13, 14, 15};

struct StateWalk {
  std::optional<uint64_t> hash;
  Address frame_begin = 0;  // Of the frame last visited, if that is the program's.
  bool is_whole = true;
};

_Unwind_Reason_Code hash_frame(_Unwind_Context* context, void* state) {
  StateWalk& walk = *static_cast<StateWalk*>(state);
  const auto add = [&](uint64_t word) { walk.hash = scramble(walk.hash.value_or(0) + word + 1); };
  // This is the lowest address of this frame, and the end of the one before.
  const Address boundary = _Unwind_GetCFA(context);
  int interrupted = 0;
  const Address code = _Unwind_GetIPInfo(context, &interrupted);
  if (interrupted != 0) {  // A signal's handler may be on another stack.
    walk.is_whole = false;
    return _URC_END_OF_STACK;
  }
  for (Address word = walk.frame_begin; word != 0 && word < boundary; word += sizeof(uint64_t)) {
    add(*reinterpret_cast<const uint64_t*>(word));
  }
  const bool is_programs = code != 0 && !own_module().contains(code);
  if (is_programs && walk.frame_begin == 0) {
    add(code);
    for (const int number : kPreservedRegisters) add(_Unwind_GetGR(context, number));
  }
  walk.frame_begin = is_programs ? boundary : 0;
  return _URC_NO_REASON;
}

}  // namespace

std::optional<uint64_t> hash_program_state() {
  __builtin_unwind_init();  // Saves every preserved register here, so the unwinder knows them all.
  StateWalk walk;
  _Unwind_Backtrace(hash_frame, &walk);
  return walk.is_whole ? walk.hash : std::nullopt;
}

}  // namespace heddle::sim
