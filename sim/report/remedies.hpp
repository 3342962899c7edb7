// The usual cure for each kind of finding.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace heddle::sim {

inline constexpr std::array<std::pair<std::string_view, std::string_view>, 12> kRemedies = {{
    {"deadlock",
     "Take locks in one order everywhere, and make sure that every wait is answered, on error "
     "paths too."},
    {"livelock", "Find what should change the value being polled, and why it never does."},
    {"race",
     "Order the two accesses: a mutex or a release and acquire between threads, an event between "
     "streams, a synchronisation before the host touches the memory, a barrier inside a kernel."},
    {"use-after-free", "Keep the memory until all work that uses it has finished."},
    {"out-of-bounds", "Compare the index, or the byte count, with the size that was allocated."},
    {"misaligned", "Pad each piece of the buffer to the alignment of the type read from it."},
    {"uninitialized", "Fill the memory before it is read: no new memory on a GPU is zeroed."},
    {"leak", "Free it on every path, or give it to an owner that does."},
    {"size-overflow", "Compute sizes in 64 bits from the first multiplication on."},
    {"api-misuse", "Check the call's arguments, and the life of each handle that it uses."},
    {"barrier-divergence", "Let every thread of the block reach the same barrier."},
    {"crash", "To look around in gdb at the moment of failure, give `heddle replay` --debug."},
}};

constexpr std::string_view remedy_for(std::string_view kind) {
  for (const auto& [name, remedy] : kRemedies) {
    if (name == kind) return remedy;
  }
  return {};
}

}  // namespace heddle::sim
