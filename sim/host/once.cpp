#include "sim/host/once.hpp"

#include <fmt/core.h>

#include "sim/base/address_table.hpp"
#include "sim/host/lock_queue.hpp"

namespace heddle::sim::host {
namespace {

struct Once {
  Thread* initializer = nullptr;
  LockQueue queue;
};

struct OnceFlags {
  AddressTable<Once> by_address;
};

}  // namespace

void begin_once(Address flag) {
  Once& once = state<OnceFlags>().by_address[flag];
  const auto explain = [&]() -> Wait {
    if (once.initializer == nullptr)
      return "for another thread to finish a one-time initialisation";
    return {fmt::format("for {} to finish a one-time initialisation", once.initializer->name()),
            {once.initializer->id()}};
  };
  once.queue.wait({"initialise once", flag}, false, once.initializer == nullptr, explain, kNever);
  once.initializer = &self();
  once.queue.set_available(false);
  synchronize(self(), flag, true, false, MemoryOrder::kAcquire);
}

// Compiled code reads a guard with an acquiring load, so the order is kept as that of an atomic.
void end_once(Address flag) {
  Once& once = state<OnceFlags>().by_address[flag];
  scheduler().touch({"initialised", flag, true, Step::Role::kReleases});
  synchronize(self(), flag, true, true, MemoryOrder::kRelease);
  once.initializer = nullptr;
  once.queue.set_available(true);
  scheduler().progress();
}

}  // namespace heddle::sim::host
