#include "sim/ptx/run/handlers/mbarrier.hpp"

#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx {
namespace {

struct MbarrierState {
  uint64_t pending : 20;
  uint64_t expected : 20;
  uint64_t bytes : 23;  // Still to come. It wraps if they come before they are announced.
  uint64_t phase : 1;
};

// The operand of an arrival holds the count in its low word, and these above it.
constexpr uint64_t kDrops = uint64_t{1} << 32;
constexpr int kBytesShift = 33;
constexpr uint32_t kLargestCount = (1 << 20) - 1;

MbarrierState state_of(uint64_t word) {
  return std::bit_cast<MbarrierState>(word);
}

uint64_t initial_state(uint32_t count) {
  return std::bit_cast<uint64_t>(MbarrierState{count & kLargestCount, count & kLargestCount, 0, 0});
}

uint64_t arrival_operand(uint32_t count, uint32_t drops, uint32_t bytes) {
  return count | (drops != 0 ? kDrops : 0) | uint64_t{bytes} << kBytesShift;
}

bool has_passed_token(uint64_t word, uint64_t token) {
  return state_of(word).phase != state_of(token).phase;
}

bool has_passed_parity(uint64_t word, uint32_t parity) {
  return state_of(word).phase != (parity & 1);
}

}  // namespace

Handler mbarrier_handler(const Operation& operation) {
  switch (operation.op) {
    case Op::kMbarrierInitialState:
      return lanewise<initial_state>();
    case Op::kMbarrierArrival:
      return lanewise<arrival_operand>();
    case Op::kMbarrierPassedToken:
      return lanewise<has_passed_token>();
    case Op::kMbarrierPassedParity:
      return lanewise<has_passed_parity>();
    default:
      return nullptr;
  }
}

uint64_t after_arrival(uint64_t word, uint64_t operand) {
  MbarrierState state = state_of(word);
  const auto count = static_cast<uint32_t>(operand);
  if ((operand & kDrops) != 0) state.expected -= count;
  state.pending -= count;
  state.bytes += operand >> kBytesShift;
  if (operand != 0 && state.pending == 0 && state.bytes == 0) {
    state = {state.expected, state.expected, 0, !state.phase};
  }
  return std::bit_cast<uint64_t>(state);
}

uint32_t arrivals_expected(uint64_t word) {
  return state_of(word).expected;
}

uint32_t arrivals_awaited(uint64_t word) {
  return state_of(word).pending;
}

uint32_t bytes_awaited(uint64_t word) {
  return state_of(word).pending == 0 ? state_of(word).bytes : 0;
}

uint64_t after_bytes(uint64_t word, uint32_t bytes) {
  return after_arrival(word, arrival_operand(0, 0, -bytes));
}

}  // namespace heddle::sim::ptx
