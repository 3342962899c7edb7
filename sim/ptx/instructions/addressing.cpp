#include "sim/ptx/instructions/addressing.hpp"

namespace heddle::sim::ptx {

void note_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane) {
  const Instruction& load = *access.instruction;
  const uint32_t size = load.mode.type.bytes;
  for (uint32_t element = 0; element < load.memory.elements; ++element) {
    const std::span states(backing.states + backing.index(access, lane) + element * size, size);
    const auto [least, most] = std::ranges::minmax(states);
    if (most == ByteState::kOutside) return report_gap(warp, access, lane);
    if (most == ByteState::kDefined) continue;
    const ByteState state = least == ByteState::kDefined ? ByteState::kPartial : most;
    load_undefined(warp, load, element, lane, state, access.space, access.address(lane));
  }
}

void store_states(Warp& warp, const LaneAccess& access, const Backing& backing, uint32_t lane) {
  const Instruction& store = *access.instruction;
  const uint32_t size = store.mode.type.bytes;
  ByteState* states = backing.states + backing.index(access, lane);
  if (std::ranges::max(std::span(states, access.bytes)) == ByteState::kOutside) {
    return report_gap(warp, access, lane);
  }
  for (uint32_t element = 0; element < store.memory.elements; ++element) {
    std::fill_n(states + element * size, size,
                taint_of(warp, store.input(1 + element)).state(lane));
  }
}

void note_undefined(Warp& warp, const LaneAccess& access, const Window& window, uint32_t lane) {
  if (!warp.grid.checks_definedness) return;
  Environment& environment = *warp.grid.environment;
  const Instruction& load = *access.instruction;
  const uint32_t size = load.mode.type.bytes;
  for (uint32_t element = 0; element < load.memory.elements; ++element) {
    const Range range = Range::sized(access.address(lane) + element * size, size);
    if (environment.is_defined(window, range)) continue;
    bool has_value = false;
    for (Address byte = range.begin; byte < range.end && !has_value; ++byte) {
      has_value = environment.is_defined(window, Range::sized(byte, 1));
    }
    const ByteState state = has_value ? ByteState::kPartial : ByteState::kUndefined;
    load_undefined(warp, load, element, lane, state, Space::kGlobal, access.address(lane));
  }
}

}  // namespace heddle::sim::ptx
