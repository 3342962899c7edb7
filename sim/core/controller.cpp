#include "sim/core/controller.hpp"

#include "sim/base/assert.hpp"
#include "sim/core/address_map.hpp"
#include "sim/core/checkpoint.hpp"
#include "sim/core/fiber.hpp"
#include "sim/core/heap.hpp"
#include "sim/core/outcome.hpp"

namespace heddle::sim {
namespace controller {
namespace {

constinit Fiber control;
constinit Fiber* requester = nullptr;
constinit Request pending = Request::kEnded;
constinit bool pausing = false;

}  // namespace

void start(void (*body)(Request first)) {
  const auto enter = [](void* function) {
    const LastingScope lasting;
    reinterpret_cast<void (*)(Request)>(function)(pending);
  };
  control.start(address_map::kControlStack, 0, enter, reinterpret_cast<void*>(body));
}

Request run_program() {
  const LastingScope rolled_back(false);
  requester->resume();
  return pending;
}

void request(Request request) {
  HEDDLE_ASSERT(&Fiber::running() != &control);
  requester = &Fiber::running();
  pending = request;
  control.resume();
}

Residue& residue() {
  return lasting<Residue>(LastingRoot::kResidue);
}

void pause_before_side_effect(bool pause) {
  pausing = pause;
}

void will_use_files() {
  if (pausing) request(Request::kPaused);
  residue().files = true;
  Checkpoint::unprotect();
}

void will_change_mappings() {
  residue().mappings = true;
}

}  // namespace controller

void end_execution() {
  controller::request(controller::Request::kEnded);
  invariant_broken("an execution that ended is never continued", __FILE__, __LINE__);
}

}  // namespace heddle::sim
