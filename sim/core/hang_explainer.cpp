#include "sim/core/hang_explainer.hpp"

#include "sim/core/world.hpp"

namespace heddle::sim {
namespace {

struct HangExplainer {
  void (*explain)() = nullptr;
};

}  // namespace

void set_hang_explainer(void (*explain)()) {
  state<HangExplainer>().explain = explain;
}

void explain_hang(Cause cause) {
  // With these two causes some agents can still get on, so a wait may yet be answered.
  if (cause == Cause::kTooManySteps || cause == Cause::kLockCycle) return;
  if (const auto explain = state<HangExplainer>().explain) explain();
}

}  // namespace heddle::sim
