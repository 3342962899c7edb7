#include "sim/host/sync_object.hpp"

#include <fmt/core.h>

#include "sim/host/thread.hpp"

namespace heddle::sim::host {
namespace {

struct Destruction {
  const Thread* thread = nullptr;
  SiteId site = SiteId::kNone;
  Epoch when;
};

struct Destructions {
  AddressTable<Destruction> latest;
};

}  // namespace

void note_destruction(const volatile void* object) {
  state<Destructions>().latest[reinterpret_cast<Address>(object)] = {&self(), sites().here(),
                                                                     self().epoch()};
}

void report_use_of_destroyed(const volatile void* object, std::string_view noun) {
  const auto address = reinterpret_cast<Address>(object);
  RawFinding finding = {Cause::kUseOfDestroyedObject,
                        fmt::format("A {} was used after it had been destroyed.", noun),
                        {party(self(), Role::kActs, "uses it", sites().here())},
                        {Object::Type::kHandle, address}};
  if (const Destruction* destruction = state<Destructions>().latest.find(address)) {
    finding.parties.push_back(
        party(*destruction->thread, Role::kFreed, "destroyed it", destruction->site));
    finding.parties.back().when = destruction->when;
  }
  report(std::move(finding));
}

void report_destruction_in_use(const volatile void* object, std::string_view noun, Party user) {
  std::string message = fmt::format("A {} was destroyed while {} {}.", noun, user.who, user.what);
  report({Cause::kDestroyedWhileInUse,
          std::move(message),
          {party(self(), Role::kActs, "destroys it", sites().here()), std::move(user)},
          {Object::Type::kHandle, reinterpret_cast<Address>(object)}});
}

Party holder_of_object(const Agent& thread) {
  return party(thread, Role::kContext, "holds it", SiteId::kNone);
}

Party waiter_for_object(const Agent& thread) {
  return party(thread, Role::kContext, "waits for it", thread.next_site());
}

}  // namespace heddle::sim::host
