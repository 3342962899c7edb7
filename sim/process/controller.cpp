#include "sim/process/controller.hpp"

#include "sim/base/assert.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/checkpoint.hpp"
#include "sim/process/fiber.hpp"
#include "sim/process/heap.hpp"

namespace heddle::sim::controller {
namespace {

constinit Fiber control;
constinit Fiber* requester = nullptr;
constinit Request pending = Request::kEnded;
constinit bool pausing = false;
constinit bool announcing = false;
constinit bool done_irreversibly = false;

}  // namespace

void start(void (*body)(Request first)) {
  const auto enter = [](void* function) {
    const PersistentScope persistent;
    reinterpret_cast<void (*)(Request)>(function)(pending);
  };
  control.start(address_map::kControlStack, 0, enter, reinterpret_cast<void*>(body));
}

Request run_program() {
  const PersistentScope rolled_back(false);
  requester->resume();
  return pending;
}

void request(Request request) {
  HEDDLE_ASSERT(&Fiber::running() != &control);
  requester = &Fiber::running();
  pending = request;
  control.resume();
}

SideEffects& side_effects() {
  return persistent<SideEffects>(PersistentRoot::kSideEffects);
}

void pause_before_irreversible(bool pause) {
  pausing = pause;
}

bool pauses_before_irreversible() {
  return pausing;
}

void announce_remapping(bool announce) {
  announcing = announce;
}

void will_use_files() {
  side_effects().files = true;
  Checkpoint::unprotect();
}

void will_do_irreversibly() {
  if (pausing) request(Request::kPaused);
  done_irreversibly = true;
  will_use_files();
}

bool has_done_irreversibly() {
  return done_irreversibly;
}

void will_change_mappings(bool is_special) {
  side_effects().special_mappings |= is_special;
  Checkpoint::unprotect();
  if (announcing) request(Request::kRemapping);
}

}  // namespace heddle::sim::controller
