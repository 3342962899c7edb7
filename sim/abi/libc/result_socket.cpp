// The one connection that a program may make: to the host that takes its results. Any other use of
// the network is refused.
#include <netdb.h>
#include <sys/socket.h>

#include <cstdlib>

#include "sim/abi/libc/real.hpp"
#include "sim/worker/results.hpp"

using namespace heddle::sim;

namespace {

// The address family of that host. Linux has none of this number.
constexpr sa_family_t kResultFamily = 0x4844;

}  // namespace

HEDDLE_EXPORT int getaddrinfo(const char* name, const char* /*service*/, const addrinfo* /*hints*/,
                              addrinfo** result) {
  if (const SimulatorScope simulator; name == nullptr || !worker::is_result_host(name)) {
    refuse(Cause::kRefusedOutsideCall, "getaddrinfo");
  }
  // One block of the program's heap, as freeaddrinfo expects.
  struct Answer {
    addrinfo info;
    sockaddr address;
  };
  auto* answer = static_cast<Answer*>(std::calloc(1, sizeof(Answer)));
  answer->address.sa_family = kResultFamily;
  answer->info = {.ai_family = kResultFamily,
                  .ai_socktype = SOCK_STREAM,
                  .ai_addrlen = sizeof(sockaddr),
                  .ai_addr = &answer->address};
  *result = &answer->info;
  return 0;
}

HEDDLE_EXPORT int socket(int family, int type, int protocol) noexcept {
  SIMULATE(socket, family, type, protocol);
  if (family != kResultFamily) refuse(Cause::kRefusedOutsideCall, "socket");
  return worker::open_result_stream();
}

HEDDLE_EXPORT int connect(int descriptor, const sockaddr* address, socklen_t length) {
  SIMULATE(connect, descriptor, address, length);
  if (address->sa_family != kResultFamily) refuse(Cause::kRefusedOutsideCall, "connect");
  return 0;
}
