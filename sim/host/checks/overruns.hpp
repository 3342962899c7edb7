// Overruns of local and global variables. host/bounds.hpp says how they show.
#pragma once

#include "sim/host/checks/host_access.hpp"
#include "sim/host/frames.hpp"

namespace heddle::sim::checks {

// What lies at an address, and how far it reaches.
struct Neighbourhood {
  enum class Content : uint8_t {
    kVariable,
    kUnnamed,  // A temporary, a literal, padding, or a variable that nothing describes.
    kNothing,  // Padding for certain, or a frame's return address and saved registers.
  };

  Content content = Content::kUnnamed;
  Range piece;
  Range variable;  // The piece itself, or for a global's padding the variable before it.
  bool is_in_frame = false;
  const LocalVariable* local = nullptr;
};

Neighbourhood among_globals(Address address);
Neighbourhood among_locals(const host::StackFrame& frame, Address address);

// Whether an access that begins at `place` is in bounds. If not, it is reported.
bool check_overrun(const HostAccess& access, const Neighbourhood& place);

struct Stride {
  uint64_t bytes = 0;      // From one access of a sweep to the next.
  bool has_calls = false;  // Functions are called between them.
  bool is_backward = false;
};
// For a sweep whose last two accesses were in `from`, and whose next is `access`, in `to`.
void check_end_of_sweep(const HostAccess& access, const Neighbourhood& from,
                        const Neighbourhood& to, Stride sweep);

}  // namespace heddle::sim::checks
