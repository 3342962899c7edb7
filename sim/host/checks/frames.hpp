// Uses of a local variable whose life has ended.
//
// A stack is used again at once, so the address alone does not tell. The use is wrong if
//   - the stack's thread has ended, or no frame of the program's reaches down to the address;
//   - another thread makes it, and nothing orders it after the call of the frame that lies there
//     now, so that it cannot have been given a pointer into that frame; or
//   - another thread makes it, and the frame's function has left the variable's block. That
//   includes
//     the locals of an inlined function.
#pragma once

#include <optional>

#include "sim/host/checks/overruns.hpp"

namespace heddle::sim::checks {

std::optional<host::StackFrame> frame_holding(const host::Thread& owner, Address address);

// The frame in which an access to `owner`'s stack begins. Nothing if that is not known, or if the
// access is to a frame that has returned, which is reported.
std::optional<host::StackFrame> live_frame_for(const HostAccess& access, const host::Thread& owner);

// Whether the variable at `place` may still be in scope. If not, the access is reported.
bool check_scope(const HostAccess& access, const host::Thread& owner, const host::StackFrame& frame,
                 const Neighbourhood& place);

}  // namespace heddle::sim::checks
