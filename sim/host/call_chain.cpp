// Tells whether a function that made a pointer has returned without it.
#include <algorithm>

#include "sim/host/frames.hpp"

namespace heddle::sim::host {
namespace {

std::vector<Address> calls_of(const Thread& thread) {
  std::vector<Address> calls;
  StackWalk walk(thread);
  while (const StackFrame* frame = walk.next()) {
    if (frame->module.owner != KnownModule::Owner::kSimulator) calls.push_back(frame->code);
  }
  std::ranges::reverse(calls);
  return calls;
}

}  // namespace

CallChain call_chain() {
  const Agent& agent = scheduler().current();
  return {agent.id(), agent.is_thread() ? calls_of(self()) : std::vector<Address>()};
}

bool is_out_of_registers(const CallChain& origin) {
  const Agent& agent = scheduler().agent(origin.thread);
  if (!agent.is_thread()) return false;
  if (agent.finished()) return true;
  // The first call that differs was made by a function that is still running. The next one was made
  // by the function that returned to it.
  const std::vector<Address> now = calls_of(static_cast<const Thread&>(agent));
  const auto differing = std::ranges::mismatch(origin.calls, now).in1;
  if (origin.calls.end() - differing < 2) return false;
  const Address code = differing[1] - 1;
  const KnownModule* module = known_module_at(code);
  return module != nullptr && module->file->returns_no_pointer(code - module->bias);
}

}  // namespace heddle::sim::host
