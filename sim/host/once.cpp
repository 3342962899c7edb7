#include "sim/host/once.hpp"

#include <fmt/core.h>

#include "sim/base/address_table.hpp"
#include "sim/host/turnstile.hpp"

namespace heddle::sim::host {
namespace {

struct Once {
  Thread* initializer = nullptr;
  Turnstile turnstile;
};

constinit AddressTable<Once> flags;

}  // namespace

void begin_once(Address flag) {
  Once& once = flags[flag];
  const auto explain = [&] {
    return fmt::format("for {} to finish a one-time initialisation",
                       once.initializer != nullptr ? once.initializer->name() : "another thread");
  };
  once.turnstile.pass({"initialise once", flag}, false, once.initializer == nullptr, explain,
                      kNever);
  once.initializer = &self();
  once.turnstile.set_open(false);
  synchronize(self(), flag, true, false, MemoryOrder::kAcquire);
}

// Compiled code reads a guard with an acquiring load, so the order is kept as that of an atomic.
void end_once(Address flag) {
  Once& once = flags[flag];
  scheduler().touch({"initialised", flag, true, Step::Role::kReleases});
  synchronize(self(), flag, true, true, MemoryOrder::kRelease);
  once.initializer = nullptr;
  once.turnstile.set_open(true);
  scheduler().progress();
}

}  // namespace heddle::sim::host
