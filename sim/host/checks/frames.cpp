#include "sim/host/checks/frames.hpp"

#include <algorithm>

#include "sim/host/bounds.hpp"

namespace heddle::sim::checks {
namespace {

using host::StackFrame;
using host::StackWalk;
using host::Thread;

void report_dead_local(const HostAccess& access, const Thread& owner, const std::string& where) {
  report({Cause::kHostReturnedFrame,
          fmt::format("{} is to {}.", access.subject(), where),
          {access.culprit()},
          {Object::Type::kBlock, owner.stack.begin}});
}

// Whether the program may have a pointer into a frame that has called no code of the program's.
// The C and C++ libraries keep their locals to their own thread.
bool may_lend_locals(const StackFrame& frame, bool is_own_thread) {
  using Owner = host::KnownModule::Owner;
  if (frame.is_in_probe || frame.module.owner == Owner::kSimulator) return false;
  return is_own_thread || frame.module.owner == Owner::kProgram;
}

bool is_newer_than_pointer(const StackFrame& frame, const HostAccess& access, const Thread& owner) {
  if (!access.has_known_order || !settings().wants(Kind::kRace)) return false;
  const host::Bounds::Entry& entry =
      state<host::Bounds>().entries[host::Bounds::entry_index(frame.range.begin)];
  return entry.key == host::Bounds::entry_key(frame.range.begin, frame.return_address) &&
         entry.when.agent == owner.id() && !access.agent.clock().covers(entry.when);
}

}  // namespace

std::optional<StackFrame> frame_holding(const Thread& owner, Address address) {
  if (owner.finished() || !owner.stack.contains(address)) return std::nullopt;
  StackWalk walk(owner);
  const StackFrame* frame = walk.next();
  while (frame != nullptr && frame->range.end <= address) frame = walk.next();
  return frame != nullptr && frame->range.contains(address) ? std::optional(*frame) : std::nullopt;
}

std::optional<StackFrame> live_frame_for(const HostAccess& access, const Thread& owner) {
  const Address address = access.range.begin;
  if (owner.finished()) {
    report_dead_local(access, owner,
                      fmt::format("a variable of {}, which has ended", owner.name()));
    return std::nullopt;
  }
  if (!owner.stack.contains(address)) return std::nullopt;
  const bool is_own_thread = &access.agent == &owner;
  StackWalk walk(owner);
  bool may_be_lent = false;
  const StackFrame* frame = nullptr;
  do {
    frame = walk.next();
    may_be_lent = may_be_lent || (frame != nullptr && may_lend_locals(*frame, is_own_thread));
  } while (frame != nullptr && frame->range.end <= address);
  if (frame == nullptr) return std::nullopt;

  const bool is_dead = !may_be_lent || address < frame->range.begin ||
                       (!is_own_thread && is_newer_than_pointer(*frame, access, owner));
  if (!is_dead) return *frame;
  if (walk.reaches_start_of_thread()) {
    report_dead_local(
        access, owner,
        fmt::format("a local variable on the stack of {}, whose function has returned",
                    owner.name()));
  }
  return std::nullopt;
}

bool check_scope(const HostAccess& access, const Thread& owner, const StackFrame& frame,
                 const Neighbourhood& place) {
  // The compiler may move a function's own accesses past the end of a block.
  if (&access.agent == &owner || place.local == nullptr || place.local->scope.empty()) return true;
  const Address code = frame.code - 1 - frame.module.bias;
  if (std::ranges::any_of(place.local->scope, [&](Range part) { return part.contains(code); })) {
    return true;
  }
  report_dead_local(access, owner,
                    fmt::format("the local variable '{}' of {}, whose block or function has ended",
                                place.local->name, owner.name()));
  return false;
}

}  // namespace heddle::sim::checks
